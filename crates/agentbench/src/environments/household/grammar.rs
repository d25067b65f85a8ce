//! A game's wording: the commands of its actions, and texts that depend on the facts.

use std::collections::HashMap;

use serde::Deserialize;
use workbench_core::limits::NESTING;

use super::logic::{Facts, TryCounter, with_prefix};
use super::pddl::{Symbol, World};

const MAX_TEXT_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Grammar {
    symbols: HashMap<String, Vec<Alternative>>,
    /// The wording of each action, by its name in lower case.
    pub actions: HashMap<String, Wording>,
}

#[derive(Default)]
pub struct Wording {
    pub template: String,
    pub feedback: String,
}

#[derive(Deserialize)]
struct Alternative {
    rhs: String,
    condition: Option<String>,
}

/// The entity that each variable of a text stands for, by the variable's name.
pub type Named<'a> = Vec<(&'a str, Symbol)>;

/// Expands texts in one state of a game.
pub struct Writer<'a> {
    pub grammar: &'a Grammar,
    pub world: &'a World,
    pub names: &'a HashMap<Symbol, String>,
    pub facts: &'a Facts,
    /// What an effect has deleted and none has added since, which a query calls `not_…`.
    pub deleted: &'a Facts,
    pub tries: &'a TryCounter,
}

impl Grammar {
    pub fn read(text: &str) -> Result<Grammar, String> {
        let mut grammar = Grammar::default();
        let mut action = String::new();
        let parts = regex!(
            r#"(?s)grammar\s*::\s*"""(.*?)"""|action\s+(\w+)\s*\{|(template|feedback)\s*::\s*"([^"]*)""#
        );
        for found in parts.captures_iter(text) {
            if let Some(json) = found.get(1) {
                let symbols: HashMap<_, _> = serde_json::from_str(json.as_str())
                    .map_err(|cause| format!("a block of its grammar is not sound: {cause}"))?;
                grammar.symbols.extend(symbols);
            } else if let Some(name) = found.get(2) {
                action = name.as_str().to_lowercase();
            } else {
                let wording = grammar.actions.entry(action.clone()).or_default();
                if &found[3] == "template" {
                    wording.template = found[4].to_owned();
                } else {
                    wording.feedback = found[4].to_owned();
                }
            }
        }
        Ok(grammar)
    }

    /// The sentence that states the goal, which is fixed text.
    pub fn task(&self) -> Option<&str> {
        Some(&self.symbols.get("task")?.first()?.rhs)
    }
}

impl<'a> Writer<'a> {
    pub fn expand(&self, text: &'a str, named: &Named<'a>) -> Result<String, String> {
        self.expand_within(text, named, 0)
    }

    fn name(&self, entity: Symbol) -> &str {
        self.names.get(&entity).map_or(self.world.word(entity), String::as_str)
    }

    fn expand_within(
        &self,
        text: &'a str,
        named: &Named<'a>,
        depth: usize,
    ) -> Result<String, String> {
        let mut written = String::new();
        let mut rest = text.trim_start();
        while let Some(at) = rest.find(['#', '{', '[']) {
            if depth > NESTING || written.len() > MAX_TEXT_BYTES || !self.tries.spend() {
                return Err("a text of its grammar has no end".to_owned());
            }
            written += &rest[..at];
            let (opening, closing) = match rest.as_bytes()[at] {
                b'#' => ("#", "#"),
                b'{' => ("{", "}"),
                _ => ("[{", "}]"),
            };
            let form = rest[at..].strip_prefix(opening).and_then(|it| it.split_once(closing));
            let (inside, after) =
                form.ok_or_else(|| format!("a `{opening}` in its grammar is not closed"))?;
            written += &match opening {
                "#" => self.symbol(inside, named, depth)?,
                "{" => self.expression(inside, named)?,
                _ => self.list(inside, named, depth)?,
            };
            rest = after;
        }
        Ok(written + rest)
    }

