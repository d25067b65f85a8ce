//! Appends replays to the store, with each distinct row's content written once.

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::replay::{Replay, Replayed};
use crate::base::error::{Error, Result};
use crate::office::sandbox::{Cell, RowChange};
use crate::store::Store;

#[derive(Serialize)]
struct Content<'a> {
    row_id: usize,
    table_name: &'a str,
    cells: IndexMap<&'a str, &'a Cell>,
}

#[derive(Serialize)]
struct Change {
    replay_id: i64,
    edition: &'static str,
    sign: i8,
    origin_row: Option<usize>,
    row_id: usize,
    edited_row_id: usize,
}

#[derive(Serialize)]
struct SentMail {
    replay_id: i64,
    row_id: usize,
}

#[derive(Serialize)]
struct Numbered<'a> {
    replay_id: i64,
    #[serde(flatten)]
    replay: &'a Replay,
}

/// Each replay comes with its id. The rows that they change are numbered from `first_id`.
pub fn record<'a>(
    store: &Store,
    first_id: usize,
    replayed: impl Iterator<Item = (i64, &'a Replayed)>,
) -> Result<()> {
    let mut contents = IndexSet::<(&str, &[_]), foldhash::fast::RandomState>::default();
    let mut id_of =
        |row: &'a RowChange| first_id + contents.insert_full((row.table_name(), &row.cells)).0;

    let (mut changes, mut sent_mail, mut replays) = (Vec::new(), Vec::new(), Vec::new());
    for (replay_id, Replayed { changes: own, sent_mail: sent, replays: editions, outage, .. }) in
        replayed
    {
        if let Some(cause) = outage {
            return Err(Error::Setting(format!("nothing was scored, because {cause}")));
        }
        replays.extend(editions.iter().map(|replay| Numbered { replay_id, replay }));
        sent_mail.extend(sent.iter().map(|row| SentMail { replay_id, row_id: id_of(row) }));
        changes.extend(own.iter().map(|change| {
            let row_id = id_of(&change.row);
            Change {
                replay_id,
                edition: change.edition.name(),
                sign: change.row.sign,
                origin_row: change.row.origin,
                row_id,
                edited_row_id: change.edited.as_ref().map_or(row_id, &mut id_of),
            }
        }));
    }
    let rows = (first_id..).zip(contents).map(|(row_id, (table, cells))| Content {
        row_id,
        table_name: table,
        cells: cells.iter().map(|(column, cell)| (column.as_ref(), cell)).collect(),
    });

    store.append("rows", &rows.collect::<Vec<_>>())?;
    store.append("row_changes", &changes)?;
    store.append("sent_mail", &sent_mail)?;
    store.append("replays", &replays)
}
