//! Tells which of an episode's writes changed which row.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use workbench_core::error::Result;

use super::replay::{Call, failure_of};
use crate::sandbox::{RowChange, Session};

/// Tells a changed row from every other of the episode.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum RowName {
    /// A table, and the row's place in it before the episode.
    Old(String, usize),
    /// A table, the row's id, and the number of the action that made it. A deleted row's id is given out again.
    New(String, Option<String>, usize),
}

impl RowName {
    pub fn table(&self) -> &str {
        let (RowName::Old(table, _) | RowName::New(table, ..)) = self;
        table
    }
}

/// What has become of each changed row: its old form, its new one, or both.
pub(super) type Changes = IndexMap<RowName, Vec<RowChange>>;

/// What one write did.
#[derive(Default)]
pub(super) struct Effect {
    pub has_failed: bool,
    /// Each row that it touched, and what had then become of that row.
    pub touched: Vec<(RowName, Vec<RowChange>)>,
    pub sent_mail: Vec<RowChange>,
}

/// Makes the writes in a fresh session. Returns what they changed in all, and what each of them did.
pub(super) fn trace(
    session: &mut Session<'_>,
    writes: &[Call<'_>],
) -> Result<(Changes, Vec<Effect>)> {
    let mut changes = Changes::new();
    let mut effects = Vec::new();
    let mut num_sent = 0;
    for (number, write) in writes.iter().enumerate() {
        if failure_of(session, &write.action)?.is_some() {
            effects.push(Effect { has_failed: true, ..Effect::default() });
            continue;
        }
        let after = named(session.row_changes(), &changes, number);
        let names: IndexSet<&RowName> = changes.keys().chain(after.keys()).collect();
        let mut effect = Effect::default();
        for name in names.into_iter().filter(|name| changes.get(*name) != after.get(*name)) {
            effect.touched.push((name.clone(), after.get(name).cloned().unwrap_or_default()));
        }
        effect.sent_mail = session.sent_mail().split_off(num_sent);
        num_sent += effect.sent_mail.len();
        effects.push(effect);
        changes = after;
    }
    Ok((changes, effects))
}

/// Names each changed row. A new row keeps the name that it had `before` this action, if it was there.
fn named(rows: Vec<RowChange>, before: &Changes, action_number: usize) -> Changes {
    let mut makers = HashMap::new();
    for name in before.keys() {
        if let RowName::New(table, id, maker) = name {
            makers.insert((table.as_str(), id), *maker);
        }
    }
    let mut changes = Changes::new();
    for row in rows {
        let table = row.table_name().to_owned();
        let name = match row.origin {
            Some(place) => RowName::Old(table, place),
            None => {
                let id = row.cells.first().and_then(|it| it.1.clone());
                let maker = makers.get(&(table.as_str(), &id)).copied().unwrap_or(action_number);
                RowName::New(table, id, maker)
            }
        };
        changes.entry(name).or_default().push(row);
    }
    changes
}
