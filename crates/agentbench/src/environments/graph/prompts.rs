//! Our words for the Knowledge Graph.

use super::calls::OPERATIONS;
use crate::task_sets;

const RULES: &str = "You answer questions from a knowledge base, by building up variables. A variable is a set of entities, \
    and is named by its number, as in #0. You are told a new variable's number and type, but never its members. An entity \
    of the question can stand where a variable can in `get_relations` and `get_neighbors`. You have 15 replies at most.";
const SUBMITTING: &str =
    "Once a variable holds the answer, reply with `Final Answer: #n`, where n is its number.";

/// What each operation does, in the order of [`OPERATIONS`].
const DESCRIPTIONS: [&str; 7] = [
    "Lists the relations that lead away from an entity or a variable.",
    "Makes a variable of all that a relation leads to from an entity or a variable. Call `get_relations` first, to find the relation.",
    "Makes a variable of the members that two variables share. Both must have the same type.",
    "Lists a variable's attributes, which are numbers and dates. Use it for a question about the most or the least.",
    "Makes a variable of the members with the largest value of an attribute. Call `get_attributes` first, to find the attribute.",
    "Makes a variable of the members with the smallest value of an attribute. Call `get_attributes` first, to find the attribute.",
    "Makes a variable that holds the number of a variable's members.",
];

pub fn all() -> Vec<(String, String)> {
    let operations = || OPERATIONS.iter().zip(DESCRIPTIONS);
    let list: String = operations()
        .map(|((name, parameters), text)| format!("- {name}({}): {text}\n", parameters.join(", ")))
        .collect();
    let mut prompts = task_sets::owned(&[
        ("question", "Question: {question}\nEntities: [{entities}]"),
        ("list", "Observation: [{names}]"),
        ("variable", "Observation: variable #{number}, of type {type}"),
        ("fc.system", &format!("{RULES} {SUBMITTING} That reply must call no tool.")),
        (
            "v0.2.rules",
            &format!(
                "{RULES}\n\n{list}\nIn each reply, think after `Thought:` and then make one call on a line that starts with `Action:`. {SUBMITTING}"
            ),
        ),
        ("v0.2.acknowledgement", "Understood. Please give me a question."),
        ("v0.2.example", include_str!("starter/example.txt")),
        (
            "v0.2.error",
            "That call could not be made. Check its name and its arguments, and try again.",
        ),
        ("error.no_call", "Your reply made no call and gave no final answer."),
        ("error.unknown_function", "There is no such tool."),
        (
            "error.bad_arguments",
            "The arguments must be a JSON object with a string for each parameter.",
        ),
        ("error.bad_variable", "There is no such variable."),
        ("error.bad_entity", "That is neither a variable nor an entity of the question."),
        ("error.not_a_variable", "This tool takes a variable, such as #0."),
        (
            "error.not_listed",
            "That relation or attribute is not in the list for this entity or variable.",
        ),
        ("error.type_mismatch", "The two variables must have the same type."),
        (
            "error.query_failed",
            "That variable cannot be evaluated: it has two superlatives, or a count where a set is needed.",
        ),
        ("error.bad_final", "The final answer names no variable that exists."),
    ]);
    prompts
        .extend(operations().map(|((name, _), text)| (format!("fc.tool.{name}"), text.to_owned())));
    prompts
}
