//! Turns replays into the store's rows. A recorder writes each distinct row's content once.

use std::collections::HashMap;
use std::iter::StepBy;
use std::ops::RangeFrom;

use arrow::array::ArrayRef;
use arrow::datatypes::{Int8Type, Int32Type};
use foldhash::fast::RandomState;
use sha2::{Digest, Sha256};
use workbench_core::database::batches::{
    Batch, Columns, batches, ids, numbers, text_lists, text_maps, texts,
};
use workbench_core::error::{Error, Result};
use workbench_office::sandbox::RowChange;

use super::replay::{Replay, Replayed};

/// Ids that nothing else will take.
pub type FreeIds = StepBy<RangeFrom<i64>>;

/// What a digest takes between two texts, and for a missing one. No text holds these bytes.
pub const END: [u8; 1] = [0xff];
pub const MISSING: [u8; 1] = [0xfe];

pub struct Recorder {
    free_ids: FreeIds,
    /// By the digest of a row's content.
    row_ids: HashMap<[u8; 32], i64, RandomState>,
    contents: Vec<Content>,
    changes: Vec<Change>,
    sent_mail: Vec<SentMail>,
    replays: Vec<Numbered>,
}

struct Content(i64, RowChange);

struct Change {
    replay_id: i64,
    edition: &'static str,
    sign: i8,
    origin_row: Option<i32>,
    row_id: i64,
    edited_row_id: i64,
}

struct SentMail {
    replay_id: i64,
    row_id: i64,
}

struct Numbered(i64, Replay);

impl Recorder {
    /// The rows that replays change are numbered from `free_ids`.
    pub fn new(free_ids: FreeIds) -> Self {
        Recorder {
            free_ids,
            row_ids: HashMap::default(),
            contents: Vec::new(),
            changes: Vec::new(),
            sent_mail: Vec::new(),
            replays: Vec::new(),
        }
    }

    pub fn record(&mut self, replay_id: i64, replayed: &Replayed) -> Result<()> {
        if let Some(cause) = &replayed.outage {
            return Err(Error::Setting(format!("nothing was scored, because {cause}")));
        }
        self.replays.extend(replayed.replays.iter().map(|it| Numbered(replay_id, it.clone())));
        for row in &replayed.sent_mail {
            let row_id = self.id_of(row);
            self.sent_mail.push(SentMail { replay_id, row_id });
        }
        for change in &replayed.changes {
            let row_id = self.id_of(&change.row);
            let edited_row_id = change.edited.as_ref().map_or(row_id, |it| self.id_of(it));
            self.changes.push(Change {
                replay_id,
                edition: change.edition.name(),
                sign: change.row.sign,
                origin_row: change.row.origin.map(|it| it as i32),
                row_id,
                edited_row_id,
            });
        }
        Ok(())
    }

    /// What has been recorded since the last time.
    pub fn take(&mut self) -> Result<Vec<Batch>> {
        let tables = [
            batches(&std::mem::take(&mut self.contents))?,
            batches(&std::mem::take(&mut self.changes))?,
            batches(&std::mem::take(&mut self.sent_mail))?,
            batches(&std::mem::take(&mut self.replays))?,
        ];
        Ok(tables.into_iter().flatten().collect())
    }

    fn id_of(&mut self, row: &RowChange) -> i64 {
        let mut digest = Sha256::new_with_prefix(row.table_name());
        for (column, cell) in &row.cells {
            let value = cell.as_ref().map_or(&MISSING[..], String::as_bytes);
            [&END, column.as_bytes(), &END, value].iter().for_each(|it| digest.update(it));
        }
        *self.row_ids.entry(digest.finalize().into()).or_insert_with(|| {
            let row_id = self.free_ids.next().unwrap_or_default();
            self.contents.push(Content(row_id, row.clone()));
            row_id
        })
    }
}

impl Columns for Content {
    const TABLE: &'static str = "rows";

    fn columns(rows: &[Self]) -> Result<Vec<ArrayRef>> {
        let cells = rows.iter().map(|Content(_, row)| {
            Some(row.cells.iter().map(|(column, cell)| (column.as_ref(), cell.as_deref())))
        });
        Ok(vec![
            ids(rows.iter().map(|it| it.0)),
            texts(rows.iter().map(|it| it.1.table_name())),
            text_maps(cells)?,
        ])
    }
}

impl Columns for Change {
    const TABLE: &'static str = "row_changes";

    fn columns(rows: &[Self]) -> Result<Vec<ArrayRef>> {
        Ok(vec![
            ids(rows.iter().map(|it| it.replay_id)),
            texts(rows.iter().map(|it| it.edition)),
            numbers::<Int8Type>(rows.iter().map(|it| it.sign)),
            numbers::<Int32Type>(rows.iter().map(|it| it.origin_row)),
            ids(rows.iter().map(|it| it.row_id)),
            ids(rows.iter().map(|it| it.edited_row_id)),
        ])
    }
}

impl Columns for SentMail {
    const TABLE: &'static str = "sent_mail";

    fn columns(rows: &[Self]) -> Result<Vec<ArrayRef>> {
        Ok(vec![ids(rows.iter().map(|it| it.replay_id)), ids(rows.iter().map(|it| it.row_id))])
    }
}

impl Columns for Numbered {
    const TABLE: &'static str = "replays";

    fn columns(rows: &[Self]) -> Result<Vec<ArrayRef>> {
        let replays = || rows.iter().map(|it| &it.1);
        Ok(vec![
            ids(rows.iter().map(|it| it.0)),
            texts(replays().map(|it| it.edition)),
            numbers::<Int32Type>(replays().map(|it| it.num_failed_actions as i32)),
            text_lists(replays().map(|it| &it.marks)),
            text_lists(replays().map(|it| &it.added_columns)),
            text_lists(replays().map(|it| it.row_order.as_ref())),
            texts(replays().map(|it| it.unmet.as_deref())),
        ])
    }
}
