//! What a model did in one of NeMo Gym's rollouts. The training server and `import` read it the same way.

use serde_json::{Map, Value, json};
use workbench_core::episode::{Reply, SAY_TOOL, native_name, text_of, without_thinking};
use workbench_core::{excerpt, records};

use crate::model::responses_as_chat;

/// The field of a line that has the request to the model.
pub const REQUEST: &str = "responses_create_params";
/// The error of a rollout that ends in a call or its output, as one does at Gym's `max_steps`.
pub const OUT_OF_STEPS: &str = "Stopped at the step limit";
/// Each route of the training server that is not a tool's. The last three lead to `/`.
const OWN_ROUTES: [&str; 9] = [
    "seed_session",
    "verify",
    "aggregate_metrics",
    "close_session",
    "health",
    "reverify_mode",
    "",
    ".",
    "..",
];

/// The calls and the last reply of one rollout.
pub struct Rollout {
    /// Each tool's name, with its arguments as text.
    pub calls: Vec<(String, String)>,
    /// For each call, what the model said since the one before.
    pub remarks: Vec<String>,
    /// What followed the last call. `None` if the model was given no turn after it.
    pub last_reply: Option<Reply>,
}

impl Rollout {
    /// Reads a rollout's line. It gives `None` if the line has no list `response.output`.
    pub fn of(line: &Value) -> Option<Self> {
        let response = &line["response"];
        let items = response["output"].as_array()?;
        let in_order = speech_last(items);
        let calls = in_order.iter().filter(|it| it["type"] == "function_call");
        let calls = calls.map(|it| (text_of(&it["name"]), records::cell(it["arguments"].clone())));
        Some(Rollout {
            calls: calls.collect(),
            remarks: remarks(&in_order),
            last_reply: last_reply(response, items),
        })
    }

    /// Why it earns nothing, if it called a route of the server's own.
    pub fn forfeit(&self) -> Option<String> {
        let (name, _) = self.calls.iter().find(|it| could_reach_own_route(&it.0))?;
        Some(format!("It called `{}`, which is a path on the server and no tool", excerpt(name)))
    }
}

/// The user's message in a task's or a rollout's line.
pub fn request_of(line: &Value) -> Option<String> {
    let input = &line[REQUEST]["input"];
    let message =
        || Some(text_of(&input.as_array()?.iter().find(|it| it["role"] == "user")?["content"]));
    input.as_str().map(str::to_owned).or_else(message)
}

/// Takes the paging arguments out of a search. Gym's searches have them, and ours would fail on them.
pub fn drop_paging(tool: &str, arguments: &mut Map<String, Value>) {
    arguments.retain(|name, _| {
        !(tool.contains("_search_") && ["page", "page_size"].contains(&name.as_str()))
    });
}

/// The items with what is said to the user after the other calls of its turn, as a run records it. The model read the
/// user's reply only after all of those. Only the calls' outputs tell where a turn ends.
fn speech_last(items: &[Value]) -> Vec<&Value> {
    let is_output = |item: &&Value| item["type"] == "function_call_output";
    let say = native_name(SAY_TOOL);
    let mut items = Vec::from_iter(items);
    if let Some(last_output) = items.iter().rposition(is_output) {
        for turn in items[..last_output].split_mut(is_output) {
            turn.sort_by_key(|item| item["name"] == say.as_str());
        }
    }
    items
}

fn remarks(items: &[&Value]) -> Vec<String> {
    let mut remarks = Vec::new();
    let mut texts = Vec::<String>::new();
    for item in items {
        if item["type"] == "function_call" {
            remarks.push(std::mem::take(&mut texts).join("\n\n"));
        } else if item["role"] == "assistant" {
            texts.push(without_thinking(&text_of(&item["content"])));
        }
    }
    remarks
}

/// Gym joins the items of all replies into the last one's response, so this takes that reply's own out again.
fn last_reply(response: &Value, items: &[Value]) -> Option<Reply> {
    let is_of_call =
        |item: &Value| item["type"] == "function_call" || item["type"] == "function_call_output";
    let start = items.iter().rposition(is_of_call).map_or(0, |at| at + 1);
    let output: Vec<_> = items[start..].iter().map(with_type).collect();
    let details = &response["incomplete_details"];
    // Gym marks a reply that has no message as incomplete, though the model ended it by itself.
    let is_silent = response["metadata"]["ng_termination_reason"].is_string();
    let status = if details["reason"].as_str().is_some_and(|it| !it.is_empty()) {
        "incomplete"
    } else if is_silent {
        "completed"
    } else {
        response["status"].as_str().unwrap_or("completed")
    };
    if start > 0 && output.is_empty() && status == "completed" && !is_silent {
        return None;
    }
    let alone = json!({"status": status, "incomplete_details": details, "output": output});
    Some(Reply::from_choice(&responses_as_chat(&alone)["choices"][0], 0))
}

/// An item with its `type`, which a message may leave out.
fn with_type(item: &Value) -> Value {
    let mut full = item.clone();
    if item["role"] == "assistant" {
        full["type"] = json!("message");
    }
    full
}

/// Gym's agent posts to `/NAME` for any name that the model gives, and we cannot tell that from Gym's own requests.
/// A model could so start its task again, or ask which of its guesses is right.
///
/// Clients differ in how they tidy a URL, so any name with a URL's syntax counts, and characters that a client might
/// drop are ignored.
fn could_reach_own_route(name: &str) -> bool {
    let visible: String = name.chars().filter(char::is_ascii_graphic).collect();
    visible.contains(['/', '\\', '?', '#', '%']) || OWN_ROUTES.contains(&visible.as_str())
}
