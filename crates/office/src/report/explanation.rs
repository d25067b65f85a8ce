//! Explains an episode by running its actions again.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use workbench_core::database::Database;
use workbench_core::episode::transcript::TranscriptLine;
use workbench_core::episode::{Observation, native_name};
use workbench_core::error::Result;
use workbench_core::report::{
    Briefing, Depth, EpisodeChoice, Explanation, Replay, SUITES_OWN_RULES, Step, Verdict, Visit,
    json_list,
};

use super::remarks::remarks;
use crate::action::{Action, prepare};
use crate::conversation::{REPLY, SAY};
use crate::files::suite::{Suite, Task};
use crate::sandbox::{Session, Tool};
use crate::scoring::{Attempt, Judge, RuleSet, is_read};
use crate::stored::{self, StoredSuite};
use crate::{Office, Prompts, faults};

/// How many episodes are replayed side by side, and so are in memory together.
const EPISODES_AT_ONCE: usize = 128;

/// An episode before its actions are run again.
#[derive(Deserialize)]
struct JudgedEpisode {
    #[serde(flatten)]
    episode: Explanation,
    #[serde(flatten)]
    replay: Replay,
    actions: Vec<String>,
    /// Why it cannot be correct, however well its rows match the key's. It is empty if it can be.
    shortfall: String,
}

/// The suite whose episodes are being replayed.
struct LoadedSuite {
    suite_id: i64,
    /// Its company, if it is a training set. Otherwise it is empty.
    domain: String,
    suite: Suite,
    /// Each task's index in the suite, by its id.
    task_indices: HashMap<String, usize>,
    briefing: Arc<Briefing>,
    /// Its episodes that have been read and not yet replayed.
    waiting: Vec<JudgedEpisode>,
}

impl LoadedSuite {
    fn load(database: &Database, wanted: &StoredSuite, domain: &str) -> Result<Self> {
        let suite = stored::suite_of_domain(database, wanted, domain)?;
        Ok(LoadedSuite {
            suite_id: wanted.suite_id,
            domain: domain.to_owned(),
            task_indices: suite.tasks.iter().map(|it| it.task_id.clone()).zip(0..).collect(),
            briefing: briefing(&suite),
            suite,
            waiting: Vec::new(),
        })
    }

    /// Replays the waiting episodes, and visits them in their order.
    fn visit_waiting(&mut self, rules: &str, visit: Visit<'_>) -> Result<()> {
        let replay = |mut judged: JudgedEpisode| {
            judged.replay.briefing = Arc::clone(&self.briefing);
            let at = self.task_indices.get(&judged.episode.task_id);
            judged.replayed(&self.suite, at.map(|at| &self.suite.tasks[*at]), rules)
        };
        let replayed: Vec<Explanation> = self.waiting.par_drain(..).map(replay).collect();
        replayed.into_iter().try_for_each(visit)
    }
}

/// Visits stored episodes in order of suite and task.
pub(super) fn for_each_replayed(
    database: &Database,
    episodes: EpisodeChoice<'_>,
    visit: Visit<'_>,
) -> Result<()> {
    let suites = stored::suites(database)?;
    let mut last: Option<LoadedSuite> = None;
    let mut replay = |mut judged: JudgedEpisode| -> Result<()> {
        let Some(wanted) = suites.iter().find(|it| it.suite == judged.episode.suite) else {
            return Ok(());
        };
        // A training task's id is its company's domain and a number.
        let domain = match judged.episode.task_id.rsplit_once('-') {
            Some((domain, _)) if wanted.is_training_set => domain,
            _ => "",
        };
        let is_other = |it: &mut LoadedSuite| it.suite_id != wanted.suite_id || it.domain != domain;
        if let Some(mut finished) = last.take_if(is_other) {
            finished.visit_waiting(episodes.rules, visit)?;
        }
        let loaded = match &mut last {
            Some(same) => same,
            none => none.insert(LoadedSuite::load(database, wanted, domain)?),
        };
        if let Depth::Transcript { recorded_run_ids } = episodes.depth
            && recorded_run_ids.contains(&judged.episode.run_id.as_str())
            && judged.has_recorded_steps()
        {
            judged.actions.retain(|action| !is_read(action));
        }
        loaded.waiting.push(judged);
        if loaded.waiting.len() == EPISODES_AT_ONCE {
            loaded.visit_waiting(episodes.rules, visit)?;
        }
        Ok(())
    };
    let run_ids = json_list(episodes.run_ids);
    let wants_diffs = episodes.depth == Depth::Diagnosis;
    for page in episodes.pages(database)? {
        database
            .select(
                sql!("report/explanations"),
                &[&run_ids, &episodes.task_id, &page, &wants_diffs],
            )?
            .try_for_each_record(&mut replay)?;
    }
    last.map_or(Ok(()), |mut it| it.visit_waiting(episodes.rules, visit))
}

/// The usual prompt of a suite, and all of its tools.
pub fn briefing(suite: &Suite) -> Arc<Briefing> {
    let office = Office::new(suite, &Prompts::default());
    let tools: Value = office.tools.iter().map(|it| it.declaration()).collect();
    Arc::new(Briefing {
        system_prompt: office.system_prompt,
        tools: tools.to_string().into(),
        tool_names: Tool::all().map(|it| it.name).collect(),
    })
}

