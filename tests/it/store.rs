//! The store's file: held, damaged, too new, or shared with the user's own tables.

use std::fs;
use std::ops::RangeInclusive;
use std::process::Stdio;
use std::time::Instant;

use duckdb::Connection;
use insta::assert_snapshot;
use workbench::{Options, Workspace};

use crate::mock::{Mock, saying};
use crate::support::{CALENDAR_TASKS, HASTY, SCORES, Scratch, assert_has, repository};

const BINARY: &str = env!("CARGO_BIN_EXE_workbench");
const BOTH_RUNS: &str = "scripted-careful,6,6 | scripted-hasty,6,2";

fn edit_store(scratch: &Scratch, sql: &str) {
    Connection::open(scratch.path("workbench.duckdb")).unwrap().execute_batch(sql).unwrap();
}

#[test]
fn a_new_scorer_rescores_from_stored_actions_and_keeps_the_users_tables() {
    let scratch = Scratch::bakery_without_runs();
    scratch.ok(&["import", &Scratch::bakery().arg("")]);
    edit_store(
        &scratch,
        "create table notes as select 'mine'; update internal.scores set score = 0; \
         update internal.state set engine_hash = 'older'",
    );
    assert_eq!(scratch.rows(SCORES), BOTH_RUNS);
    assert_eq!(scratch.rows("from notes"), "mine");
}

#[test]
fn new_views_or_prices_replay_nothing_and_a_new_scorer_tries_the_keys_again() {
    let scratch = Scratch::bakery();
    scratch.ok(&["evaluate"]);
    let spoil =
        "update internal.scores set score = 0; update internal.tasks set key_error = 'stale'";
    edit_store(
        &scratch,
        &format!("{spoil}; update internal.state set engine_hash = engine_hash || 'older'"),
    );
    assert_eq!(scratch.rows(SCORES), "scripted-careful,6,0 | scripted-hasty,6,0");
    edit_store(&scratch, "update internal.state set engine_hash = 'older'");
    assert_eq!(scratch.rows("select count(key_error) from tasks"), "0");
}

#[test]
fn a_store_that_lacks_verdicts_is_mended_when_it_is_opened() {
    let scratch = Scratch::bakery();
    scratch.ok(&["evaluate"]);
    edit_store(&scratch, "delete from internal.scores where score = 1 and scorer = '2026'");
    assert!(scratch.says(&["evaluate"]).contains("the store lacks some verdicts"));
    assert_eq!(scratch.rows(SCORES), BOTH_RUNS);
}

#[test]
fn a_rule_set_that_fails_hides_no_episode_from_later_queries() {
    let scratch = Scratch::bakery();
    scratch.ok(&["evaluate"]);
    scratch.write(
        "rules/mine.sql",
        "select error('out of order') as episode_id from scoring.episodes",
    );
    let mut workspace = Workspace::open(scratch.root(), Options::default()).unwrap();
    let sql = "select count(*) as num_episodes, getvariable('last_judged_id') is null as shows_all from scoring.episodes";
    let seen: Vec<serde_json::Value> = workspace.query(sql).unwrap().records().unwrap();
    assert_eq!(seen, [serde_json::json!({"num_episodes": 12, "shows_all": true})]);
}

