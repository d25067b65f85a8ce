//! Runs a list of actions on a fresh sandbox and notes what happened. It judges nothing.

use workbench_core::error::{Error, Result};

use super::answer::missed_answer;
use super::check::{apply_check, check_error};
use super::compared::{ignore_columns, unknown_column};
use super::log::Log;
use crate::action::Action;
use crate::files::suite::Task;
use crate::sandbox::{Cell, Edition, Failure, RowChange, Sandbox, Session, Table, Tool};

/// A list of actions that has been run with the tools of 2026. It tells enough to know whether its replay would be new.
pub(super) struct Execution<'a> {
    session: Session<'a>,
    /// The actions that are not reads.
    pub writes: Vec<Call<'a>>,
    /// Every action, and how it went.
    outcomes: Vec<(&'a str, &'static str)>,
    /// The actions that added a chart, in order.
    chart_actions: Vec<&'a str>,
    pub num_failed_reads: usize,
    num_failed_writes: usize,
    pub unusual_calls: Vec<UnusualCall>,
}

/// An action's text, and what the rules of 2026 read in it.
pub(super) struct Call<'a> {
    pub text: &'a str,
    pub action: Result<Action, Failure>,
    /// Whether it has the usual form, which both editions and the store's views read alike.
    is_plain: bool,
}

/// An action that the store's views could not describe from its text: it failed, or it is not plain.
pub(super) struct UnusualCall {
    /// Its place among the actions, from 1.
    pub position: i32,
    pub action: Option<Action>,
    pub failure: Option<Failure>,
}

/// What a list of actions did to a fresh sandbox. A field is for the tools of 2026 unless its name says 2024.
pub(super) struct Replay {
    pub changes: Vec<Change>,
    pub sent_mail: Vec<RowChange>,
    pub num_failed_actions: usize,
    pub marks: Vec<String>,
    pub added_columns: Vec<String>,
    /// What the task asks for besides the key's rows, and the episode did not do, in sentences.
    pub unmet: Option<String>,
    pub num_failed_actions_2024: usize,
    pub added_columns_2024: Vec<String>,
    pub row_order_2024: Vec<String>,
}

/// A row that was added or removed, with the tools of one edition or of both.
pub(super) struct Change {
    /// The row as it is compared with the key's.
    pub row: RowChange,
    /// The row as the tool wrote it, if that differs.
    pub written: Option<RowChange>,
    /// A chart as upstream's edit of its end date leaves it, if that changes it.
    pub edited: Option<RowChange>,
    pub is_in_2026: bool,
    pub is_in_2024: bool,
}

impl Change {
    /// A change that is the same with the tools of both editions.
    pub fn of(row: RowChange) -> Self {
        Change { row, written: None, edited: None, is_in_2026: true, is_in_2024: true }
    }

    /// Has the row compared as if it had this value in the column.
    pub fn compare_as(&mut self, column: &str, value: Cell) {
        if let Some(at) = self.row.cells.iter().position(|it| it.0 == column && it.1 != value) {
            self.written.get_or_insert_with(|| self.row.clone());
            self.row.cells[at].1 = value;
        }
    }
}

