//! The 69 templates, one file for each domain. `docs/concepts/suites.md` shows how to add one.

mod analytics;
mod calendar;
mod customers;
mod email;
mod multi_domain;
mod projects;

use super::draft::Draft;
use super::solver::Solver;
use crate::action::Action;

/// Each domain's templates, in the order of its task file.
pub const DOMAINS: [(&str, &[&[Template]]); 6] = [
    (ANALYTICS, &[analytics::TEMPLATES]),
    (CALENDAR, &[calendar::TEMPLATES]),
    (CRM, &[customers::TEMPLATES]),
    (EMAIL, &[email::TEMPLATES]),
    ("multi_domain", multi_domain::TEMPLATES),
    (PROJECTS, &[projects::TEMPLATES]),
];

pub const ANALYTICS: &str = "analytics";
pub const CALENDAR: &str = "calendar";
pub const CRM: &str = "customer_relationship_manager";
pub const EMAIL: &str = "email";
pub const PROJECTS: &str = "project_management";

/// A kind of task.
pub struct Template {
    /// Seeds its dice.
    pub name: &'static str,
    /// The directory goes without saying.
    pub toolkits: &'static [&'static str],
    /// An order, a question and one with a reason, with a `{placeholder}` for each parameter.
    pub phrasings: [&'static str; 3],
    /// How many of its tasks have each kind of answer.
    pub plan: &'static [(Answer, usize)],
    /// Draws the parameters, and works out the answer key from the tables.
    pub draw: fn(&mut Draft<'_>) -> Option<Vec<Action>>,
    /// Does the task again, from the request's words and through the tools.
    pub solve: fn(&mut Solver<'_>) -> Option<()>,
}

/// A kind of answer key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Nothing,
    One,
    Several,
    OneOrMore,
    /// The request's condition holds.
    Then,
    Otherwise,
}

const ALWAYS: &[(Answer, usize)] = &[(Answer::OneOrMore, 10)];

impl Answer {
    pub fn fits(self, key: &[Action], branch: Option<bool>) -> bool {
        match self {
            Answer::Nothing => key.is_empty(),
            Answer::One => key.len() == 1,
            Answer::Several => key.len() > 1,
            Answer::OneOrMore => !key.is_empty(),
            Answer::Then => branch == Some(true),
            Answer::Otherwise => branch == Some(false),
        }
    }
}
