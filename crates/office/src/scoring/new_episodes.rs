//! Replays the answer keys and episodes that are new in the store, and judges them under the built-in rule sets.
//!
//! It takes one suite at a time, or one lot of a training set's companies, and its episodes in batches. One batch is
//! replayed while the one before it is judged and an earlier one is appended.

use std::collections::HashMap;
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::thread::JoinHandle;

use arrow::array::{Array, AsArray, RecordBatch};
use arrow::datatypes::Int64Type;
use foldhash::fast::RandomState;
use rayon::prelude::*;
use serde::Deserialize;
use workbench_core::database::Database;
use workbench_core::database::batches::{Batch, batches};
use workbench_core::error::{Error, Result};
use workbench_core::event::{Event, Observer};

use super::BUILT_IN_RULES;
use super::judge::{Judgement, verdicts_query};
use super::judge_tables::JudgeTables;
use super::record::{CallRow, EpisodeReplay, NextIds, Recorder, TaskReplays, VerdictRow};
use super::replay::{Execution, Replay, UnusualCall};
use super::replayer::{Episode, Replayer, Unit};
use super::suite_key::{KeyedTask, SuiteKey};
use crate::sandbox::Sandbox;
use crate::stored::{self, StoredSuite};

/// How many ids are replayed and judged together, which bounds memory.
const BATCH_SIZE: i64 = 16_384;

const NUM_RULE_SETS: usize = BUILT_IN_RULES.len();

/// What is in memory together: a suite, or the companies of a training set that have this number.
#[derive(Deserialize)]
struct Lot {
    suite_id: i64,
    lot: Option<i64>,
}

/// A range of ids that holds one batch of a lot's episodes, and perhaps episodes of other lots between them.
#[derive(Deserialize)]
struct IdRange {
    suite_id: i64,
    lot: Option<i64>,
    first_id: i64,
    last_id: i64,
    num_episodes: u64,
}

#[derive(Deserialize)]
struct TaskIds {
    task_key: i64,
    task_id: String,
    /// As [`stored::sandbox_domains`] has it.
    sandbox_domain: String,
}

/// A lot's tasks by their `task_key`, each with the suite that it is played on.
type Tasks<'a> = indexmap::IndexMap<i64, (&'a SuiteKey, &'a KeyedTask), RandomState>;

/// What lasts from one lot to the next.
struct Scoring<'a> {
    store: &'a Database,
    observer: &'a Observer,
    /// Tasks and episodes with ids from this one are new.
    first_id: i64,
    next_ids: NextIds,
    judge: LateJudge,
    num_started: u64,
    num_episodes: u64,
}

/// A batch of episodes that has been replayed, and is yet to be judged.
struct Unjudged {
    episodes: Vec<EpisodeReplay>,
    for_judge: Vec<Batch>,
    for_store: Vec<Batch>,
}

/// Tables in which all the built-in rule sets are planned.
struct BuiltInJudge {
    tables: JudgeTables,
    queries: [String; NUM_RULE_SETS],
}

/// A judge that starts on another thread while the answer keys are replayed.
#[derive(Default)]
struct LateJudge {
    starting: Option<JoinHandle<Result<BuiltInJudge>>>,
    started: Option<BuiltInJudge>,
}

/// The verdicts of the built-in rule sets, in their order, by replay.
type Verdicts = HashMap<i64, [Option<Judgement>; NUM_RULE_SETS], RandomState>;

/// The replays of one task's own actions.
struct ReplayedTask {
    task_key: i64,
    unusual_calls: Vec<UnusualCall>,
    key: Replay,
    reversed: Option<Replay>,
    tempting: Option<Replay>,
}

/// The least id of a task or an episode that has not been replayed.
pub(super) fn first_new_id(store: &Database) -> Result<i64> {
    Ok(store.values(sql!("scoring/store", "replayed_below"), &[])?.pop().unwrap_or_default())
}

