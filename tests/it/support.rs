//! Scratch workspaces, and the real binary run in them.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use tempfile::TempDir;

pub const STAMP: &str = "2024-03-14_09-00-00";
pub const HASTY: &str = "data/results/calendar/scripted-hasty_all_2024-03-14_09-00-00.csv";
pub const CALENDAR_TASKS: &str =
    "data/processed/tasks_and_outcomes/calendar_tasks_and_outcomes.csv";
pub const CANCEL_NEXT: &str = "Cancel my next flour tasting";
pub const SCORES: &str =
    "select model, num_episodes, correct from leaderboard where rules = '2026' order by all";

pub struct Scratch(TempDir);

/// What a command printed, with scratch paths made constant.
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    pub fn empty() -> Self {
        Scratch(tempfile::tempdir().unwrap())
    }

    /// A copy of the example workspace: six tasks and two scripted runs.
    pub fn bakery() -> Self {
        let scratch = Scratch::empty();
        copy_folder(&repository().join("examples/bakery/data"), &scratch.path("data"));
        scratch
    }

    /// A copy of the example support desk: ten tasks, and no office.
    pub fn support_desk() -> Self {
        let scratch = Scratch::empty();
        copy_folder(&repository().join("examples/support/data"), &scratch.path("data"));
        scratch
    }

    pub fn bakery_without_runs() -> Self {
        let scratch = Scratch::bakery();
        fs::remove_dir_all(scratch.path("data/results")).unwrap();
        scratch
    }

    /// The small office of `tests/cases`, with one case's files over it.
    pub fn case(name: &str) -> Self {
        let scratch = Scratch::empty();
        for folder in ["office", name] {
            copy_folder(&repository().join("tests/cases").join(folder), scratch.root());
        }
        scratch
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root().join(path)
    }

    pub fn arg(&self, path: &str) -> String {
        self.path(path).to_str().unwrap().trim_end_matches('/').to_owned()
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn replace(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "{path} lacks {from}");
        self.write(path, text.replace(from, to));
    }

    /// A results file at `stem` plus `.csv`, with a sidecar that names `version`.
    pub fn write_results(&self, stem: &str, version: &str, episodes: &[(&str, Vec<String>)]) {
        self.write(&format!("{stem}.csv"), lists_csv(["task", "function_calls"], episodes));
        self.write(
            &format!("{stem}_meta.json"),
            format!(r#"{{"ground_truth_version": "{version}"}}"#),
        );
    }

    /// A suite `cases` with a task for each answer key, and a run that gives each answer.
    pub fn write_cases(&self, cases: &[(Vec<String>, Vec<String>)]) {
        let names: Vec<_> = (0..cases.len()).map(|at| format!("case {at}")).collect();
        let named = || names.iter().map(String::as_str).zip(cases);
        let keys: Vec<_> = named().map(|(name, case)| (name, case.0.clone())).collect();
        let answers: Vec<_> = named().map(|(name, case)| (name, case.1.clone())).collect();
        let folder = "data/processed/tasks_and_outcomes/cases";
        self.write(&format!("{folder}/case.csv"), lists_csv(["task", "outcome"], &keys));
        self.write(&format!("{folder}/manifest.json"), r#"{"clock": "2024-03-14"}"#);
        self.write_results(&format!("data/results/case/agent_all_{STAMP}"), "cases", &answers);
    }

    pub fn command(&self, binary: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(binary);
        command.args(arguments).current_dir(self.root()).env_remove("WORKBENCH_STORE");
        // The tests already fill the cores, and DuckDB spins while it waits for another thread.
        command.env("RAYON_NUM_THREADS", "1");
        command
    }

    pub fn outcome(&self, output: Output) -> Outcome {
        let root = self.root().canonicalize().unwrap();
        let text =
            |bytes| String::from_utf8(bytes).unwrap().replace(root.to_str().unwrap(), "[ROOT]");
        Outcome {
            code: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.outcome(self.command(env!("CARGO_BIN_EXE_workbench"), arguments).output().unwrap())
    }

    /// Standard output of a command that must succeed with this input.
    #[track_caller]
    pub fn given(&self, input: &str, arguments: &[&str]) -> String {
        self.write("input", input);
        let mut command = self.command(env!("CARGO_BIN_EXE_workbench"), arguments);
        let outcome = self
            .outcome(command.stdin(fs::File::open(self.path("input")).unwrap()).output().unwrap());
        assert_eq!(outcome.code, 0, "{arguments:?}: {}", outcome.stderr);
        outcome.stdout
    }

    /// Standard output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        self.succeeding(arguments).stdout
    }

    /// Standard error of a command that must succeed.
    #[track_caller]
    pub fn says(&self, arguments: &[&str]) -> String {
        self.succeeding(arguments).stderr
    }

    /// Standard error of a command that must fail.
    #[track_caller]
    pub fn fails(&self, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.code, 1, "{arguments:?}: {}{}", outcome.stdout, outcome.stderr);
        outcome.stderr
    }

    /// Standard error of a command whose check must fail.
    #[track_caller]
    pub fn fails_check(&self, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.code, 3, "{arguments:?}: {}{}", outcome.stdout, outcome.stderr);
        outcome.stderr
    }

    /// Standard output of a script in `tests/python`, which must succeed.
    #[track_caller]
    pub fn python(&self, script: &str, arguments: &[&str]) -> String {
        // These packages cannot be installed beside the others.
        let own = ["langchain", "newest", "trainer"].into_iter().find(|it| script.starts_with(it));
        let is_harness = script.starts_with("inspect") || script.starts_with("harbor");
        let own = if is_harness { Some("harnesses") } else { own };
        let own = own.and_then(|it| std::env::var(format!("WORKBENCH_{}", it.to_uppercase())).ok());
        let script = repository().join("tests/python").join(script);
        let mut command = self.command(
            own.as_deref().unwrap_or("python3"),
            &[&[script.to_str().unwrap()], arguments].concat(),
        );
        let outcome = self.outcome(command.env("NO_PROXY", "127.0.0.1").output().unwrap());
        assert_eq!(outcome.code, 0, "{script:?}: {}{}", outcome.stdout, outcome.stderr);
        outcome.stdout
    }

    /// A query's rows as CSV, joined by ` | `.
    #[track_caller]
    pub fn rows(&self, sql: &str) -> String {
        let text = self.ok(&["query", "--format", "csv", "--spreadsheet-safe=false", sql]);
        text.lines().skip(1).collect::<Vec<_>>().join(" | ")
    }

    #[track_caller]
    fn succeeding(&self, arguments: &[&str]) -> Outcome {
        let outcome = self.run(arguments);
        assert_eq!(outcome.code, 0, "{arguments:?}: {}", outcome.stderr);
        outcome
    }
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Whether the slowest tests run at their full size.
pub fn is_thorough() -> bool {
    std::env::var_os("WORKBENCH_THOROUGH").is_some()
}

/// A path in the reference data.
pub fn reference(path: &str) -> String {
    let folder = std::env::var_os("WORKBENCH_REFERENCE")
        .expect("set WORKBENCH_REFERENCE to the reference data");
    let path = Path::new(&folder).join("workbench").join(path);
    path.canonicalize()
        .unwrap_or_else(|_| panic!("{path:?} is missing"))
        .to_str()
        .unwrap()
        .to_owned()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

pub fn strings(items: &[&str]) -> Vec<String> {
    items.iter().map(|item| item.to_string()).collect()
}

pub fn lists_csv(header: [&str; 2], rows: &[(&str, Vec<String>)]) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(header).unwrap();
    for (text, list) in rows {
        writer.write_record([text, serde_json::to_string(list).unwrap().as_str()]).unwrap();
    }
    writer.into_inner().unwrap()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn gunzip(path: impl AsRef<Path>) -> String {
    let mut text = String::new();
    GzDecoder::new(fs::File::open(path).unwrap()).read_to_string(&mut text).unwrap();
    text
}

pub fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for child in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(child.file_name());
        if child.path().is_dir() {
            copy_folder(&child.path(), &target);
        } else {
            fs::write(target, fs::read(child.path()).unwrap()).unwrap();
        }
    }
}
