//! An agent's conversation with a task's user.
//!
//! All that is said is recorded among the episode's actions, as calls of one built-in tool that hold the user's reply
//! too. So a replay needs neither the user's script nor the model that played the user.

mod phrase;
mod user;

pub use phrase::{Words, check_phrase};
use serde_json::Value;
pub use user::{ScriptedReply, SimulatedUser, User};
use workbench_core::episode::{SAY_TOOL, ToolSpec};

use crate::action::Action;

/// The tool with which an agent speaks to the user.
pub const SAY: &str = SAY_TOOL;
pub const SAY_TOOLKIT: &str = "user";
pub const SAY_DESCRIPTION: &str =
    "Says something to the user, such as a question, and returns their reply if they have one.";
/// The tool's one parameter.
pub const TEXT: &str = "text";
/// The argument that a recorded call gains if the user answered. An agent cannot pass it.
pub const REPLY: &str = "reply";
const NO_REPLY: &str = "The user has nothing to add.";

/// Something that the agent said, with what the user answered.
pub struct Exchange {
    pub text: String,
    pub reply: Option<String>,
}

impl Exchange {
    /// Reads a call of [`SAY`].
    pub fn of(action: &Action) -> Self {
        let argument = |name: &str| {
            let (_, value) = action.arguments.iter().find(|it| it.0 == name)?;
            Some(value.clone())
        };
        Exchange { text: argument(TEXT).unwrap_or_default(), reply: argument(REPLY) }
    }

    pub fn action(&self) -> Action {
        let mut arguments = vec![(TEXT, self.text.as_str())];
        arguments.extend(self.reply.as_deref().map(|reply| (REPLY, reply)));
        Action::new(SAY, &arguments)
    }

    /// What the tool returns.
    pub fn result(&self) -> &str {
        self.reply.as_deref().unwrap_or(NO_REPLY)
    }
}

/// [`SAY`] as an agent is offered it.
pub fn say_spec() -> ToolSpec {
    let mut spec = ToolSpec::new(SAY, SAY_DESCRIPTION, &[TEXT]);
    spec.schema["additionalProperties"] = Value::Bool(false);
    spec.is_read_only = true;
    spec
}
