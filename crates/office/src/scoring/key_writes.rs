//! Tells which of an agent's writes and rows are those of the answer key. A check must not excuse these, or they would be missed.

use std::collections::{HashMap, HashSet};

use super::compared::ignored_cells;
use super::replay::Call;
use super::trace::{Changes, Effect, RowName};
use crate::action::Action;
use crate::sandbox::{Cell, RowChange};

/// A row that a write removed or added: its table, its sign, its place before the episode, and its compared cells.
type Deed = (String, i8, Option<usize>, Vec<Cell>);

/// Some calls, and what each of them did.
#[derive(Clone, Copy)]
pub(super) struct Traced<'a> {
    pub calls: &'a [Call<'a>],
    pub effects: &'a [Effect],
}

/// For each of the agent's writes, whether it is one of the key's. It is if it has the same arguments. A call of the key
/// that none has is met by the first other write that does the same, outside the `ignored` columns.
pub(super) fn find_key_writes(agent: Traced<'_>, key: Traced<'_>, ignored: &[String]) -> Vec<bool> {
    let texts = |side: Traced<'_>| -> Vec<_> {
        side.calls.iter().map(|call| call.action.as_ref().ok().map(normalized)).collect()
    };
    let (agent_texts, key_texts) = (texts(agent), texts(key));
    let mut are_keys: Vec<bool> =
        agent_texts.iter().map(|it| it.is_some() && key_texts.contains(it)).collect();
    let agent_deeds: Vec<_> = (0..are_keys.len()).map(|at| agent.deeds(at, ignored)).collect();
    for (key_at, key_text) in key_texts.iter().enumerate() {
        let wanted = key.deeds(key_at, ignored);
        if wanted.is_empty() || agent_texts.contains(key_text) {
            continue;
        }
        if let Some(at) =
            (0..are_keys.len()).find(|at| !are_keys[*at] && agent_deeds[*at] == wanted)
        {
            are_keys[at] = true;
        }
    }
    are_keys
}

/// The rows that the agent left as the key does, by whatever calls. Of several that fit, those `of_key_writes` come first.
pub(super) fn find_key_rows<'a>(
    changes: &'a Changes,
    key_changes: &Changes,
    of_key_writes: &HashSet<&RowName>,
    ignored: &[String],
) -> HashSet<&'a RowName> {
    let deeds_of =
        |forms: &[RowChange]| Vec::from_iter(forms.iter().map(|it| deed(it, ignored, &[])));
    let mut num_wanted = HashMap::<_, usize>::new();
    for forms in key_changes.values() {
        *num_wanted.entry(deeds_of(forms)).or_default() += 1;
    }
    let mut rows = Vec::from_iter(changes);
    rows.sort_by_key(|(name, _)| !of_key_writes.contains(name));
    let mut found = HashSet::new();
    for (name, forms) in rows {
        if let Some(count @ 1..) = num_wanted.get_mut(&deeds_of(forms)) {
            *count -= 1;
            found.insert(name);
        }
    }
    found
}

/// An id counts only if it is one of the `given` arguments. One that a tool chose tells only how many rows came before.
fn deed(row: &RowChange, ignored: &[String], given: &[&String]) -> Deed {
    let left_out = ignored_cells(row, ignored);
    let mut cells = Vec::new();
    for (place, (_, cell)) in row.cells.iter().enumerate() {
        let is_tools_id = place == 0 && !cell.as_ref().is_some_and(|id| given.contains(&id));
        if !is_tools_id && !left_out.contains(&place) {
            cells.push(cell.as_deref().map(str::to_lowercase));
        }
    }
    (row.table_name().to_owned(), row.sign, row.origin, cells)
}

impl Traced<'_> {
    fn deeds(self, at: usize, ignored: &[String]) -> Vec<Deed> {
        let arguments = self.calls[at].action.iter().flat_map(|it| &it.arguments);
        let given: Vec<&String> = arguments.map(|(_, value)| value).collect();
        let rows = self.effects[at].touched.iter().flat_map(|(_, forms)| forms);
        rows.map(|row| deed(row, ignored, &given)).collect()
    }
}

/// The action in a form that ignores the order of its arguments and their letter case.
fn normalized(action: &Action) -> (String, Vec<(String, String)>) {
    let mut arguments: Vec<_> =
        action.arguments.iter().map(|(name, value)| (name.clone(), value.to_lowercase())).collect();
    arguments.sort();
    (action.tool.clone(), arguments)
}