pub(super) fn score(store: &Database, observer: &Observer) -> Result<()> {
    let first_id = first_new_id(store)?;
    let ranges: Vec<IdRange> =
        store.records(sql!("scoring/store", "batches"), &[&first_id, &BATCH_SIZE])?;
    let num_episodes: u64 = ranges.iter().map(|it| it.num_episodes).sum();
    let next_ids = store.record(sql!("scoring/store", "next_ids"), &[])?.unwrap_or_default();
    let mut judge = LateJudge::default();
    if num_episodes > 0 {
        judge.starting = Some(std::thread::spawn(BuiltInJudge::new));
    }
    let mut scoring =
        Scoring { store, observer, first_id, next_ids, judge, num_started: 0, num_episodes };
    let suites = stored::suites(store)?;
    let lots: Vec<Lot> = store.records(sql!("scoring/store", "lots"), &[&first_id])?;
    let outcome = lots.into_iter().try_for_each(|Lot { suite_id, lot }| {
        let Some(suite) = suites.iter().find(|it| it.suite_id == suite_id) else { return Ok(()) };
        let ranges: Vec<_> =
            ranges.iter().filter(|it| it.suite_id == suite_id && it.lot == lot).collect();
        scoring.score_lot(suite, lot, &ranges)
    });
    if num_episodes > 0 {
        observer(Event::Progress { stage: "scoring", done: num_episodes, total: num_episodes });
    }
    outcome?;

    let counts = store.values::<u64>(sql!("scoring/store", "count_verdicts"), &[&first_id])?;
    let num_amiss = counts.iter().sum::<u64>().abs_diff(num_episodes * NUM_RULE_SETS as u64);
    if num_amiss > 0 {
        return Err(Error::Unjudged { num_episodes: num_amiss.div_ceil(NUM_RULE_SETS as u64) });
    }
    store.run_script(sql!("scoring/store", "mark_replayed"))
}

impl Scoring<'_> {
    fn score_lot(
        &mut self,
        stored_suite: &StoredSuite,
        lot: Option<i64>,
        ranges: &[&IdRange],
    ) -> Result<()> {
        let suite_id = stored_suite.suite_id;
        let mut suite_by_domain = HashMap::new();
        for domain in stored::sandbox_domains(self.store, stored_suite, lot)? {
            let suite = stored::suite_of_domain(self.store, stored_suite, &domain)?;
            suite_by_domain.insert(domain, SuiteKey::new(&stored_suite.suite, suite));
        }
        let mut tasks = Tasks::default();
        for ids in
            self.store.records::<TaskIds>(sql!("scoring/store", "task_keys"), &[&suite_id, &lot])?
        {
            if let Some(suite) = suite_by_domain.get(&ids.sandbox_domain) {
                tasks.insert(ids.task_key, (suite, suite.task(&ids.task_id)?));
            }
        }
        let mut new_tasks = tasks.clone();
        new_tasks.retain(|task_key, _| *task_key >= self.first_id);
        if !new_tasks.is_empty() {
            let NextIds { replay_id, row_id } = self.next_ids;
            self.store.append_batches(replay_tasks(&new_tasks, &mut self.next_ids)?)?;
            self.store.execute(sql!("scoring/idle_keys"), &[&suite_id, &replay_id, &row_id])?;
        }
        if ranges.is_empty() {
            return Ok(());
        }
        self.score_episodes(&tasks, ranges)
    }

    /// This thread reads and appends, since it has the store's transaction. If any stage fails, its channels close and
    /// the others stop.
    fn score_episodes(&mut self, tasks: &Tasks<'_>, ranges: &[&IdRange]) -> Result<()> {
        let Scoring { store, observer, next_ids, judge, num_started, num_episodes, .. } = self;
        let needs_replies = tasks.values().any(|(_, it)| it.task.reads_final_reply());
        std::thread::scope(|scope| -> Result<()> {
            let (to_replayer, unreplayed) = sync_channel::<Vec<RecordBatch>>(1);
            let (to_judge, unjudged) = sync_channel(1);
            let (to_store, judged) = channel();
            scope.spawn(move || {
                let mut replayer = Replayer::default();
                for stored in unreplayed {
                    let batch = replay_batch(&stored, tasks, &mut replayer, next_ids);
                    if to_judge.send(batch).is_err() {
                        break;
                    }
                }
            });
            scope.spawn(move || {
                if let Err(error) = judge_batches(judge, unjudged, &to_store) {
                    drop(to_store.send(Err(error)));
                }
            });

            for ids in ranges {
                let total = *num_episodes;
                observer(Event::Progress { stage: "scoring", done: *num_started, total });
                *num_started += ids.num_episodes;
                let stored = store.select(
                    sql!("scoring/store", "episodes"),
                    &[&ids.first_id, &ids.last_id, &needs_replies],
                )?;
                if to_replayer.send(stored.collect::<Result<_>>()?).is_err() {
                    break;
                }
                for rows in judged.try_iter() {
                    store.append_batches(rows?)?;
                }
            }
            drop(to_replayer);
            for rows in judged {
                store.append_batches(rows?)?;
            }
            Ok(())
        })
    }
}