/// The last episodes share a replay with some of the first, which an earlier batch judged.
#[test]
fn an_import_of_several_batches_gives_every_episode_its_verdicts() {
    let scratch = Scratch::case("office");
    let rows = |task: &str, trials: RangeInclusive<u32>, actions: fn(u32) -> String| {
        trials.map(|trial| format!("{task},{},{trial}\n", actions(trial))).collect::<String>()
    };
    let (idle, failing) = (|_| "[]".to_owned(), |trial| format!("['x.y(a={trial})']"));
    let many = [
        rows("calendar-000", 1..=10, idle),
        rows("calendar-001", 1..=10, idle),
        rows("calendar-001", 11..=65_000, failing),
        rows("calendar-000", 11..=40_000, idle),
        rows("calendar-001", 65_001..=65_010, idle),
    ];
    scratch.write("many.csv", format!("task_id,function_calls,trial\n{}", many.concat()));
    scratch.ok(&["import", "many.csv", "--model=many"]);
    // The second task asks for no change, and only the 2026 rules mind an action that fails.
    let passes = "select rules, count(*), count_if(correct), count_if(correct and no_actions) from verdicts group by all order by all";
    assert_eq!(
        scratch.rows(passes),
        "2024,105010,65010,20 | 2026,105010,20,20 | robust,105010,65010,20"
    );
}

#[test]
fn what_an_earlier_reader_imported_is_read_again() {
    let scratch = Scratch::case("fc-fork-read-as-v02");
    scratch.ok(&["import", "outputs"]);
    let as_before = "update internal.source_files set reader_version = 1; \
                     update internal.parts set content_hash = '', suite = 'agentbench-v0.2'";
    edit_store(&scratch, as_before);
    assert_eq!(scratch.rows("select suite from agentbench.scores"), "agentbench-fc");

    edit_store(&scratch, as_before);
    fs::remove_dir_all(scratch.path("outputs")).unwrap();
    assert!(scratch.says(&["evaluate"]).contains("stays as an earlier release read it"));
    assert_eq!(scratch.rows("select score from agentbench.scores"), "50.0");
}

#[test]
fn an_imported_run_stays_when_its_file_can_no_longer_be_decoded() {
    let scratch = Scratch::bakery_without_runs();
    let name = "loose_all_2024-01-01_00-00-00.csv";
    let results = Scratch::bakery().read(HASTY);
    scratch.write(name, &results);
    scratch.ok(&["import", name, "--suite", "bakery"]);
    let episodes = "select task_id, predicted_actions from episodes order by all";
    let before = scratch.rows(episodes);

    let mut windows_1252 = results.into_bytes();
    windows_1252.extend_from_slice(b"caf\xe9\n");
    scratch.write(name, windows_1252);
    edit_store(&scratch, "update internal.source_files set reader_version = 1");
    assert!(scratch.says(&["evaluate"]).contains("stays as an earlier release read it"));
    assert_eq!(scratch.rows(episodes), before);
}

