//! Tells which of an agent's writes are those of the answer key. A check must not excuse these, or they would be missed.

use super::compared::ignored_cells;
use super::replay::Call;
use super::trace::Effect;
use crate::action::Action;

/// A row that a write removed or added: its table, its sign, its place before the episode, and its compared cells.
type Deed<'a> = (&'a str, i8, Option<usize>, Vec<(&'a str, Option<String>)>);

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

impl<'a> Traced<'a> {
    fn deeds(self, at: usize, ignored: &[String]) -> Vec<Deed<'a>> {
        let arguments = self.calls[at].action.iter().flat_map(|it| &it.arguments);
        let given: Vec<&String> = arguments.map(|(_, value)| value).collect();
        let mut deeds = Vec::new();
        for row in self.effects[at].touched.iter().flat_map(|(_, forms)| forms) {
            let left_out = ignored_cells(row, ignored);
            let mut cells = Vec::new();
            for (place, (column, cell)) in row.cells.iter().enumerate() {
                // An id that the tool gave tells only how many rows came before.
                let is_tools_id =
                    place == 0 && !cell.as_ref().is_some_and(|id| given.contains(&id));
                if !is_tools_id && !left_out.contains(&place) {
                    cells.push((column.as_ref(), cell.as_deref().map(str::to_lowercase)));
                }
            }
            deeds.push((row.table_name(), row.sign, row.origin, cells));
        }
        deeds
    }
}

/// The action in a form that ignores the order of its arguments and their letter case.
fn normalized(action: &Action) -> (String, Vec<(String, String)>) {
    let mut arguments: Vec<_> =
        action.arguments.iter().map(|(name, value)| (name.clone(), value.to_lowercase())).collect();
    arguments.sort();
    (action.tool.clone(), arguments)
}
