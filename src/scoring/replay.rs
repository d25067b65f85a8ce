//! Runs a list of actions on a fresh sandbox and notes what happened. It judges nothing.

use workbench_office::action::Action;
use workbench_office::files::suite::Task;
use workbench_office::sandbox::{Edition, Failure, RowChange, Sandbox, Session, Table, Tool};

/// One list of actions, replayed with both editions of the tools.
#[derive(Default)]
pub struct Replayed {
    pub replays: Vec<Replay>,
    pub changes: Vec<Change>,
    pub sent_mail: Vec<RowChange>,
    pub unmet: Option<String>,
    /// Why the replay could not be made.
    pub outage: Option<Failure>,
}

/// An action's text, and what it is as today's rules read it.
pub type Written<'a> = (&'a str, &'a Result<Action, Failure>);

/// Facts beside a replay's row changes, which those alone would hide: failed actions, changes of type and the order of rows.
#[derive(Clone)]
pub struct Replay {
    pub edition: &'static str,
    pub num_failed_actions: usize,
    pub marks: Vec<String>,
    pub added_columns: Vec<String>,
    pub row_order: Option<Vec<String>>,
    pub unmet: Option<String>,
}

pub struct Change {
    pub edition: Edition,
    pub row: RowChange,
    /// A chart as upstream's edit of its end date leaves it, if that changes it.
    pub edited: Option<RowChange>,
}

/// Why nothing can be scored against the task's answer key: it cannot be read, or an action of it raises.
pub fn key_error(sandbox: &Sandbox, task: &Task) -> Option<String> {
    let Some(actions) = &task.ground_truth_actions else { return task.key_error.clone() };
    let mut session = Session::new(sandbox);
    let failing =
        (1..).zip(actions).find_map(|(position, text)| match apply(&mut session, &text.parse()) {
            Ok(()) | Err(Failure::Refused(_)) => None,
            Err(failure) => Some(format!("action {position} of the answer key fails: {failure}")),
        });
    let cause = failing.or_else(|| super::check::check_error(&session, task))?;
    // A store of schema 1 has a task's origin only as the start of its error.
    let earlier = task.key_error.clone().filter(|it| it.ends_with(&cause));
    earlier.or_else(|| {
        Some(task.origin.clone().unwrap_or_else(|| format!("task `{}`: ", task.task_id)) + &cause)
    })
}

/// Whether it can change nothing, under either edition. The reads of 2024 searched differently, and could not affect a verdict.
pub fn is_read(text: &str) -> bool {
    Tool::all().any(|tool| {
        !tool.is_write()
            && text.strip_prefix(tool.name).is_some_and(|rest| rest.starts_with(".func("))
    })
}

impl Replayed {
    /// `actions` are those that are not reads. The task is needed only if it has a check or an expected answer.
    pub fn new(
        sandbox: &Sandbox,
        task: Option<&Task>,
        reply: Option<&str>,
        actions: &[Written<'_>],
        num_failed_reads: usize,
    ) -> Self {
        let (mut replayed, mut left) = (Replayed::default(), None);
        match task.and_then(|task| {
            Some(super::check::apply_check(sandbox, task, task.check_sql.as_ref()?, actions))
        }) {
            Some(Ok((actions, failure))) => (left, replayed.unmet) = (Some(actions), failure),
            Some(Err(outage)) => replayed.outage = Some(outage),
            None => {}
        }
        let expected = task.and_then(|it| it.expected_answers.as_deref());
        replayed.unmet =
            replayed.unmet.take().or_else(|| super::answer::missed_answer(reply, expected));
        replayed.replay_as_in_2026(sandbox, left.as_deref().unwrap_or(actions), num_failed_reads);
        replayed.replay_as_in_2024(sandbox, left.as_deref().unwrap_or(actions));
        replayed
    }

    fn replay_as_in_2026(
        &mut self,
        sandbox: &Sandbox,
        actions: &[Written<'_>],
        mut num_failed_actions: usize,
    ) {
        let (mut session, mut edited_charts) = (Session::new(sandbox), Vec::new());
        for (text, action) in actions {
            match apply(&mut session, action) {
                Ok(()) if action.as_ref().is_ok_and(|it| it.tool == "analytics.create_plot") => {
                    edited_charts.push(edited_chart(sandbox, text))
                }
                Err(Failure::Raised(_)) => num_failed_actions += 1,
                Err(outage @ Failure::Unavailable(_)) => self.outage = Some(outage),
                Ok(()) | Err(Failure::Refused(_)) => {}
            }
        }
        self.sent_mail = session.sent_mail();
        self.note(Edition::Of2026, &session, num_failed_actions, edited_charts);
    }

    fn replay_as_in_2024(&mut self, sandbox: &Sandbox, actions: &[Written<'_>]) {
        let mut session = Session::with_edition(sandbox, Edition::Of2024);
        let mut num_failed_actions = 0;
        for (text, action) in actions {
            let is_own = action.as_ref().is_ok_and(|it| sandbox.own_tool(&it.tool).is_some());
            match apply(
                &mut session,
                &if is_own { (*action).clone() } else { Action::parse_as_in_2024(text) },
            ) {
                Err(Failure::Raised(_)) => num_failed_actions += 1,
                Err(outage @ Failure::Unavailable(_)) => self.outage = Some(outage),
                Ok(()) | Err(Failure::Refused(_)) => {}
            }
        }
        self.note(Edition::Of2024, &session, num_failed_actions, Vec::new());
    }

    fn note(
        &mut self,
        edition: Edition,
        session: &Session<'_>,
        num_failed_actions: usize,
        edited_charts: Vec<Option<RowChange>>,
    ) {
        // Charts are only ever added, so their rows are in the order of their calls.
        let mut edited_charts = edited_charts.into_iter();
        self.changes.extend(session.row_changes().into_iter().map(|row| {
            let edited =
                if row.table == Table::Plots { edited_charts.next().flatten() } else { None };
            Change { edition, row, edited }
        }));
        self.replays.push(Replay {
            edition: edition.name(),
            num_failed_actions,
            marks: session.marks(),
            added_columns: session.added_columns().to_vec(),
            row_order: (edition == Edition::Of2024).then(|| session.row_order()),
            unmet: self.unmet.clone().filter(|_| edition == Edition::Of2026),
        });
    }
}

pub fn apply(session: &mut Session<'_>, action: &Result<Action, Failure>) -> Result<(), Failure> {
    let action = action.as_ref().map_err(Failure::clone)?;
    match session.sandbox().own_tool(&action.tool) {
        Some(_) => action.call(session).map(drop),
        None => session.apply(Tool::named(&action.tool)?, &action.arguments),
    }
}

/// Upstream forgives a chart that ends today by editing the action's text, so only one spelling is
/// forgiven. This is the row that the edited action adds.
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
