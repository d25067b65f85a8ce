//! Our words for House-Holding.

use std::collections::BTreeMap;

use crate::task_sets;

const RULES: &str = "You are in a house, with a goal to reach. In each turn you are told what you see and which actions \
    are available. Pick exactly one of those, word for word. You are then told what came of it. If nothing happens, that \
    action was not possible, so try another. You can carry one thing at a time.";

pub fn all() -> Vec<(String, String)> {
    let rules = format!(
        "{RULES}\n\nReply in one of two forms. When you need to plan:\nTHOUGHT: your reasoning\nACTION: the action\n\n\
         Otherwise:\nACTION: the action"
    );
    let mut prompts = task_sets::owned(&[
        ("task", "Here is your task. {opening}"),
        ("fc.system", &format!("{RULES} Always act by calling `take_action`, once in each reply.")),
        ("fc.tool.take_action", "Takes one of the available actions, and returns what came of it."),
        (
            "fc.no_call",
            "Your reply called no tool. Call `take_action` with one of the available actions.",
        ),
        ("fc.bad_arguments", "The arguments must be a JSON object whose `action` is a string."),
        ("v0.2.rules", &rules),
        ("v0.2.acknowledgement", "Understood. I will pick one available action in each turn."),
    ]);
    // Each kind of task has a won game as its example.
    let examples: BTreeMap<String, Vec<String>> =
        serde_json::from_str(include_str!("starter/examples.json")).unwrap_or_default();
    prompts.extend(examples.into_iter().map(|(kind, messages)| {
        (
            format!("v0.2.example.{kind}"),
            format!("Here is a task to practise on. {}", messages.join("\n---\n")),
        )
    }));
    prompts
}
