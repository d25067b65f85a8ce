//! A trainer's journals over the companies of a training set, which are one run.

use serde_json::Value;

use crate::scripted::json_lines;
use crate::support::{Scratch, assert_has, copy_folder};
use crate::trainer::{Server, rollout};
use crate::training::{GYM_TASKS, key_of};

const RUNS: &str = "select suite, num_episodes from runs where model = 'trainer' order by suite";
const VERDICTS: &str = "select rules, count(*), count_if(correct) from verdicts where model = 'trainer' and rules <> '2024' group by rules order by rules";

/// Generates a training set, and gives one task of each company that doing nothing does not pass.
fn one_task_of_each_company(scratch: &Scratch, size: &str) -> Vec<Value> {
    scratch.ok(&["generate", size, "--force"]);
    scratch.ok(&["export", "nemo-gym", "--max-idle-share=1"]);
    let mut lines = json_lines(&scratch.read(GYM_TASKS));
    lines.retain(|it| !key_of(it).is_empty());
    lines.sort_by_key(|it| it["suite_hash"].to_string());
    lines.dedup_by_key(|it| it["suite_hash"].to_string());
    lines
}

fn solve(server: &Server, lines: &[Value]) {
    for line in lines {
        assert_eq!(server.client().post("verify", rollout(line, &key_of(line))).1["reward"], 1.0);
    }
}

#[test]
fn a_journal_that_grows_over_many_companies_is_one_run_that_can_be_explained_verified_and_shared() {
    let scratch = Scratch::empty();
    // There are more companies than are scored together.
    let lines = one_task_of_each_company(&scratch, "--train=3500");
    assert_eq!(lines.len(), 35);
    let server = Server::start(&scratch, "nemo-gym", &["--journal"]);
    solve(&server, &lines[..3]);
    assert_eq!(scratch.rows(RUNS), "train-1,3");
    solve(&server, &lines[3..34]);
    assert_eq!(server.client().post("verify", rollout(&lines[34], &[])).1["reward"], 0.0);

    let other = Scratch::empty();
    scratch.ok(&["export", "bundle", "trainer", "-o", "trainer.tar.gz"]);
    other.ok(&["import", scratch.root().join("trainer.tar.gz").to_str().unwrap()]);
    for it in [&scratch, &other] {
        assert_eq!(it.rows(RUNS), "train-1,35");
        assert_eq!(it.rows(VERDICTS), "2026,35,34 | robust,35,34");
        assert_eq!(it.rows("select num_tasks from suites where suite = 'train-1'"), "35");
        assert_has(&it.ok(&["verify", "trainer"]), &["35 episodes"]);
        let passed = "select max(task_id) from verdicts where model = 'trainer' and correct";
        let task_id = it.rows(passed);
        assert_has(&it.ok(&["explain", "trainer", &task_id]), &[task_id.as_str()]);
    }
    let domains =
        "select count(distinct mail_domain) > 1 from scoring.episodes where suite = 'train-1'";
    assert_eq!(scratch.rows(domains), "true");
}

#[test]
fn sets_of_one_seed_with_other_tasks_are_kept_apart() {
    let scratch = Scratch::empty();
    for (size, name) in [("--train=200", "--name=small"), ("--train=400", "--name=large")] {
        let lines = one_task_of_each_company(&scratch, size);
        solve(&Server::start(&scratch, "nemo-gym", &["--journal", name]), &lines);
    }
    let sql = "select count(distinct run_id), count(distinct suite), bool_and(correct) from verdicts where suite like 'train-%' and rules = 'robust'";
    assert_eq!(scratch.rows(sql), "2,2,true");
}

#[test]
fn a_journal_counts_once_beside_a_copy_whose_company_is_a_suite_of_its_own() {
    let scratch = Scratch::empty();
    let mut lines = one_task_of_each_company(&scratch, "--train=100");
    lines.retain(|it| it["task_id"].as_str().unwrap().starts_with("company0-"));
    solve(&Server::start(&scratch, "nemo-gym", &["--journal"]), &lines);

    // A bundle of an earlier release is laid out so.
    let earlier = Scratch::empty();
    let company = std::fs::read_dir(scratch.path("data/suites")).unwrap().next().unwrap();
    copy_folder(&company.unwrap().path(), earlier.root());
    copy_folder(&scratch.path("data/results"), &earlier.path("data/results"));

    let both = Scratch::empty();
    both.ok(&["import", &earlier.arg("")]);
    assert_eq!(both.rows(RUNS), "train-1-0,1");
    both.ok(&["import", &scratch.arg("")]);
    assert_eq!(both.rows(RUNS), "train-1,1");
}