impl<'a> Execution<'a> {
    pub fn of(sandbox: &'a Sandbox, actions: &[&'a str]) -> Result<Self> {
        let mut execution = Execution {
            session: Session::new(sandbox),
            writes: Vec::new(),
            outcomes: Vec::with_capacity(actions.len()),
            chart_actions: Vec::new(),
            num_failed_reads: 0,
            num_failed_writes: 0,
            unusual_calls: Vec::new(),
        };
        for (position, text) in (1..).zip(actions.iter().copied()) {
            execution.run(position, Call::parse(text, sandbox))?;
        }
        Ok(execution)
    }

    fn run(&mut self, position: i32, call: Call<'a>) -> Result<()> {
        let failure = failure_of(&mut self.session, &call.action)?;
        let has_raised = matches!(failure, Some(Failure::Raised(_)));
        self.outcomes.push((call.text, failure.as_ref().map_or("ok", Failure::outcome)));
        let is_chart = call.action.as_ref().is_ok_and(|it| it.tool == "analytics.create_plot");
        if is_chart && failure.is_none() {
            self.chart_actions.push(call.text);
        }
        if failure.is_some() || !call.is_plain {
            let action = call.action.as_ref().ok().cloned();
            self.unusual_calls.push(UnusualCall { position, action, failure });
        }
        if is_read(call.text) {
            self.num_failed_reads += usize::from(has_raised);
        } else {
            self.num_failed_writes += usize::from(has_raised);
            self.writes.push(call);
        }
        Ok(())
    }

    /// Gathers what the actions did. With a task, all that it asks for besides the key's rows is tested too.
    pub fn into_replay(self, task: Option<&Task>, reply: Option<&str>) -> Result<Replay> {
        let mut replay = self.replay()?;
        let Some(task) = task.filter(|it| it.has_requirement()) else { return Ok(replay) };
        let sandbox = self.session.sandbox();
        let log = Log::of(sandbox, &self.outcomes, reply);
        let mut failed_check = None;
        if let Some(query) = &task.check_sql {
            let checked = apply_check(&self.session, task, query, &self.writes, &log)?;
            failed_check = checked.unmet;
            if let Some(remainder) = checked.remainder {
                let alone = Execution::of(sandbox, &remainder.writes)?.replay()?;
                replay = Replay {
                    num_failed_actions: replay.num_failed_actions,
                    num_failed_actions_2024: replay.num_failed_actions_2024,
                    ..remainder.into_replay(alone)
                };
            }
        }
        if let Some(names) = &task.ignore_columns {
            // The key's changes matter only to an edit of an old row, and running it again is costly.
            let mut key_changes = Vec::new();
            if replay.changes.iter().any(|it| it.row.sign > 0 && it.row.origin.is_some()) {
                let key: Vec<_> =
                    task.ground_truth_actions.iter().flatten().map(String::as_str).collect();
                key_changes = Execution::of(sandbox, &key)?.session.row_changes();
            }
            ignore_columns(&mut replay, names, &key_changes);
        }

        let lapses = log.lapses(task);
        replay.changes.extend(lapses.forbidden_rows.into_iter().map(Change::of));
        let answer = log.last_answer().or(reply);
        let missed =
            failed_check.or_else(|| missed_answer(answer, task.expected_answers.as_deref()));
        // The gravest comes first, and names the kind of failure.
        let reasons = [lapses.said_too_much, lapses.did_not_ask, missed, lapses.said_too_little];
        let reasons: Vec<String> = reasons.into_iter().flatten().collect();
        replay.unmet = (!reasons.is_empty()).then(|| reasons.join(" "));
        Ok(replay)
    }

    fn replay(&self) -> Result<Replay> {
        let sandbox = self.session.sandbox();
        // Charts are only ever added, so their rows are in the order of their calls.
        let mut chart_actions = self.chart_actions.iter();
        let mut changes = Vec::new();
        for row in self.session.row_changes() {
            let chart_action = if row.table == Table::Plots { chart_actions.next() } else { None };
            let edited = chart_action.and_then(|text| edited_chart(sandbox, text));
            changes.push(Change { edited, ..Change::of(row) });
        }
        let sent_mail = self.session.sent_mail();

        // The editions differ only in how they read an action that is not plain, and in how they file a sent mail.
        let is_read_alike = |call: &Call<'_>| call.is_plain || call.in_2024(sandbox) == call.action;
        let separate_session;
        let mut session_2024 = &self.session;
        let mut num_failed_actions_2024 = self.num_failed_writes;
        if !sent_mail.is_empty() || !self.writes.iter().all(is_read_alike) {
            (separate_session, num_failed_actions_2024) = self.run_as_in_2024()?;
            session_2024 = &separate_session;
            merge_2024(&mut changes, session_2024.row_changes());
        }
        Ok(Replay {
            changes,
            sent_mail,
            num_failed_actions: self.num_failed_reads + self.num_failed_writes,
            marks: self.session.marks(),
            added_columns: self.session.added_columns().to_vec(),
            unmet: None,
            num_failed_actions_2024,
            added_columns_2024: session_2024.added_columns().to_vec(),
            row_order_2024: session_2024.row_order(),
        })
    }

    /// The state that the writes leave with the tools of 2024, and how many of them raise.
    fn run_as_in_2024(&self) -> Result<(Session<'a>, usize)> {
        let sandbox = self.session.sandbox();
        let mut session = Session::with_edition(sandbox, Edition::Of2024);
        let mut num_failed = 0;
        for call in &self.writes {
            if let Some(Failure::Raised(_)) = failure_of(&mut session, &call.in_2024(sandbox))? {
                num_failed += 1;
            }
        }
        Ok((session, num_failed))
    }
}

impl<'a> Call<'a> {
    pub fn parse(text: &'a str, sandbox: &Sandbox) -> Self {
        match Action::parse_plain(text) {
            Some(action) => Call { text, action: Ok(action), is_plain: true },
            None => Call { text, action: Action::parse_in(text, sandbox), is_plain: false },
        }
    }

    /// What the rules of 2024 read in it. They never knew a suite's own tools, so a call of one is read as in 2026.
    pub fn in_2024(&self, sandbox: &Sandbox) -> Result<Action, Failure> {
        let is_own = self.action.as_ref().is_ok_and(|it| is_suites_own(sandbox, it));
        if self.is_plain || is_own {
            return self.action.clone();
        }
        Action::parse_as_in_2024(self.text)
    }
}