/// The store's rows for the replays of each task's answer key, of that key in reverse, and of its tempting answer.
fn replay_tasks(tasks: &Tasks<'_>, next_ids: &mut NextIds) -> Result<Vec<Batch>> {
    let tasks: Vec<_> = tasks.iter().collect();
    let replayed: Vec<_> = tasks
        .into_par_iter()
        .map(|(task_key, (suite, task))| replay_task(&suite.sandbox, *task_key, task))
        .collect::<Result<_>>()?;
    let mut recorder = Recorder::new(next_ids);
    let mut task_replays = Vec::new();
    let mut calls = Vec::new();
    for task in &replayed {
        task_replays.push(TaskReplays {
            task_key: task.task_key,
            key_replay_id: recorder.record_new(&task.key),
            reversed_replay_id: task.reversed.as_ref().map(|it| recorder.record_new(it)),
            tempting_replay_id: task.tempting.as_ref().map(|it| recorder.record_new(it)),
        });
        calls.extend(
            task.unusual_calls.iter().map(|call| CallRow { owner_id: task.task_key, call }),
        );
    }
    let mut rows = recorder.take_batches()?;
    rows.extend(batches(&task_replays)?);
    rows.extend(batches(&calls)?);
    Ok(rows)
}

fn replay_task(sandbox: &Sandbox, task_key: i64, keyed: &KeyedTask) -> Result<ReplayedTask> {
    let task = &keyed.task;
    let mut actions = keyed.key_actions();
    let mut execution = Execution::of(sandbox, &actions)?;
    let unusual_calls = std::mem::take(&mut execution.unusual_calls);
    let key = execution.into_replay(Some(task), None)?;

    let mut reversed = None;
    if actions.len() > 1 {
        actions.reverse();
        reversed = Some(Execution::of(sandbox, &actions)?.into_replay(Some(task), None)?);
    }
    let mut tempting = None;
    if let Some(case) = &task.hard_case {
        let actions: Vec<_> = case.tempting_actions.iter().map(String::as_str).collect();
        tempting = Some(Execution::of(sandbox, &actions)?.into_replay(None, None)?);
    }
    Ok(ReplayedTask { task_key, unusual_calls, key, reversed, tempting })
}

