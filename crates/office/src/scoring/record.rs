//! The rows of the scorer's tables, and how replays are turned into them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, LargeStringBuilder, ListBuilder};
use arrow::datatypes::{Float64Type, Int8Type, Int32Type, Int64Type, TimestampMicrosecondType};
use foldhash::fast::RandomState;
use jiff::civil::{DateTime, date};
use serde::Deserialize;
use workbench_core::database::batches::{
    Batch, Columns, batches, empty_batch, id_lists, ids, numbers, text_lists, text_maps, texts,
};
use workbench_core::error::Result;

use super::judge::Judgement;
use super::replay::{Change, Replay, UnusualCall};
use super::replayer::{Episode, Unit};
use crate::sandbox::{Cell, Failure, RowChange};

/// The least ids that no replay and no row has yet.
#[derive(Clone, Copy, Default, Deserialize)]
pub(super) struct NextIds {
    pub replay_id: i64,
    pub row_id: i64,
}

/// Gathers the rows of `replays`, `row_changes` and `rows`. It gives each distinct row's content one id.
pub(super) struct Recorder<'a> {
    next_ids: &'a mut NextIds,
    id_by_content: HashMap<Content<'a>, i64, RandomState>,
    replays: Vec<ReplayRow<'a>>,
    changes: Vec<ChangeRow<'a>>,
    contents: Vec<ContentRow<'a>>,
}

/// A row's table, and its columns with their cells.
type Content<'a> = (&'a str, &'a [(Cow<'static, str>, Cell)]);

struct ReplayRow<'a> {
    replay_id: i64,
    replay: &'a Replay,
    sent_row_ids: Vec<i64>,
}

struct ChangeRow<'a> {
    replay_id: i64,
    change: &'a Change,
    row_id: i64,
    edited_row_id: i64,
    written_row_id: Option<i64>,
}

struct ContentRow<'a> {
    row_id: i64,
    row: &'a RowChange,
}

/// What a Judge is to give a verdict on.
pub(super) struct JudgedEpisode<'a> {
    pub episode_id: i64,
    pub replay_id: i64,
    pub key_replay_id: i64,
    pub episode: &'a Episode<'a>,
    pub unmet: Option<&'a str>,
    pub unit: Unit,
}

/// Which replay a stored episode has.
pub(super) struct EpisodeReplay {
    pub episode_id: i64,
    pub replay_id: i64,
}

/// Which replays a stored task has.
pub(super) struct TaskReplays {
    pub task_key: i64,
    pub key_replay_id: i64,
    pub reversed_replay_id: Option<i64>,
    pub tempting_replay_id: Option<i64>,
}

/// An unusual call of the episode or the answer key with this id.
pub(super) struct CallRow<'a> {
    pub owner_id: i64,
    pub call: &'a UnusualCall,
}

/// A stored episode's verdict under one rule set.
pub(super) struct VerdictRow {
    pub episode_id: i64,
    pub rules: &'static str,
    pub judgement: Judgement,
}

/// An empty batch for each table that a Judge reads.
pub(super) fn judged_tables() -> Result<Vec<Batch>> {
    Ok(vec![
        empty_batch::<ReplayRow<'_>>()?,
        empty_batch::<ChangeRow<'_>>()?,
        empty_batch::<ContentRow<'_>>()?,
        empty_batch::<JudgedEpisode<'_>>()?,
    ])
}

impl NextIds {
    pub fn take_replay_id(&mut self) -> i64 {
        self.replay_id += 1;
        self.replay_id - 1
    }
}

impl<'a> Recorder<'a> {
    pub fn new(next_ids: &'a mut NextIds) -> Self {
        Recorder {
            next_ids,
            id_by_content: HashMap::default(),
            replays: Vec::new(),
            changes: Vec::new(),
            contents: Vec::new(),
        }
    }

    pub fn record(&mut self, replay_id: i64, replay: &'a Replay) {
        for change in &replay.changes {
            let row_id = self.id_of(&change.row);
            let edited_row_id = change.edited.as_ref().map_or(row_id, |row| self.id_of(row));
            let written_row_id = change.written.as_ref().map(|row| self.id_of(row));
            self.changes.push(ChangeRow {
                replay_id,
                change,
                row_id,
                edited_row_id,
                written_row_id,
            });
        }
        let sent_row_ids = replay.sent_mail.iter().map(|row| self.id_of(row)).collect();
        self.replays.push(ReplayRow { replay_id, replay, sent_row_ids });
    }