/// Adds the rows of a separate replay as in 2024 to the changes of 2026. One that both have in the same place is kept once.
fn merge_2024(changes: &mut Vec<Change>, rows: Vec<RowChange>) {
    let mut rows = rows.into_iter();
    let mut differing = Vec::new();
    for change in changes.iter_mut() {
        let row = rows.next();
        change.is_in_2024 = row.as_ref() == Some(&change.row);
        if !change.is_in_2024 {
            differing.extend(row);
        }
    }
    for row in differing.into_iter().chain(rows) {
        changes.push(Change { is_in_2026: false, ..Change::of(row) });
    }
}

/// Why nothing can be scored against the task's answer key: it cannot be read, or an action of it raises.
pub fn key_error(sandbox: &Sandbox, task: &Task) -> Option<String> {
    let Some(actions) = &task.ground_truth_actions else { return task.key_error.clone() };
    let cause = key_fault(sandbox, task, actions)?;
    // A store of schema 1 has a task's origin only as the start of its error.
    if let Some(earlier) = &task.key_error
        && earlier.ends_with(&cause)
    {
        return Some(earlier.clone());
    }
    let origin = task.origin.clone().unwrap_or_else(|| format!("task `{}`: ", task.task_id));
    Some(origin + &cause)
}

fn key_fault(sandbox: &Sandbox, task: &Task, actions: &[String]) -> Option<String> {
    let mut session = Session::new(sandbox);
    for (position, text) in (1..).zip(actions) {
        let action = text.parse::<Action>();
        match apply(&mut session, &action) {
            Ok(()) | Err(Failure::Refused(_)) => {}
            Err(failure @ (Failure::Raised(_) | Failure::Unavailable(_))) => {
                return Some(format!("action {position} of the answer key fails: {failure}"));
            }
        }
        if let Ok(Action { tool, .. }) = &action
            && !sandbox.is_speech(tool)
            && !sandbox.offers(tool)
        {
            return Some(format!("the answer key calls `{tool}`, which agents are not offered"));
        }
    }
    if let Some(names) = &task.ignore_columns
        && let Some(name) = unknown_column(sandbox, names)
    {
        return Some(format!("`ignore_columns` has `{name}`, which is no column of the suite"));
    }
    check_error(&session, task)
}

/// Whether the action can change nothing, under either edition. The reads of 2024 searched differently, but could not
/// affect a verdict.
pub fn is_read(text: &str) -> bool {
    let Some((callee, _)) = text.split_once('(') else { return false };
    let Some(name) = callee.strip_suffix(".func") else { return false };
    Tool::all().any(|tool| tool.name == name && !tool.is_write())
}

/// Runs the action, and returns why it had no effect. An outage is an error, since it must never become a verdict.
pub(super) fn failure_of(
    session: &mut Session<'_>,
    action: &Result<Action, Failure>,
) -> Result<Option<Failure>> {
    match apply(session, action) {
        Err(Failure::Unavailable(cause)) => Err(outage(&cause)),
        outcome => Ok(outcome.err()),
    }
}

/// The error for when the process that runs a suite's own SQL has failed.
pub(super) fn outage(cause: &str) -> Error {
    Error::Setting(format!("nothing was scored, because {cause}"))
}

fn apply(session: &mut Session<'_>, action: &Result<Action, Failure>) -> Result<(), Failure> {
    let action = action.as_ref().map_err(Failure::clone)?;
    if is_suites_own(session.sandbox(), action) {
        return action.call(session).map(drop);
    }
    session.apply(Tool::named(&action.tool)?, &action.arguments)
}

/// Whether the action calls a tool that this suite has, and upstream's office does not.
fn is_suites_own(sandbox: &Sandbox, action: &Action) -> bool {
    sandbox.is_speech(&action.tool) || sandbox.own_tool(&action.tool).is_some()
}

/// The row that a chart's action adds once its end date is moved from today to yesterday. Upstream forgives that date
/// by editing the action's text, so only one spelling of it is forgiven.
fn edited_chart(sandbox: &Sandbox, text: &str) -> Option<RowChange> {
    let today = sandbox.clock().date();
    let [late, right] = [today, today.yesterday().ok()?].map(|day| format!("time_max=\"{day}\""));
    if !(text.starts_with("analytics.create_plot") && text.contains(&late)) {
        return None;
    }
    let mut session = Session::new(sandbox);
    apply(&mut session, &text.replace(&late, &right).parse()).ok()?;
    session.row_changes().pop()
}
