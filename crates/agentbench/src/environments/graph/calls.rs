//! The seven operations, and how each release's agent names them and their arguments.

use std::collections::{HashMap, HashSet};

use workbench_core::episode::{Call, Outage};
use workbench_core::python::{self, is_space};

use super::Question;
use super::tree::{Step, Trees, Wanted};

/// The name of each operation, with the names of its parameters.
pub const OPERATIONS: [(&str, &[&str]); 7] = [
    ("get_relations", &["variable"]),
    ("get_neighbors", &["variable", "relation"]),
    ("intersection", &["variable1", "variable2"]),
    ("get_attributes", &["variable"]),
    ("argmax", &["variable", "attribute"]),
    ("argmin", &["variable", "attribute"]),
    ("count", &["variable"]),
];

/// The variables of one episode.
pub struct Variables {
    pub question: Question,
    trees: Trees,
    /// The tree and the type of each variable, by its number.
    variables: Vec<(usize, String)>,
    /// The predicates of each tree that has been evaluated.
    predicates: HashMap<usize, Vec<String>>,
    /// The lists that the agent has asked for, each as a tree and whether it was of attributes or of relations.
    listed: HashSet<(usize, bool)>,
    /// The calls that worked, as the agent wrote them. Only v0.2 records them.
    pub actions: Vec<String>,
}

/// What a call that worked gives the agent.
pub enum Outcome {
    Listed(Vec<String>),
    /// The new variable's number and type.
    Made(usize, String),
}

/// Why a call gave nothing.
pub enum Fault {
    /// The name of the check that the call failed.
    Agent(&'static str),
    Graph(Outage),
}

#[derive(Clone, Copy)]
enum Argument<'a> {
    Variable(usize),
    Text(&'a str),
}

impl Variables {
    pub fn new(question: Question) -> Self {
        Variables {
            question,
            trees: Trees::default(),
            variables: Vec::new(),
            predicates: HashMap::new(),
            listed: HashSet::new(),
            actions: Vec::new(),
        }
    }

    /// A variable's members, written as the labels write them.
    pub async fn members(&self, variable: usize) -> Result<Vec<String>, Fault> {
        let (tree, _) = self.variables.get(variable).ok_or(Fault::Agent("bad_final"))?;
        let members = self.ask(*tree, Wanted::Members).await?;
        Ok(members
            .iter()
            .map(|it| it.replace(super::tree::NAMESPACE, "").replace("-08:00", ""))
            .collect())
    }

    /// Makes the call on the first line that starts with `Action`, as v0.2 does.
    pub async fn call_in_text(&mut self, reply: &str) -> Result<Outcome, Fault> {
        let line = reply
            .split('\n')
            .find(|it| it.starts_with("Action") && it.contains(':'))
            .unwrap_or_default();
        let mut outcome = Err(Fault::Agent("no_call"));
        for name in regex!(r"(\w+)\(").captures_iter(line).map(|it| it.extract::<1>().1[0]) {
            if let Err(Fault::Agent(_)) = outcome {
                outcome = self.call_named(name, line).await;
            }
        }
        outcome
    }

    pub async fn call_tool(&mut self, call: &Call) -> Result<Outcome, Fault> {
        let given = call.arguments.as_ref().map_err(|_| Fault::Agent("bad_arguments"))?;
        let question = self.question.clone();
        let argument = |name: &&str| {
            let text =
                given.get(*name).and_then(|it| it.as_str()).ok_or(Fault::Agent("bad_arguments"))?;
            self.resolve(&question, text, text)
        };
        let arguments: Vec<_> =
            parameters_of(&call.name)?.iter().map(argument).collect::<Result<_, _>>()?;
        self.apply(&call.name, &arguments).await
    }

    /// Makes the call of `name` in a line. Upstream's quirk: an argument with a comma, a `)` or `variable ` in it
    /// cannot be passed.
    async fn call_named(&mut self, name: &str, line: &str) -> Result<Outcome, Fault> {
        parameters_of(name)?;
        let inside = line.split_once(&format!("{name}(")).and_then(|(_, rest)| {
            Some(&rest[..rest.char_indices().skip(1).find(|it| it.1 == ')')?.0])
        });
        let mut texts: Vec<_> = inside.ok_or(Fault::Agent("bad_arguments"))?.split(',').collect();
        for at in 1..texts.len() {
            texts[at - 1] = texts[at - 1].trim_end_matches(is_space);
            texts[at] = texts[at].trim_start_matches(is_space);
        }
        let question = self.question.clone();
        let argument = |&text| {
            self.resolve(
                &question,
                &str::replace(text, "variable ", "").replace("Variable ", ""),
                text,
            )
        };
        let arguments: Vec<_> = texts.iter().map(argument).collect::<Result<_, _>>()?;
        let outcome = self.apply(name, &arguments).await?;
        self.actions.push(format!("{name}({})", texts.join(", ")));
        Ok(outcome)
    }

