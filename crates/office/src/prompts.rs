//! WorkBench's own prompts, and the file that replaces them.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use workbench_core::error::InputError;
use workbench_core::read_text;

use super::sandbox::{AUTONOMY, BRIEFING, Sandbox, Tool, with_clock};

const PROTOCOL: &str = r#"Do what the user asks, carefully and accurately. These are your tools, each with the JSON Schema of its input:

{tools}

Work in turns. In each, think after "Thought:", then write "Action:" and exactly one action as JSON in a fenced block:

```json
{"action": "the tool's name", "action_input": {"a parameter": "its value"}}
```

Stop there. The result comes back after "Observation:", and you go on with your next thought. The action is one of {tool_names}, or "Final Answer". End with "Final Answer" and what you have to tell the user as its input. You may do that at once if no tool is needed."#;

/// What the system prompt gains on a task that has an expected answer. Scoring relies on it, so no file replaces it.
pub(super) const HOW_TO_ANSWER: &str = "End your final reply with a line that starts with \"Answer:\" and then gives only \
    the answer, such as one number, name or date, with no other words. Write a date as YYYY-MM-DD.";

/// The briefing of a suite that is not set in an office.
const CLOCK: &str = "It is now {now}. Work out every date and time from that.";

/// What the system prompt gains in a suite that has a user.
const HOW_TO_TALK: &str = "The user reads all that you write. If you need something from them, ask, and wait for their \
    reply. The tool `user_say` sends them a message too, and returns their reply.";

/// The texts that agents are given. The default is our own wording.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Prompts {
    /// The system prompt, in which `{now}` stands for the suite's weekday, date and time.
    pub system: String,
    /// The instruction to act without asking, which follows the system prompt unless it is empty.
    pub autonomy: String,
    /// How to write calls in the text loop, which follows both. It has `{tools}` and `{tool_names}`.
    pub protocol: String,
    /// Descriptions by the tool's dotted name. A tool that is left out keeps ours.
    pub tools: BTreeMap<String, String>,
    /// The texts of the other benchmarks, by their short names. A text that is left out stays ours.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub benchmarks: BTreeMap<String, BTreeMap<String, String>>,
}

impl Default for Prompts {
    fn default() -> Self {
        let tools =
            Tool::all().map(|tool| (tool.name.to_owned(), tool.description.to_owned())).collect();
        Prompts {
            system: BRIEFING.to_owned(),
            autonomy: AUTONOMY.to_owned(),
            protocol: PROTOCOL.to_owned(),
            benchmarks: BTreeMap::new(),
            tools,
        }
    }
}

impl Prompts {
    /// A `.json` file replaces the keys that it has. Any other file is the whole system prompt.
    pub fn read(path: impl AsRef<Path>) -> Result<Prompts, InputError> {
        let path = path.as_ref();
        let text = read_text(path)?;
        if path.extension().is_none_or(|ending| !ending.eq_ignore_ascii_case("json")) {
            return match text.trim() {
                "" => Err(InputError::new(path, "the file is empty")),
                system => Ok(Prompts {
                    system: system.to_owned(),
                    autonomy: String::new(),
                    ..Prompts::default()
                }),
            };
        }
        let prompts: Prompts =
            serde_json::from_str(&text).map_err(|cause| InputError::new(path, cause))?;
        for name in prompts.tools.keys() {
            Tool::named(name).map_err(|cause| InputError::new(path, cause))?;
        }
        Ok(prompts)
    }

    /// As a file for `--prompts` would have them, with only what differs from ours.
    pub fn changes(&self) -> serde_json::Map<String, serde_json::Value> {
        let ours = serde_json::json!(Prompts::default());
        let mut all = workbench_core::json::object(serde_json::json!(self));
        all.retain(|name, text| ours[name] != *text);
        all
    }

    /// The whole system prompt of a suite with this sandbox.
    pub(crate) fn system_for(&self, sandbox: &Sandbox) -> String {
        let (briefing, autonomy) = self.opening_for(sandbox);
        let opening = format!("{briefing} {autonomy}");
        let mut paragraphs = vec![opening.trim_end()];
        paragraphs.extend(sandbox.own.has_user.then_some(HOW_TO_TALK));
        paragraphs.extend(sandbox.own.policy.as_deref());
        with_clock(&paragraphs.join("\n\n"), sandbox.clock())
    }

    /// `system` and `autonomy`, without those words of ours that do not hold in this sandbox.
    pub(crate) fn opening_for(&self, sandbox: &Sandbox) -> (String, &str) {
        let own = &sandbox.own;
        let briefing = if own.lacks_office && self.system == BRIEFING {
            CLOCK.to_owned()
        } else if own.policy.is_some() && !self.system.contains("{now}") {
            // A policy's deadlines mean nothing without the date.
            format!("{}\n\n{CLOCK}", self.system)
        } else {
            self.system.clone()
        };
        let may_ask = own.lacks_office || own.has_user || own.policy.is_some();
        let autonomy =
            if may_ask && self.autonomy == AUTONOMY { "" } else { self.autonomy.as_str() };
        (briefing, autonomy)
    }
}
