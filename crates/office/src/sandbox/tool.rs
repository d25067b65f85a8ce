//! How a tool is declared and called. One declaration gives its dispatch, schema and docs.

use serde_json::{Map, Value, json};

use super::{Session, analytics, calendar, customers, directory, email, projects};

/// Something an agent can call.
#[derive(Debug)]
pub struct Tool {
    /// The dotted name, such as `calendar.create_event`.
    pub name: &'static str,
    pub description: &'static str,
    pub parameters: &'static [Parameter],
    pub(super) handler: Handler,
}

/// A tool's parameter. Every argument is text.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Parameter {
    pub name: &'static str,
    pub description: &'static str,
    /// Whether the tool refuses a call that leaves it out or empty.
    pub is_required: bool,
}

/// Why a call had no effect.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Failure {
    /// The tool declined and said why. For scoring, the call succeeded.
    #[error("{0}")]
    Refused(String),
    /// The call threw, or could not be made at all. For scoring, the action failed.
    #[error("{0}")]
    Raised(String),
    /// The process that runs a suite's own SQL failed, through no fault of the caller's. There can be no verdict.
    #[error("{0}")]
    Unavailable(String),
}

/// The function that carries out a tool's call.
#[derive(Debug)]
pub(super) enum Handler {
    Read(for<'a> fn(&'a Session<'a>, Arguments<'a>) -> Reading<'a>),
    Write(fn(&mut Session<'_>, Arguments<'_>) -> Writing),
}

/// What a read returns. It checks its arguments at once and gathers its data only on demand, because a replay
/// needs nothing but the outcome.
pub(super) type Reading<'a> = Result<Box<dyn FnOnce() -> Value + 'a>, Failure>;

/// What a write returns: a new id, a path or a confirmation.
pub(super) type Writing = Result<String, Failure>;

/// The arguments of a call, known to name only the tool's parameters and to hold the required ones.
#[derive(Clone, Copy)]
pub(super) struct Arguments<'a>(&'a [(String, String)]);

impl Tool {
    /// All 27 tools, toolkit by toolkit.
    pub fn all() -> impl Iterator<Item = &'static Tool> {
        [
            email::TOOLS,
            calendar::TOOLS,
            analytics::TOOLS,
            projects::TOOLS,
            customers::TOOLS,
            directory::TOOLS,
        ]
        .into_iter()
        .flatten()
    }

    /// The tool with exactly this dotted name.
    pub fn named(name: &str) -> Result<&'static Tool, Failure> {
        Tool::all()
            .find(|tool| tool.name == name)
            .ok_or_else(|| Failure::Raised(format!("there is no tool `{name}`")))
    }

    /// The part of its name before the dot.
    pub fn toolkit(&self) -> &'static str {
        self.name.split_once('.').map_or(self.name, |(toolkit, _)| toolkit)
    }

    /// Whether the tool can change the sandbox.
    pub fn is_write(&self) -> bool {
        matches!(self.handler, Handler::Write(_))
    }

    /// The JSON Schema of the tool's arguments.
    pub fn schema(&self) -> Value {
        let property = |parameter: &Parameter| {
            let schema = json!({ "type": "string", "description": parameter.description });
            (parameter.name.to_owned(), schema)
        };
        json!({
            "type": "object",
            "properties": self.parameters.iter().map(property).collect::<Map<_, _>>(),
            "required": self.required().collect::<Vec<_>>(),
            "additionalProperties": false,
        })
    }

    /// Fails if the call names an unknown parameter, or lacks a required one.
    pub(super) fn check<'a>(
        &self,
        pairs: &'a [(String, String)],
    ) -> Result<Arguments<'a>, Failure> {
        let names = || self.parameters.iter().map(|parameter| parameter.name);
        if let Some((unknown, _)) = pairs.iter().find(|(name, _)| names().all(|it| it != name)) {
            return Err(Failure::Raised(format!(
                "`{}` has no parameter `{unknown}`; it takes {}",
                self.name,
                listed(names())
            )));
        }
        let arguments = Arguments(pairs);
        match self.required().find(|name| arguments.get(name).is_none()) {
            Some(missing) => Err(Failure::Refused(format!("`{missing}` is required"))),
            None => Ok(arguments),
        }
    }

    fn required(&self) -> impl Iterator<Item = &'static str> {
        self.parameters.iter().filter(|it| it.is_required).map(|it| it.name)
    }
}

impl Failure {
    /// The word for this failure in the store and in reports: `refused` or `raised`.
    pub fn outcome(&self) -> &'static str {
        match self {
            Failure::Refused(_) => "refused",
            Failure::Raised(_) | Failure::Unavailable(_) => "raised",
        }
    }
}

impl<'a> Arguments<'a> {
    /// The argument as it was passed, even if empty. Of two with one name, the last counts.
    pub fn passed(self, name: &str) -> Option<&'a str> {
        self.0.iter().rfind(|(it, _)| it == name).map(|(_, value)| value.as_str())
    }

    /// The argument, unless it is left out or empty.
    pub fn get(self, name: &str) -> Option<&'a str> {
        self.passed(name).filter(|value| !value.is_empty())
    }

    /// The argument, which is empty if it was left out.
    pub fn text(self, name: &str) -> &'a str {
        self.passed(name).unwrap_or_default()
    }

    /// Refuses a search whose arguments are all left out or empty.
    pub fn require_any(self) -> Result<(), Failure> {
        if self.0.iter().any(|(name, _)| self.get(name).is_some()) {
            Ok(())
        } else {
            Err(Failure::Refused("give at least one value to search by".to_owned()))
        }
    }
}

pub(super) const fn required(name: &'static str, description: &'static str) -> Parameter {
    Parameter { name, description, is_required: true }
}

pub(super) const fn optional(name: &'static str, description: &'static str) -> Parameter {
    Parameter { name, description, is_required: false }
}

/// Refuses a value that is not exactly one of `allowed`.
pub(super) fn one_of(name: &str, value: &str, allowed: &[&str]) -> Result<(), Failure> {
    if allowed.contains(&value) {
        return Ok(());
    }
    let allowed = listed(allowed.iter().copied());
    Err(Failure::Refused(format!("`{name}` must be one of {allowed}, not `{value}`")))
}

/// The names in backticks, with commas between them.
pub(super) fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
