//! A format of results that is defined here, with only what the library offers to anyone.

use std::path::{Path, PathBuf};

use workbench::benchmark::{PartEpisode, Reader, RunPart, Score};
use workbench::{InputError, Options, Workspace};

use crate::support::{Scratch, assert_has};

/// Reads `MODEL.marks`, in which each line has a task, a trial, a cluster, and a strict and a lenient mark.
struct Marks;

impl Reader for Marks {
    fn name(&self) -> &'static str {
        "marks"
    }

    fn files_at(&self, path: &Path) -> Option<Vec<PathBuf>> {
        (path.extension()? == "marks").then(|| vec![path.to_owned()])
    }

    fn read(&self, path: &Path) -> Result<Vec<RunPart>, InputError> {
        let model = path.file_stem().unwrap().to_str().unwrap();
        let mut episodes = Vec::new();
        for line in std::fs::read_to_string(path).unwrap().lines() {
            let cells: Vec<&str> = line.split(' ').collect();
            let mut episode = PartEpisode::new(cells[0], cells[1].parse().unwrap());
            episode.task.cluster = Some(cells[2].to_owned());
            episode.scores.push(Score::new("strict", cells[3].parse().unwrap()));
            episode.scores.push(Score::new("lenient", cells[4].parse().unwrap()));
            episodes.push(episode);
        }
        Ok(vec![RunPart {
            benchmark: "spelling".to_owned(),
            suite: "spelling".to_owned(),
            task_set: "spelling".to_owned(),
            run_id: format!("spelling/{model}"),
            model: model.to_owned(),
            scorer: "strict".to_owned(),
            episodes,
            ..RunPart::default()
        }])
    }
}

#[test]
fn an_outside_readers_run_is_imported_once_and_reported_like_any_other() {
    let scratch = Scratch::empty();
    let marks = "cat 1 pets 1 1\ncat 2 pets 1 1\nyew 1 trees 0 1\nyew 2 trees 1 1\n";
    scratch.write("logs/speller.marks", marks);
    scratch.write("logs/copy/speller.marks", marks);
    scratch.write("logs/stutterer.marks", "cat 1 pets 1 1\ncat 1 pets 0 0\n");
    let options = Options::default().without_built_in().reader(Marks);
    let mut workspace = Workspace::open(scratch.root(), options).unwrap();
    let imported = workspace.import(scratch.path("logs"), None).unwrap();
    drop(workspace);
    assert_eq!(imported.num_samples, 4);
    assert_eq!(imported.problems.len(), 1);
    assert_has(&imported.problems[0].to_string(), &["stutterer.marks", "`cat` is answered twice"]);

    let items = "select task_id, trial, cluster, score, status from items order by all";
    assert_eq!(
        scratch.rows(items),
        "cat,1,pets,1.0,completed | cat,2,pets,1.0,completed | yew,1,trees,0.0,completed | yew,2,trees,1.0,completed"
    );
    let sums = "select scorer, sum(score) from scores group by all order by all";
    assert_eq!(scratch.rows(sums), "lenient,4.0 | strict,3.0");
    assert_has(&scratch.ok(&["evaluate"]), &["spelling", "speller", "75.0"]);
}
