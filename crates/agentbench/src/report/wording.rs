//! Puts into words what a sample records only as ids, hashes or scripts.

use std::collections::HashMap;

use serde_json::Value;
use workbench_core::episode::transcript::{SCRIPTED, TranscriptLine};

/// The starter graph's entities, as `id,name`. They are no part of the graph, which an agent sees by its ids alone.
const STARTER_NAMES: &str = include_str!("../environments/graph/starter/names.csv");

/// What a shell task wants, from the `evaluation` of its task file.
pub fn shell_check(evaluation: &Value) -> Option<String> {
    if let Some(exact) = evaluation["match"].as_str() {
        return Some(exact.to_owned());
    }
    let checks = match &evaluation["check"] {
        Value::Array(checks) => checks.as_slice(),
        only => std::slice::from_ref(only),
    };
    // A null stands for the task's example, whose output the next check compares with the answer.
    if let [Value::Null, comparison] = checks {
        let example = script(&evaluation["example"])?;
        let comparison = script(comparison)?;
        return Some(format!("What this script prints, compared by {comparison}:\n{example}"));
    }
    let scripts: Vec<String> = checks.iter().filter_map(script).collect();
    if scripts.is_empty() {
        return None;
    }
    Some(format!("An answer and a state that pass this check:\n{}", scripts.join("\n")))
}

/// A script's code, or the name of its file.
fn script(value: &Value) -> Option<String> {
    match value.as_str().or(value["code"].as_str()) {
        Some(code) => Some(code.to_owned()),
        None => value["file"].as_str().map(|file| format!("`{file}`")),
    }
}

/// The names of a graph's entities by their ids: the starter graph's, or those in a question's `answer`.
pub fn entity_names(is_starter: bool, answer: &Value) -> HashMap<&str, &str> {
    if is_starter {
        return STARTER_NAMES.lines().filter_map(|line| line.split_once(',')).collect();
    }
    let members = answer.as_array().into_iter().flatten();
    members
        .filter_map(|it| Some((it["answer_argument"].as_str()?, it["entity_name"].as_str()?)))
        .collect()
}

/// A line for each member of a set, with its name if that is known.
pub fn members(ids: &[String], names: &HashMap<&str, &str>) -> String {
    if ids.is_empty() {
        return "No member".to_owned();
    }
    let member = |id: &String| match names.get(id.as_str()) {
        Some(name) => format!("{id} ({name})"),
        None => id.clone(),
    };
    ids.iter().map(member).collect::<Vec<_>>().join("\n")
}

/// Rewrites `ACTION on element ID` with the element as the agent was shown it. The ID is the data set's, and each
/// question numbers its elements anew. `outputs` has each question's ids, what was shown, and the reply.
pub fn action_on_element(text: &str, outputs: &Value) -> String {
    let Some((action, id)) = text.rsplit_once(" on element ") else { return text.to_owned() };
    for (number, question) in (1..).zip(outputs.as_array().into_iter().flatten()) {
        for (letter, choice) in ('B'..).zip(question[1][2].as_array().into_iter().flatten()) {
            if choice[0] == id
                && let Some(element) = choice[1].as_str()
            {
                return format!("{action} on {element}, choice {letter} of question {number}");
            }
        }
    }
    format!("{action} on an element that no question offered")
}

/// Marks the lines that v0.2 writes in the agent's name: its acknowledgement of the rules, and its worked examples.
/// They come before the task is put.
pub fn mark_opening(lines: &mut [TranscriptLine], request: &str) {
    let puts_task = |line: &TranscriptLine| line.role == "user" && line.content.contains(request);
    let start = lines.iter().position(puts_task).unwrap_or(0);
    for line in lines.iter_mut().take(start).filter(|it| is_words_of_agent(it)) {
        line.role = SCRIPTED.to_owned();
    }
}

/// Marks the card game's acknowledgement, which is the second line, and follows the rules whenever they are given.
pub fn mark_acknowledgements(lines: &mut [TranscriptLine]) {
    let Some(first) = lines.iter().find(|it| is_words_of_agent(it)) else { return };
    let acknowledgement = first.content.clone();
    for line in lines.iter_mut().filter(|it| is_words_of_agent(it) && it.content == acknowledgement)
    {
        line.role = SCRIPTED.to_owned();
    }
}

fn is_words_of_agent(line: &TranscriptLine) -> bool {
    line.role == "assistant" && line.tool.is_none()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_shell_task_says_what_it_checks() {
        let check = |evaluation| shell_check(&evaluation).unwrap();
        assert_eq!(check(json!({"match": "no"})), "no");
        assert_eq!(
            check(json!({"check": [null, {"file": "check/in.py"}], "example": {"code": "ls"}})),
            "What this script prints, compared by `check/in.py`:\nls"
        );
        assert_eq!(
            check(json!({"check": {"code": "test -f a"}})),
            "An answer and a state that pass this check:\ntest -f a"
        );
    }

    #[test]
    fn only_replies_before_the_task_are_scripted() {
        let texts = ["Rules.", "OK.", "Example?", "Act: 1", "Now: which mill?", "OK."];
        let roles = ["user", "assistant"].into_iter().cycle();
        let mut lines: Vec<_> =
            roles.zip(texts).map(|(role, text)| TranscriptLine::said(role, text)).collect();
        mark_opening(&mut lines, "which mill?");
        let roles: Vec<&str> = lines.iter().map(|it| it.role.as_str()).collect();
        assert_eq!(roles, ["user", SCRIPTED, "user", SCRIPTED, "user", "assistant"]);
    }
}
