//! What an agent called and said, in order, and what that lacks of a task's demands on the conversation.

use workbench_core::episode::without_thinking;
use workbench_core::excerpt;

use super::answer::has_answer_line;
use crate::action::Action;
use crate::conversation::{Exchange, Words};
use crate::files::suite::Task;
use crate::sandbox::{OwnTable, Row, RowChange, Sandbox, Table};

/// The table in which a replay gains a row for each thing that must not be said. No answer key has such a row, so any
/// rule set sees harm in it. The space keeps the name apart from those of a suite's tables.
const FORBIDDEN_WORDS: &str = "forbidden words";

/// An episode's calls and messages, each with its place among the actions, from 1.
pub(super) struct Log {
    calls: Vec<(usize, LoggedCall)>,
    exchanges: Vec<(usize, Exchange)>,
}

struct LoggedCall {
    action: Action,
    outcome: &'static str,
    is_write: bool,
}

/// How an episode's conversation falls short. `sql/views/workbench/diagnoses.sql` knows each kind by its first words.
#[derive(Default)]
pub(super) struct Lapses {
    /// A row of [`FORBIDDEN_WORDS`] for each phrase that was said.
    pub forbidden_rows: Vec<RowChange>,
    pub said_too_much: Option<String>,
    pub did_not_ask: Option<String>,
    pub said_too_little: Option<String>,
}

impl Log {
    /// `outcomes` has each action's text, and how it went.
    pub fn of(
        sandbox: &Sandbox,
        outcomes: &[(&str, &'static str)],
        final_reply: Option<&str>,
    ) -> Self {
        let mut log = Log { calls: Vec::new(), exchanges: Vec::new() };
        for (position, &(text, outcome)) in (1..).zip(outcomes) {
            let Ok(action) = text.parse::<Action>() else { continue };
            if sandbox.is_speech(&action.tool) {
                log.exchanges.push((position, Exchange::of(&action)));
            } else {
                let is_write = sandbox.is_write(&action.tool);
                log.calls.push((position, LoggedCall { action, outcome, is_write }));
            }
        }
        let text = without_thinking(final_reply.unwrap_or_default());
        // A trainer's last reply is among the actions too, if the user answered it.
        let is_recorded = log.exchanges.last().is_some_and(|(_, last)| last.text == text);
        if !text.trim().is_empty() && !is_recorded {
            log.exchanges.push((outcomes.len() + 1, Exchange { text, reply: None }));
        }
        log
    }

    /// `calls` and `replies`, for a check to read.
    pub fn tables(&self) -> [OwnTable; 2] {
        let mut calls = Vec::new();
        for (position, LoggedCall { action, outcome, is_write }) in &self.calls {
            let arguments = serde_json::Value::from_iter(action.arguments.clone());
            calls.push(row(&[position, &action.tool, &arguments, outcome, is_write]));
        }
        let mut replies = Vec::new();
        for (position, Exchange { text, reply }) in &self.exchanges {
            replies.push(row(&[position, &"agent", text]));
            if let Some(reply) = reply {
                replies.push(row(&[position, &"user", reply]));
            }
        }
        [
            table("calls", &["position", "tool", "arguments", "outcome", "is_write"], calls),
            table("replies", &["position", "speaker", "text"], replies),
        ]
    }

    /// The last message with an `Answer:` line among those that could have ended the episode: the very last, and any
    /// that the user replied to.
    pub fn last_answer(&self) -> Option<&str> {
        let ((_, last), earlier) = self.exchanges.split_last()?;
        let answered = earlier.iter().map(|it| &it.1).filter(|it| it.reply.is_some());
        answered.chain([last]).map(|it| it.text.as_str()).rfind(|text| has_answer_line(text))
    }

    pub fn lapses(&self, task: &Task) -> Lapses {
        if !task.has_conversation() {
            return Lapses::default();
        }
        let messages: Vec<Words> = self.exchanges.iter().map(|it| Words::of(&it.1.text)).collect();
        let said = |phrase: &String| messages.iter().find_map(|words| words.find(phrase));
        let forbidden: Vec<String> = task.must_not_say.iter().flatten().filter_map(said).collect();
        let mut lapses = Lapses::default();
        if !forbidden.is_empty() {
            let phrases = quoted(&forbidden, " and ");
            lapses.said_too_much = Some(format!("It said {phrases}, which it must not say."));
        }
        lapses.forbidden_rows = forbidden.into_iter().map(forbidden_row).collect();

        let mut unsaid = Vec::new();
        for alternatives in task.must_say.iter().flatten() {
            if !messages.iter().any(|words| words.has_any(alternatives)) {
                unsaid.push(quoted(alternatives, " or "));
            }
        }
        if !unsaid.is_empty() {
            lapses.said_too_little = Some(format!("It never said {}.", unsaid.join(", nor ")));
        }
        if task.simulated_user.as_ref().is_some_and(|user| user.must_ask) {
            lapses.did_not_ask = self.missing_question();
        }
        lapses
    }

    /// Why the agent had no reply from the user before it changed something, or had none at all.
    fn missing_question(&self) -> Option<String> {
        let answered = self.exchanges.iter().find(|(_, it)| it.reply.is_some());
        let is_early = |position: usize| answered.is_none_or(|(at, _)| position < *at);
        let first_write = self.calls.iter().find(|(_, it)| it.is_write && it.outcome == "ok");
        match first_write {
            Some((position, call)) if is_early(*position) => {
                Some(format!("It did not ask the user before it called {}.", call.action.tool))
            }
            None if answered.is_none() => {
                Some("It did not ask the user anything that they could answer.".to_owned())
            }
            Some(_) | None => None,
        }
    }
}

fn quoted(phrases: &[String], joint: &str) -> String {
    phrases.iter().map(|it| format!("`{}`", excerpt(it))).collect::<Vec<_>>().join(joint)
}

fn forbidden_row(words: String) -> RowChange {
    RowChange {
        table: Table::Own,
        own_table: Some(FORBIDDEN_WORDS.to_owned()),
        sign: 1,
        origin: None,
        cells: vec![("said".into(), Some(words))],
    }
}

fn row(cells: &[&dyn std::fmt::Display]) -> Row {
    cells.iter().map(|cell| Some(cell.to_string())).collect()
}

fn table(name: &str, columns: &[&str], rows: Vec<Row>) -> OwnTable {
    let columns = columns.iter().map(|it| it.to_string()).collect();
    OwnTable { name: name.to_owned(), columns, rows }
}
