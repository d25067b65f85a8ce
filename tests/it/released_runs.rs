//! The runs of earlier releases can be finished and verified. `tests/released/README.md` says what each archive holds.

use std::fs;

use crate::mock::{Mock, saying};
use crate::store::released;
use crate::support::{Scratch, assert_has};

/// Leaves each run as a kill would have: its journals lack their last episode, and it has no results files.
fn interrupt(scratch: &Scratch) {
    let files = walkdir::WalkDir::new(scratch.path("data")).into_iter();
    for path in files.map(|it| it.unwrap().into_path()).filter(|it| it.is_file()) {
        if path.to_str().unwrap().ends_with("_journal.jsonl") {
            let text = fs::read_to_string(&path).unwrap();
            let (kept, _) = text.trim_end().rsplit_once('\n').unwrap();
            fs::write(&path, format!("{kept}\n")).unwrap();
        } else if path.starts_with(scratch.path("data/results")) {
            fs::remove_file(&path).unwrap();
        }
    }
}

#[test]
fn an_agent_commands_half_done_runs_resume() {
    let sql = "select run_id, num_episodes, is_complete from runs where model = 'scripted-idle' order by all";
    for (release, agent, num_kept, finished) in [
        (
            "0.1.0",
            "true",
            4,
            "bakery/scripted-idle/all/2026-12-25_15-13-59,6,true | \
             starter-db/scripted-idle/all/2026-12-25_15-14-00,10,true",
        ),
        (
            "schema-2",
            "echo 2",
            2,
            "mill/scripted-idle/all/2026-12-29_17-24-55,3,true | \
             starter-db/scripted-idle/all/2026-12-29_17-24-56,10,true",
        ),
    ] {
        let scratch = released(release);
        interrupt(&scratch);
        let resume = ["run", "--agent-cmd", agent, "--name=scripted-idle", "--resume"];
        assert_has(&scratch.says(&resume), &[&format!("{num_kept} episodes already finished")]);
        let said = scratch.says(&[&resume[..], &["--suite=starter-db"]].concat());
        assert_has(&said, &["1 episode already finished"]);
        assert_eq!(scratch.rows(sql), finished);
    }
}

#[test]
fn a_models_half_done_runs_resume_with_only_their_open_tasks_and_then_verify() {
    let scratch = released("schema-2-models");
    let mock = Mock::start(|_, _| saying("Done."));
    for (suite, num_open, num_tasks) in [("bakery", 3, 6), ("starter-db", 6, 10)] {
        scratch.ok(&[
            "run",
            "--model=spelt",
            "--resume",
            "--suite",
            suite,
            "--base-url",
            &mock.url,
        ]);
        assert_eq!(mock.take_log().iter().filter(|it| it.turn == 0).count(), num_open);
        let said = scratch.ok(&["verify", &format!("{suite}/spelt")]);
        assert_has(&said, &[&format!("Replayed {num_tasks} episodes")]);
    }
    let sql = "select num_episodes, is_complete from runs where model = 'spelt' order by all";
    assert_eq!(scratch.rows(sql), "6,true | 10,true");
}

#[test]
fn the_runs_of_a_bundle_verify() {
    let scratch = Scratch::empty();
    let source = released("schema-2-models");
    scratch.ok(&["import", &source.arg("bundle.tar.gz")]);
    assert_has(&scratch.ok(&["verify", "bakery/rye"]), &["Replayed 12 episodes"]);
    assert_has(&scratch.ok(&["verify", "starter/rye"]), &["Replayed 21 episodes"]);
}

/// The keys are those that commit 64efe08 gives the same commands.
#[test]
fn a_shard_finds_those_of_an_earlier_release_by_the_same_key() {
    let scratch = Scratch::bakery_without_runs();
    let mock = Mock::start(|_, _| saying("Done."));
    for flags in [
        "--suite=bakery",
        "--suite=starter-db",
        "--suite=starter-hh --max-turns=20",
        "--suite=starter --environments=db",
    ] {
        let line = format!("run --model=m --shard=1/6 --base-url={} {flags}", mock.url);
        scratch.ok(&line.split(' ').collect::<Vec<_>>());
    }
    assert_has(
        &scratch.rows("select run_id from runs"),
        &[
            "bakery/m/all/shards-625ff02d",
            "starter-db/m/all/shards-6be93b0e",
            "starter-hh/m/all/shards-fff3bf28",
            "starter/m/all/shards-dd752b0c",
        ],
    );
}