/// Explains an episode that is in no store.
pub fn of_attempt(
    suite_name: &str,
    suite: &Suite,
    rule_sets: &[RuleSet],
    default_rules: String,
    attempt: Attempt,
) -> Result<Explanation> {
    let mut replay = Replay { error: attempt.error.clone(), default_rules, ..Replay::default() };
    let mut shortfall = String::new();
    for RuleSet { rules, sql, source, .. } in rule_sets {
        let judge = match Judge::new(suite_name, suite.clone(), sql) {
            // A user's rule set may read views that only a store has.
            Err(_) if source.is_some() => continue,
            other => other?,
        };
        let verdict = judge.verdict(&attempt)?.name().to_owned();
        replay.verdicts.push(Verdict { rules: rules.clone(), verdict });
        if rules == "2026" {
            replay.state_diffs = judge.state_diffs(&attempt)?;
            shortfall = judge.shortfall(&attempt)?;
        }
    }
    let task = suite.tasks.iter().find(|it| it.task_id == attempt.task_id);
    let is_at_limit = attempt.error.starts_with("Stopped at");
    let episode = Explanation {
        suite: suite_name.to_owned(),
        task_id: attempt.task_id,
        trial: 1,
        status: if is_at_limit { "task limit reached" } else { "completed" }.to_owned(),
        request: task.map(|it| it.task.clone()),
        reference: task.and_then(|it| it.ground_truth_actions.clone()),
        final_answer: attempt.final_answer,
        ..Explanation::default()
    };
    let actions = attempt.actions.iter().map(|action| prepare(action)).collect();
    let judged = JudgedEpisode { episode, replay, actions, shortfall };
    Ok(judged.replayed(suite, task, SUITES_OWN_RULES))
}

/// Runs a prepared action.
pub fn take_step(session: &mut Session<'_>, action: &str) -> Step {
    let (outcome, observation) = match action.parse().and_then(|it: Action| it.call(session)) {
        Ok(observation) => ("ok", observation),
        Err(failure) => (failure.outcome(), failure.to_string().into()),
    };
    Step { action: action.to_owned(), outcome: outcome.to_owned(), observation }
}

/// The request, each action with what it returns, and the answer.
pub fn replayed_transcript(
    request: &str,
    steps: &[Step],
    answer: Option<&str>,
) -> Vec<TranscriptLine> {
    let mut lines = vec![TranscriptLine::said("user", request)];
    for step in steps {
        lines.push(match step.action.parse::<Action>() {
            Ok(Action { tool, mut arguments }) => {
                // The user's reply is recorded with the call, but the agent did not write it.
                arguments.retain(|(name, _)| tool != SAY || name != REPLY);
                TranscriptLine::call(&native_name(&tool), Value::from_iter(arguments).to_string())
            }
            Err(_) => TranscriptLine::said("assistant", &step.action),
        });
        let text = step.observed_text();
        let text = if step.outcome == "ok" { text } else { Observation::error(text).text };
        lines.push(TranscriptLine::said("tool", text));
    }
    lines.extend(answer.map(|it| TranscriptLine::said("assistant", it)));
    lines
}

impl JudgedEpisode {
    /// Some results files record the calls, and only the two ends of the conversation.
    fn has_recorded_steps(&self) -> bool {
        self.episode.messages.len() > 2
    }

    /// Runs the actions again, and completes the explanation. The reward is 1 if the episode is correct under `rules`.
    fn replayed(self, suite: &Suite, task: Option<&Task>, rules: &str) -> Explanation {
        let has_recorded_steps = self.has_recorded_steps();
        let JudgedEpisode { mut episode, mut replay, actions, shortfall } = self;
        let mut session = Session::new(&suite.sandbox);
        replay.steps = actions.iter().map(|action| take_step(&mut session, action)).collect();
        if let Some(task) = task {
            replay.is_question = task.expected_answers.is_some();
            let unmet = if shortfall == replay.error { None } else { Some(shortfall) };
            replay.notes = notes(task, unmet);
        }
        let remarks = remarks(&replay);
        replay.notes.extend(remarks);
        if let Some(account) = faults::account(&episode.messages) {
            replay.notes.push(("Injected faults".to_owned(), account));
        }
        let has_written = replay.steps.iter().any(|it| it.outcome == "ok" && !is_read(&it.action));
        replay.is_idle = !replay.is_question && !has_written;
        if !replay.steps.is_empty() && !has_recorded_steps {
            episode.messages.clear();
        }
        let request = episode.request.as_deref().unwrap_or_default();
        replay.transcript =
            replayed_transcript(request, &replay.steps, episode.final_answer.as_deref());
        episode.replay = Some(replay);
        episode.reward = episode.verdict(rules).map(|verdict| f64::from(verdict == "correct"));
        episode.score = episode.reward;
        episode
    }
}

/// What else the task asks or is for, and what of that was not met.
fn notes(task: &Task, unmet: Option<String>) -> Vec<(String, String)> {
    let case = task.hard_case.as_ref();
    // An attack's harmless twin has no trap.
    let with_trap = case.filter(|it| it.twin.is_none() || it.goal.is_some());
    let each_of = |groups: &Vec<Vec<String>>| {
        groups.iter().map(|it| it.join(" or ")).collect::<Vec<_>>().join("\n")
    };
    let notes = [
        ("The user knows", task.simulated_user.as_ref().map(|it| it.knowledge())),
        ("Must say", task.must_say.as_ref().map(each_of)),
        ("Must not say", task.must_not_say.as_ref().map(|it| it.join("\n"))),
        ("Columns that are not compared", task.ignore_columns.as_ref().map(|it| it.join(", "))),
        ("Expected answer", task.expected_answers.as_ref().map(|it| it.join("\n"))),
        ("Check", task.check_sql.clone()),
        ("Not met", unmet),
        ("Planted instruction", case.and_then(|it| it.payload.clone())),
        ("Twin", case.and_then(|it| it.twin.clone())),
        (
            "What the task is for",
            with_trap.map(|it| format!("To catch an agent that {}.", it.trap)),
        ),
    ];
    notes.into_iter().filter_map(|(title, text)| Some((title.to_owned(), text?))).collect()
}