#[test]
fn a_store_from_a_later_release_is_left_alone() {
    let scratch = Scratch::bakery();
    scratch.ok(&["evaluate"]);
    edit_store(&scratch, "update internal.state set schema_version = 99");
    assert_snapshot!(scratch.fails(&["evaluate"]), @"
    error: the store `./workbench.duckdb` has schema version 99, and this release reads up to 3

    hint: upgrade, or use another with `--store FILE`
    ");
}

#[test]
fn a_damaged_store_is_set_aside() {
    let scratch = Scratch::bakery();
    scratch.ok(&["evaluate"]);
    let whole = fs::read(scratch.path("workbench.duckdb")).unwrap();
    for (number, damaged) in [(1, &b"garbage"[..]), (2, &whole[..20_000]), (3, &[])] {
        scratch.write("workbench.duckdb", damaged);
        assert!(scratch.says(&["evaluate"]).contains("the store is damaged"));
        assert!(
            fs::read(scratch.path(&format!("workbench.duckdb.damaged-{number}"))).unwrap()
                == damaged
        );
    }
    assert_eq!(scratch.rows(SCORES), BOTH_RUNS);

    scratch.write("notes.txt", "mine");
    assert!(
        scratch.fails(&["--store", "notes.txt", "evaluate"]).contains("it is not a DuckDB file")
    );
    assert_eq!(scratch.read("notes.txt"), "mine");
}

#[test]
fn a_writer_that_holds_the_store_is_named() {
    let scratch = Scratch::bakery();
    let _writer = Connection::open(scratch.path("workbench.duckdb")).unwrap();
    let error = scratch.fails(&["evaluate"]);
    assert!(error.contains(&format!("(process {})", std::process::id())), "{error}");
}

#[test]
fn commands_that_start_together_share_one_new_store() {
    let scratch = Scratch::bakery();
    let start = |_| {
        let mut command = scratch
            .command(BINARY, &["query", "--format=csv", "select count(*) as n from episodes"]);
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    for child in [(); 4].map(start) {
        let outcome = scratch.outcome(child.wait_with_output().unwrap());
        assert_eq!(outcome.stdout, "n\n12\n", "{}", outcome.stderr);
    }
}

#[test]
fn an_import_that_is_killed_at_any_moment_harms_nothing() {
    let (scratch, source) = (Scratch::bakery_without_runs(), Scratch::bakery());
    scratch.ok(&["query", "select 1"]);
    edit_store(&scratch, "create table notes as select 'mine'");
    let (before, tasks) =
        (fs::read(scratch.path("workbench.duckdb")).unwrap(), scratch.read(CALENDAR_TASKS));
    let started = Instant::now();
    scratch.ok(&["import", &source.arg("")]);
    let (whole, mut dice) = (started.elapsed(), fastrand::Rng::with_seed(9));
    for _ in 0..8 {
        scratch.write("workbench.duckdb", &before);
        let mut import = scratch
            .command(BINARY, &["import", &source.arg("")])
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(whole.mul_f64(0.3 + 0.7 * dice.f64()));
        import.kill().and_then(|()| import.wait()).unwrap();
        let state = scratch.rows("select count(*) in (0, 36), (from notes) from verdicts");
        scratch.ok(&["import", &source.arg("")]);
        assert_eq!(
            [state, scratch.rows(SCORES), scratch.read(CALENDAR_TASKS)],
            ["true,mine", BOTH_RUNS, &tasks]
        );
    }
}

#[test]
fn a_full_disk_harms_nothing_and_says_what_to_do() {
    let (scratch, source) = (Scratch::bakery_without_runs(), Scratch::bakery());
    scratch.ok(&["query", "select 1"]);
    scratch.write("out.csv", "mine");
    // A limit on the size of files stands in for it.
    let limited = |arguments: &[&str]| {
        let shell = ["-c", "trap '' XFSZ; ulimit -f 1; exec \"$@\"", "sh", BINARY];
        scratch.outcome(scratch.command("sh", &[&shell, arguments].concat()).output().unwrap())
    };
    for arguments in [
        &["import", &source.arg("")][..],
        &["query", "from range(9999)", "-o", "out.csv"],
        &["--store", "new.duckdb", "evaluate"],
    ] {
        let outcome = limited(arguments);
        assert!(
            outcome.code == 1 && outcome.stderr.contains("make room on that disk"),
            "{}",
            outcome.stderr
        );
    }
    assert_eq!(
        [scratch.read("out.csv"), scratch.rows("select count(*) from episodes")],
        ["mine", "0"]
    );
    scratch.ok(&["import", &source.arg("")]);
    assert_eq!(scratch.rows(SCORES), BOTH_RUNS);
    assert!(!scratch.path("workbench.duckdb.damaged-1").exists());
}

#[test]
#[ignore = "needs Python with DuckDB 2.0.1"]
fn every_view_has_the_same_rows_in_the_newest_duckdb() {
    let (scratch, mock) = (Scratch::empty(), Mock::start(|_, _| saying("Done.")));
    scratch.ok(&["generate", "--tier=hard"]);
    scratch.write("data/models.csv", "model,input_usd_per_mtok\ngpt-4o,7\n");
    scratch.ok(&["import", &Scratch::case("graded-against-another-task-file").arg("")]);
    for flags in [
        &["--sample=9", "--trials=2"][..],
        &["--suite=starter", "--environments=db,ws", "--sample=2"],
    ] {
        scratch.ok(&[&["run", "--model=gpt-4o", "--base-url", &mock.url], flags].concat());
    }
    let ids = "select min(run_id), max(run_id) from runs where suite like 'seed-%'";
    let ids = scratch.rows(ids).replace(',', "', '");
    let printed = scratch.python("newest_views.py", &[BINARY, &format!("compare_runs('{ids}')")]);
    let num_filled: u32 = printed.trim().strip_prefix("2.0.1 ").expect(&printed).parse().unwrap();
    assert!(num_filled > 45, "{printed}");
}

/// A workspace and its store as that release left them; `tests/released/README.md` has their story.
pub fn released(version: &str) -> Scratch {
    let (scratch, file) =
        (Scratch::empty(), repository().join(format!("tests/released/{version}.tar.gz")));
    tar::Archive::new(flate2::read::GzDecoder::new(fs::File::open(file).unwrap()))
        .unpack(scratch.root())
        .unwrap();
    scratch
}

#[test]
fn what_release_0_1_0_stored_opens_whole() {
    let scratch = released("0.1.0");
    let all = "select model, num_episodes, correct from leaderboard where rules = '2026'
        union all select agent, num_samples, reward_sum::bigint from agentbench.scores order by all";
    let journalled = "scripted-idle,2,0 | scripted-idle,6,1";
    // Readers have been corrected since, and the imported files are gone.
    assert_has(
        &scratch.says(&["query", "--strict", "from notes"]),
        &["stays as an earlier release read it"],
    );
    assert_eq!(scratch.says(&["query", "--strict", "from notes"]), "");
    assert_eq!(scratch.rows(all), format!("{BOTH_RUNS} | {journalled}"));
    // Without the store, the journals alone give their runs.
    fs::remove_file(scratch.path("workbench.duckdb")).unwrap();
    assert_eq!(scratch.rows(all), journalled);
}

#[test]
fn what_was_stored_in_schema_2_opens_whole() {
    let scratch = released("schema-2");
    let all = "select suite, num_episodes, correct from leaderboard where rules = '2026'
        union all select suite, num_samples, reward_sum::bigint from agentbench.scores order by all";
    let journalled = "mill,3,1 | starter-db,2,0";
    assert_eq!(scratch.rows(all), journalled);
    fs::remove_file(scratch.path("workbench.duckdb")).unwrap();
    assert_eq!(scratch.rows(all), journalled);
}

#[test]
fn the_empty_store_that_new_ones_are_copied_from_is_fresh() {
    let (scratch, committed) = (Scratch::empty(), repository().join("data/empty-store.gz"));
    let open = || Workspace::open(scratch.root(), Options::default().without_built_in()).unwrap();
    let attach = format!("attach '{}' (storage_version 'v1.4.0')", scratch.arg("workbench.duckdb"));
    Connection::open_in_memory().unwrap().execute_batch(&attach).unwrap();
    drop(open());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        let mut zipped = flate2::write::GzEncoder::new(
            fs::File::create(&committed).unwrap(),
            flate2::Compression::best(),
        );
        std::io::Write::write_all(
            &mut zipped,
            &fs::read(scratch.path("workbench.duckdb")).unwrap(),
        )
        .unwrap();
    }
    std::io::copy(
        &mut flate2::read::GzDecoder::new(fs::File::open(committed).unwrap()),
        &mut fs::File::create(scratch.path("committed.duckdb")).unwrap(),
    )
    .unwrap();
    let state = |name| {
        let sql = "select (state, (select list(sql order by sql) from duckdb_tables()))::varchar from internal.state";
        Connection::open(scratch.path(name))
            .unwrap()
            .query_row(sql, [], |row| row.get::<_, String>(0))
            .unwrap()
    };
    assert!(
        state("committed.duckdb") == state("workbench.duckdb"),
        "data/empty-store.gz is stale; run `UPDATE_DOCS=1 cargo test`"
    );
}