    /// Reads an argument as a variable's number, or else as the name of an entity, or else as the text that was
    /// written.
    fn resolve<'a>(
        &self,
        question: &'a Question,
        cleaned: &str,
        written: &'a str,
    ) -> Result<Argument<'a>, Fault> {
        let Some(number) = cleaned.strip_prefix('#') else {
            return Ok(Argument::Text(
                question.entry.entities.get(cleaned).map_or(written, String::as_str),
            ));
        };
        let count = self.variables.len() as i64;
        let number = python::parse_integer(number)
            .filter(|it| (-count..count).contains(it))
            .ok_or(Fault::Agent("bad_variable"))?;
        Ok(Argument::Variable(number.rem_euclid(count) as usize))
    }

    async fn apply(&mut self, name: &str, arguments: &[Argument<'_>]) -> Result<Outcome, Fault> {
        let (step, kind) = match (name, arguments) {
            ("get_relations", &[start]) => {
                let tree = self.tree_of(start)?;
                return self.list(tree, false).await.map(Outcome::Listed);
            }
            ("get_attributes", &[of]) => {
                return self.list(self.variable(of)?.0, true).await.map(Outcome::Listed);
            }
            ("get_neighbors", &[start, relation]) => {
                let from = self.tree_of(start)?;
                let (relation, range) = self.find_predicate(from, relation, false).await?;
                (Step::Hop { from, relation }, range)
            }
            ("intersection", &[first, second]) => {
                match (self.variable(first)?, self.variable(second)?) {
                    ((first, kind), (second, other)) if kind == other => {
                        (Step::Intersection(first, second), kind)
                    }
                    _ => return Err(Fault::Agent("type_mismatch")),
                }
            }
            ("argmax" | "argmin", &[of, attribute]) => {
                let (of, kind) = self.variable(of)?;
                let (attribute, range) = self.find_predicate(of, attribute, true).await?;
                (Step::Best { of, attribute, range, is_largest: name == "argmax" }, kind)
            }
            ("count", &[of]) => (Step::Count(self.variable(of)?.0), "type.int".to_owned()),
            _ => return Err(Fault::Agent("bad_arguments")),
        };
        self.variables.push((self.trees.add(step), kind.clone()));
        Ok(Outcome::Made(self.variables.len() - 1, kind))
    }

    fn variable(&self, argument: Argument<'_>) -> Result<(usize, String), Fault> {
        match argument {
            Argument::Variable(number) => Ok(self.variables[number].clone()),
            Argument::Text(_) => Err(Fault::Agent("not_a_variable")),
        }
    }

    /// The tree of a variable or an id. Upstream's quirk: it refuses the ids that start with `g.`.
    fn tree_of(&mut self, argument: Argument<'_>) -> Result<usize, Fault> {
        match argument {
            Argument::Variable(number) => Ok(self.variables[number].0),
            Argument::Text(id) if regex!(r"^[mf]\.[\pL\pN_]+$").is_match(id) => {
                Ok(self.trees.add(Step::Entity(id.to_owned())))
            }
            Argument::Text(_) => Err(Fault::Agent("bad_entity")),
        }
    }

    /// Lists a tree's attributes or its relations, and notes that the agent has seen them.
    async fn list(&mut self, tree: usize, are_attributes: bool) -> Result<Vec<String>, Fault> {
        if !self.predicates.contains_key(&tree) {
            let mut names = self.ask(tree, Wanted::Predicates).await?;
            names.sort();
            self.predicates.insert(tree, names);
        }
        self.listed.insert((tree, are_attributes));
        let schema = &self.question.graph.schema;
        Ok(self.predicates[&tree]
            .iter()
            .filter(|name| schema.get(*name).is_some_and(|it| it.is_attribute == are_attributes))
            .cloned()
            .collect())
    }

    /// The predicate and its range, if the tree has it. In v0.2 the agent must also have seen the list.
    async fn find_predicate(
        &mut self,
        tree: usize,
        name: Argument<'_>,
        is_attribute: bool,
    ) -> Result<(String, String), Fault> {
        if !self.question.is_fc && !self.listed.contains(&(tree, is_attribute)) {
            return Err(Fault::Agent("not_listed"));
        }
        let names = self.list(tree, is_attribute).await?;
        if let Argument::Text(name) = name
            && names.iter().any(|it| it == name)
            && let Some(predicate) = self.question.graph.schema.get(name)
        {
            return Ok((name.to_owned(), predicate.range.clone()));
        }
        Err(Fault::Agent("not_listed"))
    }

    async fn ask(&self, tree: usize, wanted: Wanted) -> Result<Vec<String>, Fault> {
        let query = self.trees.query(tree, wanted).ok_or(Fault::Agent("query_failed"))?;
        self.question.graph.ask(query).await.map_err(Fault::Graph)
    }
}

fn parameters_of(name: &str) -> Result<&'static [&'static str], Fault> {
    OPERATIONS.iter().find(|it| it.0 == name).map(|it| it.1).ok_or(Fault::Agent("unknown_function"))
}
