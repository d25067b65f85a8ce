//! One attempt at drawing a task. A template's `draw` works on it with these helpers.
//!
//! A helper that takes a parameter's name also sets that parameter to what it drew. Helpers
//! read the company's tables directly, and never through a capped search. `None` means "draw again".

mod meetings;
mod metrics;
mod records;

use indexmap::IndexMap;
pub use metrics::{BELOW, EITHER_SIDE};

use super::clock::{self, Day};
use super::company::{Company, Person};
use super::dice::Dice;
use super::reading::Reading;
use crate::action::Action;

/// What a request says, by placeholder, in the very words that it uses.
pub type Parameters = IndexMap<String, String>;

/// The text with the parameters in place of its placeholders.
pub fn fill_placeholders(text: &str, parameters: &Parameters) -> String {
    parameters
        .iter()
        .fold(text.to_owned(), |text, (name, said)| text.replace(&format!("{{{name}}}"), said))
}

pub struct Draft<'c> {
    pub company: &'c Company,
    pub dice: Dice,
    /// Dice that roll the same way for many attempts in a row, so that a choice for which tasks are hard to find is
    /// not rare.
    pub steady_dice: Dice,
    pub reading: Reading,
    pub parameters: Parameters,
    /// Whether the task's condition holds, if it has one.
    pub branch: Option<bool>,
}

impl<'c> Draft<'c> {
    pub fn new(company: &'c Company, [dice, steady_dice]: [Dice; 2], reading: Reading) -> Self {
        Draft { company, dice, steady_dice, reading, parameters: Parameters::new(), branch: None }
    }

    /// Sets a parameter of the request, and returns its text.
    pub fn set_parameter(&mut self, name: &'static str, text: impl ToString) -> String {
        self.parameters.insert(name.to_owned(), text.to_string());
        text.to_string()
    }

    /// The text with the parameters so far in place of its placeholders.
    pub fn fill(&self, text: &str) -> String {
        fill_placeholders(text, &self.parameters)
    }

    pub fn draw_parameter(&mut self, name: &'static str, texts: &[&str]) -> String {
        let text = self.dice.one_of(texts);
        self.set_parameter(name, text)
    }

    /// Draws a status, a product or a board. The request writes it in lower case.
    pub fn label(&mut self, name: &'static str, labels: &[&'static str]) -> &'static str {
        let label = self.dice.one_of(labels);
        self.set_parameter(name, label.to_lowercase());
        label
    }

    pub fn number(&mut self, name: &'static str, range: std::ops::RangeInclusive<i32>) -> i32 {
        let number = self.dice.within(range);
        self.set_parameter(name, number);
        number
    }

    /// Draws a number of weeks, as `weeks`, worded to follow "the past".
    pub fn weeks(&mut self, range: std::ops::RangeInclusive<i32>) -> i32 {
        let count = self.dice.within(range);
        self.set_parameter(
            "weeks",
            if count == 1 { "week".to_owned() } else { format!("{count} weeks") },
        );
        count
    }

    pub fn date(&mut self, name: &'static str, day: Day) -> Day {
        self.set_parameter(name, clock::spoken(day));
        day
    }

    pub fn date_in(&mut self, name: &'static str, range: std::ops::RangeInclusive<Day>) -> Day {
        let day = self.dice.within(range);
        self.date(name, day)
    }

    /// Notes which way the task's condition goes, and gives that branch's actions.
    pub fn either(
        &mut self,
        holds: bool,
        then: Vec<Action>,
        otherwise: Vec<Action>,
    ) -> Option<Vec<Action>> {
        self.branch = Some(holds);
        Some(if holds { then } else { otherwise })
    }

    pub fn only_if(&mut self, holds: bool, then: Vec<Action>) -> Option<Vec<Action>> {
        self.either(holds, then, Vec::new())
    }

    pub fn person(
        &mut self,
        name: &'static str,
        among: impl IntoIterator<Item = &'c Person>,
    ) -> Option<&'c Person> {
        let person = self.dice.pick(among)?;
        self.set_parameter(name, person.name);
        Some(person)
    }

    /// Draws any of the staff, as `name`.
    pub fn colleague(&mut self) -> Option<&'c Person> {
        self.person("name", &self.company.staff)
    }

    /// Draws someone on a project board, as `name`.
    pub fn board_member(&mut self) -> Option<&'c Person> {
        self.person("name", self.company.board_staff())
    }

    /// Draws someone in sales, as `owner`.
    pub fn owner(&mut self) -> Option<&'c Person> {
        self.person("owner", self.company.sales_staff())
    }

    /// Draws someone on the front-end board, as `name`.
    pub fn front_end_member(&mut self) -> Option<&'c Person> {
        self.person("name", self.company.team(1))
    }

    /// Draws someone on a project board as `name`, and another on the same one as `teammate`.
    pub fn teammates(&mut self) -> Option<(&'c Person, &'c Person)> {
        let person = self.board_member()?;
        let team = self.company.team(self.company.team_of(person)?);
        Some((person, self.person("teammate", team.iter().filter(|it| *it != person))?))
    }

    /// Draws any colleague but those in `except`.
    pub fn recipient(&mut self, name: &'static str, except: &[&Person]) -> Option<&'c Person> {
        self.person(name, self.company.staff.iter().filter(|it| !except.contains(it)))
    }
}