fn replay_batch(
    stored: &[RecordBatch],
    tasks: &Tasks<'_>,
    replayer: &mut Replayer,
    next_ids: &mut NextIds,
) -> Result<Unjudged> {
    let mut numbered = Vec::new();
    for rows in stored {
        let found = episodes_in(rows, tasks)
            .ok_or_else(|| Error::Conversion("the stored actions have other types".to_owned()))?;
        numbered.extend(found);
    }
    let (episode_ids, episodes): (Vec<i64>, Vec<Episode<'_>>) = numbered.into_iter().unzip();
    let batch = replayer.replay(&episodes, Unit::Replay, next_ids)?;

    let mut episode_replays = Vec::new();
    let mut calls = Vec::new();
    for (at, episode_id) in episode_ids.into_iter().enumerate() {
        episode_replays.push(EpisodeReplay { episode_id, replay_id: batch.replay_ids[at] });
        for call in &batch.unusual_calls[at] {
            calls.push(CallRow { owner_id: episode_id, call });
        }
    }
    let mut for_store = batch.new_replays.clone();
    for_store.extend(batches(&episode_replays)?);
    for_store.extend(batches(&calls)?);
    let mut for_judge = batch.new_replays;
    for_judge.extend(batch.judge_only);
    Ok(Unjudged { episodes: episode_replays, for_judge, for_store })
}

/// The lot's episodes among these rows, each with its id. They are read in place, since actions are most of an
/// import's bytes.
fn episodes_in<'a>(rows: &'a RecordBatch, tasks: &Tasks<'a>) -> Option<Vec<(i64, Episode<'a>)>> {
    let [ids, task_keys, errors, replies, actions] = rows.columns() else { return None };
    let ids = ids.as_primitive_opt::<Int64Type>()?;
    let task_keys = task_keys.as_primitive_opt::<Int64Type>()?;
    let errors = errors.as_string_opt::<i32>()?;
    let replies = replies.as_string_opt::<i32>()?;
    let actions = actions.as_list_opt::<i32>()?;
    let texts = actions.values().as_string_opt::<i32>()?;
    let mut episodes = Vec::new();
    for (row, span) in actions.value_offsets().windows(2).enumerate() {
        let Some(&(suite, task)) = tasks.get(&task_keys.value(row)) else { continue };
        let episode = Episode {
            suite,
            task,
            actions: (span[0]..span[1]).map(|at| texts.value(at as usize)).collect(),
            error: errors.value(row),
            final_answer: replies.is_valid(row).then(|| replies.value(row)),
        };
        episodes.push((ids.value(row), episode));
    }
    Some(episodes)
}

/// Judges each batch of one lot as it comes, and sends on its rows for the store.
fn judge_batches(
    judge: &mut LateJudge,
    unjudged: Receiver<Result<Unjudged>>,
    to_store: &Sender<Result<Vec<Batch>>>,
) -> Result<()> {
    let judge = judge.ready()?;
    let mut verdicts = Verdicts::default();
    for batch in unjudged {
        let Unjudged { episodes, for_judge, mut for_store } = batch?;
        judge.add_verdicts(for_judge, &mut verdicts)?;
        for_store.extend(batches(&verdict_rows(&episodes, &verdicts))?);
        if to_store.send(Ok(for_store)).is_err() {
            break;
        }
    }
    Ok(())
}

/// Gives each episode the verdicts on its replay. [`score`] counts them at the end, and so notices any that is missing.
fn verdict_rows(episodes: &[EpisodeReplay], verdicts: &Verdicts) -> Vec<VerdictRow> {
    let mut rows = Vec::new();
    for (at, (rules, _)) in BUILT_IN_RULES.into_iter().enumerate() {
        for episode in episodes {
            if let Some(judgement) = verdicts.get(&episode.replay_id).and_then(|it| it[at]) {
                rows.push(VerdictRow { episode_id: episode.episode_id, rules, judgement });
            }
        }
    }
    rows
}

impl LateJudge {
    fn ready(&mut self) -> Result<&BuiltInJudge> {
        if let Some(starting) = self.starting.take() {
            self.started = starting.join().ok().transpose()?;
        }
        self.started.as_ref().ok_or_else(|| Error::Setting("the judge did not start".to_owned()))
    }
}

impl Drop for LateJudge {
    /// DuckDB must not be starting while the program ends.
    fn drop(&mut self) {
        drop(self.starting.take().map(JoinHandle::join));
    }
}

impl BuiltInJudge {
    fn new() -> Result<Self> {
        let tables = JudgeTables::new()?;
        let queries = BUILT_IN_RULES.map(|(_, sql)| verdicts_query(sql));
        for query in &queries {
            tables.plan(query)?;
        }
        Ok(BuiltInJudge { tables, queries })
    }

    /// Judges the replays in these rows under each rule set.
    fn add_verdicts(&self, rows: Vec<Batch>, verdicts: &mut Verdicts) -> Result<()> {
        self.tables.holding(rows, || {
            for (at, query) in self.queries.iter().enumerate() {
                for (replay_id, judgement) in self.tables.answers(query, Judgement::from_row)? {
                    verdicts.entry(replay_id).or_default()[at] = Some(judgement);
                }
            }
            Ok(())
        })
    }
}
