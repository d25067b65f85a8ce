//! No CSV file of ours has a live formula, and we read each back as it was.

use std::path::Path;

use workbench::{Export, Options, Workspace};

use crate::mock::{Mock, saying};
use crate::support::{CALENDAR_TASKS, CANCEL_NEXT, Scratch, assert_has, copy_folder};

const EPISODES: &str = "select model, task, error from item_level_results order by all";
const HASH: &str = "select suite_hash from suites where suite = 'bakery'";

/// The cells of the CSV files at or under the path that a spreadsheet would run.
fn formulas(path: &Path) -> Vec<String> {
    let files = walkdir::WalkDir::new(path).into_iter().map(|it| it.unwrap().into_path());
    let mut cells = Vec::new();
    for file in files.filter(|it| it.extension().is_some_and(|ending| ending == "csv")) {
        let reader = csv::ReaderBuilder::new().has_headers(false).from_path(file).unwrap();
        for row in reader.into_records() {
            cells.extend(row.unwrap().iter().map(str::to_owned));
        }
    }
    cells.retain(|it| it.starts_with(['=', '+', '-', '@']) && it.parse::<f64>().is_err());
    cells
}

/// The bakery, with a formula or an apostrophe before one in each kind of file that a suite has.
fn bakery_with_formulas() -> Scratch {
    let scratch = Scratch::bakery_without_runs();
    scratch.replace(CALENDAR_TASKS, CANCEL_NEXT, "=1+1");
    scratch.write(CALENDAR_TASKS, scratch.read(CALENDAR_TASKS) + "'=2+2' is due,[],,,\n");
    scratch.replace("data/processed/emails.csv", "Rye prices", "@rye");
    scratch.replace("data/processed/emails.csv", "Oven two is back", "'-oven");
    let directory = "data/raw/email_addresses.csv";
    scratch.write(directory, scratch.read(directory) + "+desk@crumb.test\n");
    scratch.write("data/processed/sums.csv", "name,=total\n-a,'=b\n");
    scratch.write("data/tools/sums.list.sql", "-- Lists the sums.\nselect * from sums\n");
    scratch
}

fn run(scratch: &Scratch, flags: &[&str]) {
    let mock = Mock::start(|_, _| saying("Done."));
    let command = ["run", "--model=m", "--name==m", "--domains=calendar", "--base-url", &mock.url];
    scratch.ok(&[&command[..], flags].concat());
}

#[test]
fn printed_csv_is_safe_unless_exact_text_is_asked_for() {
    let scratch = Scratch::bakery();
    let sql = "select '=1+1' as \"@e\", -1 as n, '-5' as m, ' -x' as t, '''=q' as q, '''tis' as w";
    let (safe, exact) =
        ("'@e,n,m,t,q,w\n'=1+1,-1,-5,' -x,''=q,'tis\n", "@e,n,m,t,q,w\n=1+1,-1,-5, -x,'=q,'tis\n");
    assert_eq!(scratch.ok(&["query", "--format=csv", sql]), safe);
    assert_eq!(scratch.ok(&["query", "--format=csv", "--spreadsheet-safe", sql]), safe);
    assert_eq!(scratch.ok(&["query", "--format=csv", "--spreadsheet-safe=false", sql]), exact);
    scratch.ok(&["query", sql, "-o", "out.csv"]);
    assert_eq!(scratch.read("out.csv"), safe);
    assert_eq!(scratch.run(&["query", sql, "--spreadsheet-safe"]).code, 2);
}

#[test]
fn markdown_mentions_nobody() {
    let sql = "select '@ines, ines@crumb.test, pass@1' as text";
    let table = Scratch::bakery().ok(&["query", "--format=markdown", sql]);
    assert_has(&table, &["@&#8203;ines, ines@crumb.test, pass@1"]);
}

#[test]
fn items_come_back_as_they_were_from_either_form() {
    let scratch = Scratch::bakery_without_runs();
    let lines = ["=1+1", "'=1+1", "''-5"].iter().enumerate().map(|(at, error)| {
        format!(r#"{{"task_id": "calendar-00{at}", "function_calls": [], "error": "{error}"}}"#)
    });
    scratch.write("out.jsonl", lines.collect::<Vec<_>>().join("\n"));
    scratch.ok(&["import", "out.jsonl", "--model", "@m"]);
    assert_has(&scratch.rows(EPISODES), &[",=1+1", ",'=1+1", ",''-5"]);

    let workspace = Workspace::open(scratch.root(), Options::default()).unwrap();
    workspace.reports().export_items(&Export::to(scratch.path("safe.csv"))).unwrap();
    drop(workspace);
    scratch.ok(&["export", "items", "-o", "exact.csv", "--spreadsheet-safe=false"]);
    assert_eq!(formulas(&scratch.path("safe.csv")), [""; 0]);
    assert_has(&scratch.read("exact.csv"), &[",@m,", ",=1+1,", ",'=1+1,", ",''-5,"]);

    let hashes = ["safe.csv", "exact.csv"].map(|file| {
        let other = Scratch::bakery_without_runs();
        other.ok(&["import", &scratch.arg(file)]);
        assert_eq!(other.rows(EPISODES), scratch.rows(EPISODES), "{file}");
        other.rows("select content_hash from internal.results_files")
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn a_runs_results_files_come_back_as_they_were_from_either_form() {
    for (flags, expected) in
        [(&[][..], &[][..]), (&["--spreadsheet-safe=false"][..], &["=1+1"][..])]
    {
        let scratch = bakery_with_formulas();
        run(&scratch, flags);
        assert_eq!(formulas(&scratch.path("data/results")), expected);

        let other = bakery_with_formulas();
        copy_folder(&scratch.path("data/results"), &other.path("data/results"));
        for file in std::fs::read_dir(other.path("data/results/calendar")).unwrap() {
            let path = file.unwrap().path();
            if path.to_string_lossy().ends_with("_journal.jsonl") {
                std::fs::remove_file(path).unwrap();
            }
        }
        assert_has(&other.rows(EPISODES), &["=m,=1+1,", "=m,'=2+2' is due,"]);
        assert_eq!(other.rows(EPISODES), scratch.rows(EPISODES));
    }
}

#[test]
fn another_programs_results_may_have_a_task_with_an_apostrophe_of_its_own() {
    let scratch = bakery_with_formulas();
    scratch.write("out.csv", "task,function_calls\n'=2+2' is due,[]\n=1+1,[]\n");
    scratch.ok(&["import", "out.csv", "--model", "m"]);
    assert_eq!(
        scratch.rows("select task from item_level_results order by all"),
        "'=2+2' is due | =1+1"
    );
}

#[test]
fn copies_of_a_suite_are_safe_and_keep_its_hash() {
    let scratch = bakery_with_formulas();
    assert_has(&scratch.rows("select subject from sandbox.emails"), &["'-oven"]);
    run(&scratch, &[]);
    let hash = scratch.rows(HASH);
    let kept = scratch.path(&format!("data/suites/{hash}"));
    scratch.ok(&["export", "bundle", "=m"]);
    let bundle = std::fs::File::open(scratch.path("bundle.tar.gz")).unwrap();
    let unpacked = Scratch::empty();
    tar::Archive::new(flate2::read::GzDecoder::new(bundle)).unpack(unpacked.root()).unwrap();

    for copy in [kept.as_path(), unpacked.root()] {
        assert_eq!(formulas(copy), [""; 0]);
        let other = Scratch::empty();
        copy_folder(&copy.join("data"), &other.path("data"));
        assert_eq!(other.rows(HASH), hash);
    }
}