    fn symbol(&self, symbol: &str, named: &Named<'a>, depth: usize) -> Result<String, String> {
        let applies = |it: &&'a Alternative| {
            it.condition.as_deref().is_none_or(|query| !self.solutions(query, named).is_empty())
        };
        let chosen = self.grammar.symbols.get(symbol).and_then(|all| all.iter().find(applies));
        self.expand_within(
            &chosen.ok_or_else(|| format!("its grammar has no text for `{symbol}`"))?.rhs,
            named,
            depth + 1,
        )
    }

    fn expression(&self, expression: &str, named: &Named<'a>) -> Result<String, String> {
        let terms = regex!(r"'[^']*'|[^\s+]+")
            .find_iter(expression)
            .map(|it| it.as_str())
            .take_while(|it| *it != "or");
        let text = |term: &str| {
            if let Some(literal) = term.strip_prefix('\'') {
                return Ok(literal.trim_end_matches('\'').to_owned());
            }
            let (variable, part) = term.split_once('.').unwrap_or((term, "name"));
            let entity = lookup(named, variable).ok_or_else(|| {
                format!("its grammar uses `{variable}`, which stands for nothing there")
            })?;
            Ok(match part {
                // Upstream says `a` before a vowel too.
                "indefinite" => "a",
                "id" => self.world.word(entity),
                _ => self.name(entity),
            }
            .to_owned())
        };
        terms.map(text).collect()
    }

    fn list(&self, inside: &'a str, named: &Named<'a>, depth: usize) -> Result<String, String> {
        let (item, query) = inside.rsplit_once('|').ok_or("a list in its grammar has no query")?;
        let write = |named: &Named<'a>| match item.trim().strip_prefix('#') {
            Some(symbol) => self.symbol(symbol.trim_end_matches('#'), named, depth),
            None => self.expression(item, named),
        };
        let items =
            self.solutions(query, named).iter().map(write).collect::<Result<Vec<_>, _>>()?;
        let symbol = |name| self.symbol(name, named, depth);
        Ok(match items.split_last() {
            None => symbol("list_empty")?,
            Some((only, [])) => only.clone(),
            Some((last, others)) => {
                others.join(&symbol("list_separator")?) + &symbol("list_last_separator")? + last
            }
        })
    }

    /// Finds each way to bind a query's variables. Its atoms are taken from left to right, and their facts in order.
    fn solutions(&self, query: &'a str, named: &Named<'a>) -> Vec<Named<'a>> {
        query.split('&').fold(vec![named.clone()], |solutions, atom| {
            let (predicate, arguments) =
                atom.trim().trim_end_matches(')').split_once('(').unwrap_or((atom, ""));
            let variables: Vec<_> = arguments
                .split(',')
                .filter_map(|it| it.split(':').next())
                .map(str::trim)
                .filter(|it| !it.is_empty())
                .collect();
            let (facts, predicate) = predicate
                .strip_prefix("not_")
                .map_or((self.facts, predicate), |it| (self.deleted, it));
            let start: Vec<_> = self.world.symbol(predicate).into_iter().collect();
            let extend = |solution: &Named<'a>, entities: &[Symbol]| {
                let mut added = Named::new();
                for (&variable, &entity) in variables.iter().zip(entities) {
                    match lookup(solution, variable).or(lookup(&added, variable)) {
                        Some(bound) if bound == entity => {}
                        // A new variable cannot take another's entity.
                        None if solution.iter().chain(&added).all(|it| it.1 != entity) => {
                            added.push((variable, entity))
                        }
                        _ => return None,
                    }
                }
                Some([solution.as_slice(), &added].concat())
            };
            let matching = || {
                with_prefix(facts, &start)
                    .filter(|fact| !start.is_empty() && fact.len() == variables.len() + 1)
            };
            solutions
                .iter()
                .flat_map(|it| {
                    matching()
                        .take_while(|_| self.tries.spend())
                        .filter_map(|fact| extend(it, &fact[1..]))
                        .collect::<Vec<_>>()
                })
                .collect()
        })
    }
}

fn lookup(named: &Named<'_>, variable: &str) -> Option<Symbol> {
    named.iter().find(|it| it.0 == variable).map(|it| it.1)
}