    /// Records a replay under a new id, and returns that.
    pub fn record_new(&mut self, replay: &'a Replay) -> i64 {
        let replay_id = self.next_ids.take_replay_id();
        self.record(replay_id, replay);
        replay_id
    }

    /// What has been recorded since the last call.
    pub fn take_batches(&mut self) -> Result<Vec<Batch>> {
        let mut all = batches(&std::mem::take(&mut self.replays))?;
        all.extend(batches(&std::mem::take(&mut self.changes))?);
        all.extend(batches(&std::mem::take(&mut self.contents))?);
        Ok(all)
    }

    fn id_of(&mut self, row: &'a RowChange) -> i64 {
        *self.id_by_content.entry((row.table_name(), row.cells.as_slice())).or_insert_with(|| {
            let row_id = self.next_ids.row_id;
            self.next_ids.row_id += 1;
            self.contents.push(ContentRow { row_id, row });
            row_id
        })
    }
}

impl Columns for ReplayRow<'_> {
    const TABLE: &'static str = "replays";

    fn columns(rows: &[Self]) -> Result<Vec<ArrayRef>> {
        let replays = || rows.iter().map(|it| it.replay);
        Ok(vec![
            ids(rows.iter().map(|it| it.replay_id)),
            numbers::<Int32Type>(replays().map(|it| it.num_failed_actions as i32)),
            text_lists(replays().map(|it| &it.marks)),
            text_lists(replays().map(|it| &it.added_columns)),
            id_lists(rows.iter().map(|it| &it.sent_row_ids)),
            texts(replays().map(|it| it.unmet.as_deref())),
            numbers::<Int32Type>(replays().map(|it| it.num_failed_actions_2024 as i32)),
            text_lists(replays().map(|it| &it.added_columns_2024)),
            text_lists(replays().map(|it| &it.row_order_2024)),
        ])
    }
}

impl Columns for ChangeRow<'_> {
    const TABLE: &'static str = "row_changes";

    fn columns(rows: &[Self]) -> Result<Vec<ArrayRef>> {
        let changes = || rows.iter().map(|it| it.change);
        Ok(vec![
            ids(rows.iter().map(|it| it.replay_id)),
            booleans(changes().map(|it| it.is_in_2026)),
            booleans(changes().map(|it| it.is_in_2024)),
            numbers::<Int8Type>(changes().map(|it| it.row.sign)),
            numbers::<Int32Type>(changes().map(|it| it.row.origin.map(|origin| origin as i32))),
            ids(rows.iter().map(|it| it.row_id)),
            ids(rows.iter().map(|it| it.edited_row_id)),
            numbers::<Int64Type>(rows.iter().map(|it| it.written_row_id)),
        ])
    }
}

impl Columns for ContentRow<'_> {
    const TABLE: &'static str = "rows";

    fn columns(rows: &[Self]) -> Result<Vec<ArrayRef>> {
        let cells = rows.iter().map(|it| {
            Some(it.row.cells.iter().map(|(column, cell)| (column.as_ref(), cell.as_deref())))
        });
        Ok(vec![
            ids(rows.iter().map(|it| it.row_id)),
            texts(rows.iter().map(|it| it.row.table_name())),
            text_maps(cells)?,
        ])
    }
}

