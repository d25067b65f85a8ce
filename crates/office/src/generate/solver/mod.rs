//! A scripted agent. A template's `solve` works on it with these helpers.
//!
//! It sees only the words of the request's parameters and what the capped tools return, so it
//! derives each answer a second time. `None` means that it gives up.

mod metrics;
mod searches;

use std::ops::RangeInclusive;

pub use searches::Row;
use serde_json::Value;

use super::clock::{self, Day, HALF_HOUR, LENGTHS, Minutes, OPENING, TOMORROW};
use super::draft::Parameters;
use super::reading::Reading;
use super::writes;
use crate::action::Action;
use crate::sandbox::{Sandbox, Session};

pub struct Solver<'a> {
    parameters: &'a Parameters,
    session: Session<'a>,
    flaw: Option<Flaw>,
    pub reading: Reading,
    /// Every call so far, reads included.
    pub actions: Vec<Action>,
}

/// A mistake that a baseline makes on purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    StopsAtFirstPage,
    GuessesAddresses,
    IgnoresConditions,
}

impl<'a> Solver<'a> {
    pub fn new(sandbox: &'a Sandbox, parameters: &'a Parameters, flaw: Option<Flaw>) -> Self {
        Solver {
            parameters,
            session: Session::new(sandbox),
            flaw,
            reading: Reading::default(),
            actions: Vec::new(),
        }
    }

    /// The words of the parameter with this name.
    pub fn text(&self, name: &str) -> Option<&'a str> {
        self.parameters.get(name).map(String::as_str)
    }

    /// A parameter with its first letter in upper case, as the tables spell a status, a product or a board.
    pub fn label(&self, name: &str) -> Option<String> {
        let (first, rest) = self.text(name)?.split_at_checked(1)?;
        Some(first.to_uppercase() + rest)
    }

    /// The number that a parameter starts with.
    pub fn number(&self, name: &str) -> Option<i32> {
        self.text(name)?.split(' ').next()?.parse().ok()
    }

    pub fn past_days(&self) -> Option<RangeInclusive<Day>> {
        Some(self.reading.past_days(self.number("days")?))
    }

    pub fn past_weeks(&self) -> Option<RangeInclusive<Day>> {
        let count = if self.text("weeks")? == "week" { 1 } else { self.number("weeks")? };
        Some(self.reading.past_weeks(count))
    }

    pub fn date(&self, name: &str) -> Option<Day> {
        clock::read_day(self.text(name)?)
    }

    /// The one of these days that the request's `weekday` names.
    pub fn weekday_among(&self, mut days: RangeInclusive<Day>) -> Option<Day> {
        days.find(|day| Some(clock::weekday(*day)) == self.text("weekday"))
    }

    pub fn time(&self) -> Option<Minutes> {
        clock::read_spoken_time(self.text("time")?)
    }

    pub fn length(&self) -> Option<Minutes> {
        LENGTHS
            .into_iter()
            .find(|length| Some(&*clock::spoken_length(*length)) == self.text("length"))
    }

    /// The address of the colleague whom a parameter names.
    pub fn address(&mut self, name: &str) -> Option<String> {
        self.address_of(self.text(name)?)
    }

    pub fn address_of(&mut self, name: &str) -> Option<String> {
        if self.flaw == Some(Flaw::GuessesAddresses) {
            return Some(format!("{}@example.com", name.to_lowercase()));
        }
        let found =
            self.call(Action::new("company_directory.find_email_address", &[("name", name)]))?;
        match found.as_array()?.as_slice() {
            [only] => only.as_str().map(str::to_owned),
            _ => None,
        }
    }

    /// Whether to take the branch for when the request's condition holds. One flaw always takes it.
    pub fn takes_then_branch(&self, condition: bool) -> bool {
        condition || self.flaw == Some(Flaw::IgnoresConditions)
    }

    pub fn only_if(
        &mut self,
        condition: bool,
        then: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        if self.takes_then_branch(condition) { then(self) } else { Some(()) }
    }

    pub fn act(&mut self, action: Action) -> Option<()> {
        self.call(action).map(drop)
    }

    /// Performs one action for each row, given the row's id.
    pub fn act_on(
        &mut self,
        rows: impl IntoIterator<Item = Row>,
        action: impl Fn(&str) -> Action,
    ) -> Option<()> {
        rows.into_iter().try_for_each(|row| self.act(action(row.id())))
    }

    /// Sends the request's `subject` and `body`.
    pub fn send(&mut self, address: &str) -> Option<()> {
        self.act(writes::send(address, self.text("subject")?, self.text("body")?))
    }

    /// Sends the request's `other_body`, under its `other_subject` if it has one.
    pub fn send_other(&mut self, address: &str) -> Option<()> {
        let subject = self.text("other_subject").or(self.text("subject"))?;
        self.act(writes::send(address, subject, self.text("other_body")?))
    }

    pub fn send_unless_meeting(&mut self, days: RangeInclusive<Day>) -> Option<()> {
        let address = self.address("name")?;
        let meetings = self.events(&address, days)?;
        self.only_if(meetings.is_empty(), |agent| agent.send(&address))
    }

    /// Forwards the mail to the colleague whom a parameter names.
    pub fn forward(&mut self, mail: &Row, name: &str) -> Option<()> {
        let address = self.address(name)?;
        self.act(writes::forward(mail.id(), &address))
    }

    pub fn act_on_leads(&mut self, address: &str, action: impl Fn(&str) -> Action) -> Option<()> {
        let leads = self.customers(&[("assigned_to_email", address), ("status", "Lead")])?;
        self.act_on(leads, action)
    }

    /// Books the request's `title` in tomorrow's first free half-hour.
    pub fn book_first_free(&mut self, address: &str) -> Option<()> {
        self.book_first_free_on(TOMORROW, address)
    }

    pub fn book_first_free_on(&mut self, day: Day, address: &str) -> Option<()> {
        let mut start = OPENING;
        for event in self.events_on(day)? {
            if event.start()? >= start + HALF_HOUR {
                break;
            }
            start = start.max(event.end()?);
        }
        self.act(writes::book(self.text("title")?, address, day, start, HALF_HOUR))
    }

    /// Adds the request's `task` to the front-end backlog.
    pub fn add_improvement_task(&mut self, address: &str) -> Option<()> {
        self.act(writes::add_to_backlog(
            self.text("task")?,
            address,
            self.date("deadline")?,
            "Front end",
        ))
    }

    pub fn call(&mut self, action: Action) -> Option<Value> {
        let observation = action.call(&mut self.session).ok();
        self.actions.push(action);
        observation
    }
}
