//! The 69 templates, one file for each domain. `docs/development.md` shows how to add one.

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
    /// The template's name. It seeds the template's dice, so changing it changes the tasks.
    pub name: &'static str,
    /// The toolkits that its tasks need, other than the company directory, which every task has.
    pub toolkits: &'static [&'static str],
    /// The request as an order, as a question and with a reason. Each has a `{placeholder}` for each parameter.
    pub phrasings: [&'static str; 3],
    /// How many of its tasks have each kind of answer. It must be a plan that most companies can fill.
    pub plan: &'static [(KeyKind, usize)],
    /// Draws the parameters, and works out the answer key from the tables. `None` means "draw again". A window of time
    /// must come from `draft.reading`, so that a task whose answer depends on the reading is dropped.
    pub draw: fn(&mut Draft<'_>) -> Option<Vec<Action>>,
    /// Does the task again, from the request's words and through the tools. It gets only the parameters that the phrasing
    /// shows, so a phrasing that leaves one out fails the tests.
    pub solve: fn(&mut Solver<'_>) -> Option<()>,
}

/// A kind of answer key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    Nothing,
    One,
    Several,
    OneOrMore,
    /// The request's condition holds.
    Then,
    Otherwise,
}

/// The plan of a template whose ten tasks all need an action.
const ALWAYS_ACTS: &[(KeyKind, usize)] = &[(KeyKind::OneOrMore, 10)];

impl KeyKind {
    pub fn fits(self, key: &[Action], branch: Option<bool>) -> bool {
        match self {
            KeyKind::Nothing => key.is_empty(),
            KeyKind::One => key.len() == 1,
            KeyKind::Several => key.len() > 1,
            KeyKind::OneOrMore => !key.is_empty(),
            KeyKind::Then => branch == Some(true),
            KeyKind::Otherwise => branch == Some(false),
        }
    }
}