impl Columns for JudgedEpisode<'_> {
    const TABLE: &'static str = "judged_episodes";

    fn columns(rows: &[Self]) -> Result<Vec<ArrayRef>> {
        let mut actions = ListBuilder::new(LargeStringBuilder::new());
        let mut key_actions = ListBuilder::new(LargeStringBuilder::new());
        let mut final_answers = Vec::new();
        for row in rows {
            match row.unit {
                Unit::Episode => {
                    actions.append_value(row.episode.actions.iter().map(Some));
                    key_actions.append_value(row.episode.task.key_actions().into_iter().map(Some));
                    final_answers.push(row.episode.final_answer);
                }
                // The built-in rule sets read none of these, which are most of an episode's bytes.
                Unit::Replay => {
                    actions.append_null();
                    key_actions.append_null();
                    final_answers.push(None);
                }
            }
        }
        let episodes = || rows.iter().map(|it| it.episode);
        let clocks = episodes().map(|it| unix_microseconds(it.suite.sandbox.clock()));
        Ok(vec![
            ids(rows.iter().map(|it| it.episode_id)),
            ids(rows.iter().map(|it| it.replay_id)),
            ids(rows.iter().map(|it| it.key_replay_id)),
            texts(episodes().map(|it| it.suite.name.as_str())),
            texts(episodes().map(|it| it.task.task.domain.as_str())),
            texts(episodes().map(|it| it.task.task.task_id.as_str())),
            texts(episodes().map(|it| it.error)),
            texts(rows.iter().map(|it| it.unmet)),
            Arc::new(actions.finish()),
            Arc::new(key_actions.finish()),
            numbers::<TimestampMicrosecondType>(clocks),
            texts(episodes().map(|it| it.suite.mail_domain.as_deref())),
            texts(final_answers.into_iter()),
        ])
    }
}

impl Columns for EpisodeReplay {
    const TABLE: &'static str = "episode_replays";

    fn columns(rows: &[Self]) -> Result<Vec<ArrayRef>> {
        Ok(vec![ids(rows.iter().map(|it| it.episode_id)), ids(rows.iter().map(|it| it.replay_id))])
    }
}

impl Columns for TaskReplays {
    const TABLE: &'static str = "task_replays";

    fn columns(rows: &[Self]) -> Result<Vec<ArrayRef>> {
        Ok(vec![
            ids(rows.iter().map(|it| it.task_key)),
            ids(rows.iter().map(|it| it.key_replay_id)),
            numbers::<Int64Type>(rows.iter().map(|it| it.reversed_replay_id)),
            numbers::<Int64Type>(rows.iter().map(|it| it.tempting_replay_id)),
        ])
    }
}

impl Columns for CallRow<'_> {
    const TABLE: &'static str = "unusual_calls";

    fn columns(rows: &[Self]) -> Result<Vec<ArrayRef>> {
        let calls = || rows.iter().map(|it| it.call);
        let arguments = calls().map(|call| {
            let pairs = call.action.as_ref()?.arguments.iter();
            Some(pairs.map(|(name, value)| (name.as_str(), Some(value.as_str()))))
        });
        let messages: Vec<_> =
            calls().map(|it| it.failure.as_ref().map(Failure::to_string)).collect();
        Ok(vec![
            ids(rows.iter().map(|it| it.owner_id)),
            numbers::<Int32Type>(calls().map(|it| it.position)),
            texts(calls().map(|it| it.action.as_ref().map(|action| action.tool.as_str()))),
            text_maps(arguments)?,
            texts(calls().map(|it| it.failure.as_ref().map_or("ok", Failure::outcome))),
            texts(messages.iter().map(Option::as_deref)),
        ])
    }
}

impl Columns for VerdictRow {
    const TABLE: &'static str = "scores";

    fn columns(rows: &[Self]) -> Result<Vec<ArrayRef>> {
        let causes = rows.iter().map(|_| None::<&str>);
        let rewards = rows.iter().map(|_| None::<f64>);
        let are_verdicts = rows.iter().map(|_| true);
        Ok(vec![
            ids(rows.iter().map(|it| it.episode_id)),
            texts(rows.iter().map(|it| it.rules)),
            numbers::<Float64Type>(rows.iter().map(|it| f64::from(it.judgement.correct))),
            booleans(rows.iter().map(|it| it.judgement.unwanted_side_effects)),
            texts(causes),
            numbers::<Float64Type>(rewards),
            booleans(are_verdicts),
        ])
    }
}

fn booleans(cells: impl Iterator<Item = bool>) -> ArrayRef {
    Arc::new(BooleanArray::from(cells.collect::<Vec<_>>()))
}

fn unix_microseconds(time: DateTime) -> i64 {
    time.duration_since(date(1970, 1, 1).at(0, 0, 0, 0)).as_micros() as i64
}
