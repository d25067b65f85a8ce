//! Each run's score on each task set, as text.

use serde::Deserialize;
use workbench_core::counted;
use workbench_core::report::{RANK_NOTE, Sheet, rank_range};

use super::name_of_imported;
use crate::task_sets::{STARTER_TASKS_LABEL, UPSTREAM_TASKS_LABEL};

/// A row of `agentbench.scores`, in which scores are in percent.
#[derive(Deserialize)]
pub struct TaskSetScore {
    pub suite: String,
    run_id: String,
    agent: String,
    task: String,
    mean_reward: Option<f64>,
    withheld: Option<String>,
    layout: String,
    conditions: Option<String>,
    score: Option<f64>,
    score_low: Option<f64>,
    score_high: Option<f64>,
    random_score: Option<f64>,
    basis: Option<String>,
    num_scored: u64,
    full_score: Option<f64>,
    unflagged_score: Option<f64>,
    num_samples: u64,
    num_planned: u64,
    num_unfinished: u64,
    num_error_rows: u64,
    num_torn_lines: u64,
    num_repeats: u64,
    num_unlike_mysql: u64,
    sample_size: Option<u64>,
    rank_best: Option<u64>,
    rank_worst: Option<u64>,
}

/// A note on a complete attempt at a task set that is not shown, since a later one replaces it.
#[derive(Deserialize)]
pub struct PassedOver {
    suite: String,
    note: String,
}

pub fn sheet(suite: &str, scores: &[TaskSetScore], passed_over: &[PassedOver]) -> Sheet {
    let titles = [
        "agent",
        "task",
        "score",
        "scored",
        "over all planned",
        "without flagged",
        "coverage",
        "95% interval",
    ];
    let heading = if !scores.iter().all(TaskSetScore::is_own) {
        "each environment's own metric"
    } else if suite.starts_with("agentbench-") {
        UPSTREAM_TASKS_LABEL
    } else {
        STARTER_TASKS_LABEL
    };

    let ranked = scores.iter().filter(|it| it.rank_best.is_some());
    let has_rivals = ranked.clone().any(|one| {
        ranked.clone().any(|other| other.task == one.task && other.run_id != one.run_id)
    });
    let mut ordered: Vec<&TaskSetScore> = scores.iter().collect();
    if has_rivals {
        let place = |it: &TaskSetScore| scores.iter().position(|first| first.task == it.task);
        let score = |it: &TaskSetScore| it.score.unwrap_or(f64::NEG_INFINITY);
        ordered.sort_by(|a, b| place(a).cmp(&place(b)).then(score(b).total_cmp(&score(a))));
    }
    let mut sheet = Sheet::new(heading, &titles, ordered.iter().map(|it| it.row())).of_suite(suite);
    sheet.optional_titles = vec!["without flagged", "over all planned", "coverage"];
    if has_rivals {
        sheet.titles.insert(2, "rank".to_owned());
        for (row, score) in sheet.rows.iter_mut().zip(ordered) {
            row.insert(2, rank_range(score.rank_best, score.rank_worst));
        }
        sheet.notes.push(RANK_NOTE.to_owned());
    }
    for score in scores.iter().filter(|it| it.num_unlike_mysql > 0) {
        sheet.notes.push(format!(
            "In {} of `{}`, SQL was used that we cannot run as MySQL does; the view `agentbench.unlike_mysql` lists them.",
            counted(score.num_unlike_mysql, "episode"),
            score.agent
        ));
    }
    for it in passed_over.iter().filter(|it| it.suite == suite) {
        sheet.notes.push(format!("{}.", it.note));
    }
    sheet
}

impl TaskSetScore {
    /// Whether it was run here, and not imported.
    pub fn is_own(&self) -> bool {
        self.layout == "journal"
    }

    fn row(&self) -> Vec<String> {
        let percent = |score: Option<f64>| score.map(|it| format!("{it:.1}%")).unwrap_or_default();
        let agent =
            if self.is_own() { self.agent.as_str() } else { name_of_imported(&self.run_id) };
        let task = match &self.conditions {
            Some(conditions) => format!("{} ({conditions})", self.task),
            None => self.task.clone(),
        };
        let random = self.random_score.map(|it| format!(" (random play: {it:.1}%)"));
        let mean = self.mean_reward.map(|it| format!(" (mean reward: {it:.1}%)"));
        let score = percent(self.score) + &random.or(mean).unwrap_or_default();
        let (score, out_of) = match self.basis.as_deref() {
            Some("samples") => (score, format!("{} of {}", self.num_scored, self.num_planned)),
            Some(_) => (score, "from overall.json".to_owned()),
            None => ("none".to_owned(), self.withheld.clone().unwrap_or_default()),
        };
        let over_planned = match self.full_score {
            Some(full) if self.num_scored != self.num_planned && self.sample_size.is_none() => {
                format!("{full:.1}% of {}", self.num_planned)
            }
            _ => String::new(),
        };
        let interval = match (self.score_low, self.score_high) {
            (Some(low), Some(high)) => format!("{low:.1} to {high:.1}%"),
            _ => String::new(),
        };
        let unflagged = percent(self.unflagged_score);
        vec![
            agent.to_owned(),
            task,
            score,
            out_of,
            over_planned,
            unflagged,
            self.coverage(),
            interval,
        ]
    }

    /// How many samples it has of those that were planned, and what became of the others.
    fn coverage(&self) -> String {
        let mut text = format!("{} of {}", self.num_samples, self.num_planned);
        let losses = [
            (self.num_unfinished, "not finished"),
            (self.num_error_rows, "in error.jsonl"),
            (self.num_torn_lines, "torn"),
            (self.num_repeats, "repeated"),
        ];
        for (count, what) in losses {
            if count > 0 {
                text += &format!(", {count} {what}");
            }
        }
        if let Some(size) = self.sample_size {
            text += &format!(", a sample of {size}");
        }
        text
    }
}
