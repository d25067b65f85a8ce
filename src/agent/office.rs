//! WorkBench as an [`Environment`].
//!
//! A call is written down first and then executed from that text, so a replay cannot differ from it.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::prompts::with_tools;
use super::{Assignment, Environment, Observation, Prompts, ToolSpec, World};
use crate::formats::action::Action;
use crate::formats::python::Literal;
use crate::formats::shortened;
use crate::sandbox::{Sandbox, Session, Tool, native_name};

pub struct Office {
    sandbox: Arc<Sandbox>,
    pub system_prompt: String,
    protocol: Arc<str>,
    pub tools: Vec<Arc<ToolSpec>>,
}

struct Desk {
    sandbox: Arc<Sandbox>,
    system_prompt: String,
    protocol: Arc<str>,
    tools: Vec<Arc<ToolSpec>>,
    actions: Vec<String>,
    /// The calls that changed something, from which the session is rebuilt for each next one.
    writes: Vec<Action>,
}

impl Office {
    pub fn new(sandbox: Sandbox, prompts: &Prompts) -> Self {
        let spec = |tool: &Tool| ToolSpec {
            name: tool.name.to_owned(),
            native_name: native_name(tool.name),
            description: prompts
                .tools
                .get(tool.name)
                .map_or(tool.description, String::as_str)
                .to_owned(),
            schema: tool.schema(),
            is_read_only: !tool.is_write(),
            is_destructive: [".delete_", ".update_"].iter().any(|verb| tool.name.contains(verb)),
        };
        Office {
            system_prompt: prompts.system_at(sandbox.clock()),
            protocol: prompts.protocol.as_str().into(),
            tools: Tool::all().map(spec).map(Arc::new).collect(),
            sandbox: sandbox.into(),
        }
    }
}

/// The registered name of a toolkit that a task lists.
pub fn toolkit_named(label: &str) -> Option<&'static str> {
    let label = if label == "crm" { "customer_relationship_manager" } else { label };
    Tool::all().map(Tool::toolkit).find(|toolkit| *toolkit == label)
}

impl Environment for Office {
    fn start(&self, task: &Assignment) -> Box<dyn World> {
        let tools = task.toolkits.as_ref().map_or(self.tools.clone(), |labels| {
            let toolkits: indexmap::IndexSet<_> = labels
                .iter()
                .filter_map(|it| toolkit_named(it))
                .chain(["company_directory"])
                .collect();
            let of = |toolkit| {
                self.tools.iter().filter(move |tool| tool.name.split('.').next() == Some(toolkit))
            };
            toolkits.into_iter().flat_map(of).cloned().collect()
        });
        let (sandbox, system_prompt) = (self.sandbox.clone(), self.system_prompt.clone());
        Box::new(Desk {
            sandbox,
            system_prompt,
            protocol: self.protocol.clone(),
            tools,
            actions: Vec::new(),
            writes: Vec::new(),
        })
    }
}

impl World for Desk {
    fn system_prompt(&self) -> String {
        self.system_prompt.clone()
    }

    fn tools(&self) -> Vec<Arc<ToolSpec>> {
        self.tools.clone()
    }

    fn text_protocol(&self) -> String {
        with_tools(&self.protocol, &self.tools)
    }

    fn call(&mut self, name: &str, arguments: Result<&Map<String, Value>, &str>) -> Observation {
        let offered = self.tools.iter().find(|tool| tool.native_name == native_name(name));
        let written = Action {
            // Without its dot, a tool that was not offered is unknown on replay too.
            tool: offered.map_or_else(|| identifier(&native_name(name)), |tool| tool.name.clone()),
            arguments: match arguments {
                Ok(given) => {
                    let given = given.iter().filter(|(_, value)| !value.is_null());
                    given
                        .map(|(name, value)| (identifier(name), Literal::from(value).into_text()))
                        .collect()
                }
                Err(text) => vec![("unreadable_arguments".to_owned(), text.to_owned())],
            },
        };
        let text = written.to_string();
        self.actions.push(text.clone());
        let Some(tool) = offered else {
            let spelt = |tool: &Arc<ToolSpec>| {
                if name.contains('.') { tool.name.clone() } else { tool.native_name.clone() }
            };
            let known = self.tools.iter().map(spelt).collect::<Vec<_>>().join(", ");
            return Observation::error(format!(
                "there is no tool `{}`; the tools are {known}",
                shortened(name, 100)
            ));
        };
        if arguments.is_err() {
            return Observation::error("the arguments are not one JSON object");
        }

        let mut session = Session::new(&self.sandbox);
        self.writes.iter().for_each(|write| drop(write.call(&mut session)));
        match text.parse().and_then(|action: Action| Ok((action.call(&mut session)?, action))) {
            Ok((observed, action)) => {
                self.writes.extend((!tool.is_read_only).then_some(action));
                Observation::data(
                    observed.as_str().map_or_else(|| observed.to_string(), str::to_owned),
                )
            }
            Err(failure) => Observation::error(failure),
        }
    }

    fn actions(&self) -> Vec<String> {
        self.actions.clone()
    }

    fn has_changed(&self) -> bool {
        !self.writes.is_empty()
    }
}

/// The name itself if an action can hold it, or else one that no tool or parameter has.
fn identifier(name: &str) -> String {
    let probe = Action::new(name, &[(name, "")]);
    if name.is_ascii() && probe.to_string().parse().as_ref() == Ok(&probe) {
        return name.to_owned();
    }
    format!("invalid_{}", name.replace(|it: char| !it.is_ascii_alphanumeric(), "_"))
}
