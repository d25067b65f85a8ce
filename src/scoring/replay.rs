//! Runs a list of actions on a fresh sandbox and writes down what happened. It judges nothing.

use indexmap::IndexMap;
use serde::Serialize;

use crate::error::Result;
use crate::formats::action::Action;
use crate::sandbox::{Cell, Edition, Failure, RowChange, Sandbox, Session, Table, Tool};
use crate::store::{Batch, Encoder, Store};

/// What some replays add to each of the four tables.
#[derive(Default)]
pub struct ReplayRows {
    calls: Vec<Call>,
    replays: Vec<Replay>,
    row_changes: Vec<Change>,
    sent_mail: Vec<Change>,
}

pub struct Encoders([Encoder; 4]);

#[derive(Serialize)]
struct Call {
    replay_id: i64,
    position: usize,
    tool: Option<String>,
    arguments: Option<IndexMap<String, String>>,
    outcome: &'static str,
    message: Option<String>,
}

#[derive(Serialize)]
struct Replay {
    replay_id: i64,
    edition: &'static str,
    num_failed_actions: usize,
    marks: Vec<String>,
    added_columns: Vec<String>,
    row_order: Option<Vec<String>>,
}

#[derive(Serialize)]
struct Change {
    replay_id: i64,
    edition: &'static str,
    table_name: &'static str,
    sign: i8,
    origin_row: Option<usize>,
    cells: IndexMap<String, Cell>,
    edited_path: Option<String>,
}

/// The first action that raises or cannot be read, counted from 1, and why.
pub fn first_failure(sandbox: &Sandbox, actions: &[String]) -> Option<(usize, Failure)> {
    let mut session = Session::new(sandbox);
    (1..).zip(actions).find_map(|(position, text)| match apply(&mut session, &text.parse()) {
        Err(failure @ Failure::Raised(_)) => Some((position, failure)),
        Ok(()) | Err(Failure::Refused(_)) => None,
    })
}

impl Encoders {
    pub fn new(store: &Store) -> Result<Self> {
        let [calls, replays, row_changes, sent_mail] =
            ["calls", "replays", "row_changes", "sent_mail"].map(|table| store.encoder(table));
        Ok(Encoders([calls?, replays?, row_changes?, sent_mail?]))
    }
}

impl ReplayRows {
    pub fn replay(&mut self, sandbox: &Sandbox, replay_id: i64, actions: &[String]) {
        self.replay_as_in_2026(sandbox, replay_id, actions);
        self.replay_as_in_2024(sandbox, replay_id, actions);
    }

    pub fn encode(&self, Encoders([calls, replays, row_changes, sent_mail]): &Encoders) -> Result<[Batch; 4]> {
        Ok([
            calls.encode(&self.calls)?,
            replays.encode(&self.replays)?,
            row_changes.encode(&self.row_changes)?,
            sent_mail.encode(&self.sent_mail)?,
        ])
    }

    fn replay_as_in_2026(&mut self, sandbox: &Sandbox, replay_id: i64, actions: &[String]) {
        let mut session = Session::new(sandbox);
        let (mut num_failed_actions, mut edited_paths) = (0, Vec::new());
        for (position, text) in (1..).zip(actions) {
            let action = text.parse();
            let failure = apply(&mut session, &action).err();
            let (tool, arguments) = action.ok().map(|it| (it.tool, it.arguments.into_iter().collect())).unzip();
            num_failed_actions += usize::from(matches!(failure, Some(Failure::Raised(_))));
            if failure.is_none() && tool.as_deref() == Some("analytics.create_plot") {
                edited_paths.push(edited_chart_path(sandbox, text));
            }
            let outcome = failure.as_ref().map_or("ok", Failure::outcome);
            let message = failure.map(|it| it.to_string());
            self.calls.push(Call { replay_id, position, tool, arguments, outcome, message });
        }

        // Charts are only ever added, so their rows are in the order of their calls.
        let mut edited_paths = edited_paths.into_iter();
        let change = |it| Change::new(replay_id, Edition::Of2026, it);
        self.row_changes.extend(session.row_changes().into_iter().map(|it| {
            let edited_path = if it.table == Table::Plots { edited_paths.next().flatten() } else { None };
            Change { edited_path, ..change(it) }
        }));
        self.sent_mail.extend(session.sent_mail().into_iter().map(change));
        self.replays.push(Replay::new(replay_id, Edition::Of2026, &session, num_failed_actions));
    }

    fn replay_as_in_2024(&mut self, sandbox: &Sandbox, replay_id: i64, actions: &[String]) {
        let mut session = Session::with_edition(sandbox, Edition::Of2024);
        let is_read = |action: &Action| Tool::named(&action.tool).is_ok_and(|tool| !tool.is_write());
        // That year's reads searched differently, and could not affect a verdict.
        let num_failed_actions = (actions.iter().map(|text| Action::parse_as_in_2024(text)))
            .filter(|action| !action.as_ref().is_ok_and(is_read))
            .filter(|action| matches!(apply(&mut session, action), Err(Failure::Raised(_))))
            .count();
        let changes = session.row_changes().into_iter();
        self.row_changes.extend(changes.map(|it| Change::new(replay_id, Edition::Of2024, it)));
        self.replays.push(Replay::new(replay_id, Edition::Of2024, &session, num_failed_actions));
    }
}

impl Replay {
    fn new(replay_id: i64, edition: Edition, session: &Session<'_>, num_failed_actions: usize) -> Self {
        Replay {
            replay_id,
            edition: edition.name(),
            num_failed_actions,
            marks: session.marks(),
            added_columns: session.added_columns().to_vec(),
            row_order: (edition == Edition::Of2024).then(|| session.row_order()),
        }
    }
}

impl Change {
    fn new(replay_id: i64, edition: Edition, change: RowChange) -> Self {
        Change {
            replay_id,
            edition: edition.name(),
            table_name: change.table.name(),
            sign: change.sign,
            origin_row: change.origin,
            cells: change.cells.into_iter().collect(),
            edited_path: None,
        }
    }
}

fn apply(session: &mut Session<'_>, action: &Result<Action, Failure>) -> Result<(), Failure> {
    let action = action.as_ref().map_err(Failure::clone)?;
    session.apply(Tool::named(&action.tool)?, &action.arguments)
}

/// Upstream forgives a chart that ends today by editing the action's text, so only one spelling is
/// forgiven. This is the path that the edited action gives.
fn edited_chart_path(sandbox: &Sandbox, text: &str) -> Option<String> {
    let today = sandbox.clock().date();
    let [late, right] = [today, today.yesterday().ok()?].map(|day| format!("time_max=\"{day}\""));
    if !(text.starts_with("analytics.create_plot") && text.contains(&late)) {
        return None;
    }
    let edited: Action = text.replace(&late, &right).parse().ok()?;
    let path = edited.call(&mut Session::new(sandbox)).ok()?;
    path.as_str().map(str::to_owned)
}
