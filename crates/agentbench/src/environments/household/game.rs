//! A game in play: its facts, the commands that they admit, and its goal.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::grammar::{Grammar, Named, Writer};
use super::logic::{Bindings, Changes, Facts, Solver, TryCounter, ground};
use super::pddl::{Action, Fact, Formula, Symbol, Variable, World};

/// The answer to a command that is not admissible. It is the only text that is not in a game's file.
const NOTHING_HAPPENS: &str = "Nothing happens.";
/// How `explain` words the predicates that goals use. Any other is shown as it is.
const GOAL_WORDS: [(&str, &str); 11] = [
    ("inreceptacle", "{} is in or on {}"),
    ("isclean", "{} is clean"),
    ("ishot", "{} is hot"),
    ("iscool", "{} is cool"),
    ("issliced", "{} is sliced"),
    ("istoggled", "{} is lit"),
    ("islit", "{} is lit"),
    ("holds", "the agent holds {}"),
    ("opened", "{} is open"),
    ("standsat", "the agent is at {}"),
    ("atlocation", "the agent is at the lamp"),
];

#[derive(Deserialize, Serialize)]
pub struct GameFile {
    pub pddl_domain: String,
    pub pddl_problem: String,
    pub grammar: String,
}

pub struct Game {
    world: World,
    grammar: Grammar,
    names: HashMap<Symbol, String>,
    facts: Facts,
    deleted: Facts,
    /// The admissible commands, each with what it does.
    moves: BTreeMap<String, Move>,
    tries: TryCounter,
}

/// An action with its parameters bound, and what it would change.
struct Move {
    action: usize,
    bindings: Bindings,
    changes: Changes,
}

impl GameFile {
    pub fn goal_sentence(&self) -> Result<String, String> {
        Ok(Grammar::read(&self.grammar)?.task().ok_or("its grammar has no `task`")?.to_owned())
    }
}

impl Game {
    pub fn new(file: &GameFile) -> Result<Game, String> {
        let world = World::read(&file.pddl_domain, &file.pddl_problem)?;
        let mut game = Game {
            grammar: Grammar::read(&file.grammar)?,
            names: names_in(&world),
            facts: world.facts.iter().cloned().collect(),
            deleted: Facts::new(),
            moves: BTreeMap::new(),
            tries: TryCounter::default(),
            world,
        };
        game.find_moves().map(|()| game)
    }

    pub fn opening(&self) -> Result<String, String> {
        self.writer().expand("#intro#", &Named::new())
    }

    /// The commands that can be given in this state, in byte order.
    pub fn admissible(&self) -> Vec<&str> {
        self.moves.keys().map(String::as_str).collect()
    }

    /// Carries out a command, and returns what the player is told.
    pub fn step(&mut self, command: &str) -> Result<String, String> {
        let Some(Move { action, bindings, changes: Changes { deleted, added } }) =
            self.moves.remove(command.trim())
        else {
            return Ok(NOTHING_HAPPENS.to_owned());
        };
        for fact in deleted {
            self.facts.remove(&fact);
            self.deleted.insert(fact);
        }
        for fact in added {
            self.deleted.remove(&fact);
            self.facts.insert(fact);
        }
        self.find_moves()?;
        let action = &self.world.actions[action];
        let feedback =
            self.grammar.actions.get(self.world.word(action.name)).map_or("", |it| &it.feedback);
        self.writer().expand(feedback, &self.named(action, &bindings))
    }

    pub fn is_won(&self) -> bool {
        let variables = &self.world.goal_variables;
        self.solver(variables).holds(&self.world.goal, &mut vec![None; variables.len()])
            && self.tries.reset().is_ok()
    }

    /// What the goal still needs, of the objects that come closest to it.
    pub fn unmet_goals(&self) -> Vec<String> {
        let variables = &self.world.goal_variables;
        let mut open = Vec::new();
        let solver = self.solver(variables);
        let (changeable, fixed): (Vec<_>, Vec<_>) = self
            .world
            .goal
            .open_conjuncts(&mut open)
            .into_iter()
            .partition(|it| self.can_change(it));
        let mut closest: Option<Vec<String>> = None;
        let _ = solver.solve(&open, &fixed, &mut vec![None; variables.len()], &mut |bindings| {
            let unmet: Vec<_> =
                changeable.iter().filter(|it| !solver.holds(it, bindings)).collect();
            if closest.as_ref().is_none_or(|it| unmet.len() < it.len()) {
                closest = Some(unmet.into_iter().map(|it| self.describe(it, bindings)).collect());
            }
            ControlFlow::Continue(())
        });
        closest.unwrap_or_else(|| {
            vec!["the room has objects of the kinds that the goal names".to_owned()]
        })
    }

    fn find_moves(&mut self) -> Result<(), String> {
        let mut moves = BTreeMap::new();
        for (at, action) in self.world.actions.iter().enumerate() {
            let Some(wording) = self.grammar.actions.get(self.world.word(action.name)) else {
                continue;
            };
            let solver = self.solver(&action.variables);
            let conjuncts = action.precondition.conjuncts();
            let mut instances = Vec::new();
            let _ = solver.solve(
                &action.parameters,
                &conjuncts,
                &mut vec![None; action.variables.len()],
                &mut |bindings| {
                    instances.push(bindings.clone());
                    ControlFlow::Continue(())
                },
            );
            for mut bindings in instances {
                let mut changes = Changes::default();
                solver.changes(&action.effect, &mut bindings, &mut changes);
                let is_required = |fact: &Fact| {
                    conjuncts.iter().any(|it| matches!(it, Formula::Atom(atom) if ground(atom, &bindings).as_ref() == Some(fact)))
                };
                // Upstream's planner drops what can plainly change nothing, such as going to where one is.
                let changes_nothing = changes.deleted.iter().all(|it| changes.added.contains(it))
                    && changes.added.iter().all(is_required);
                if !changes_nothing {
                    let command =
                        self.writer().expand(&wording.template, &self.named(action, &bindings))?;
                    moves.entry(command).or_insert(Move { action: at, bindings, changes });
                }
            }
        }
        self.moves = moves;
        self.tries.reset()
    }

    /// Whether any action has an effect on a predicate of the formula.
    fn can_change(&self, formula: &Formula) -> bool {
        fn predicates(formula: &Formula) -> Vec<Symbol> {
            match formula {
                Formula::Atom(atom) => vec![atom.predicate],
                Formula::Equal(..) => Vec::new(),
                Formula::And(parts) | Formula::Or(parts) => {
                    parts.iter().flat_map(predicates).collect()
                }
                Formula::Not(body)
                | Formula::Exists(_, body)
                | Formula::ForAll(_, body)
                | Formula::When(_, body) => predicates(body),
            }
        }
        let own = predicates(formula);
        self.world.actions.iter().flat_map(|it| predicates(&it.effect)).any(|it| own.contains(&it))
    }

    fn describe(&self, formula: &Formula, bindings: &Bindings) -> String {
        match formula {
            Formula::Atom(atom) => {
                let predicate = self.world.word(atom.predicate);
                let fact = ground(atom, bindings).unwrap_or_default();
                let names = fact.iter().skip(1).filter_map(|it| self.names.get(it));
                match GOAL_WORDS.iter().find(|it| it.0 == predicate) {
                    Some((_, words)) => {
                        names.fold(words.to_string(), |text, name| text.replacen("{}", name, 1))
                    }
                    None => names.fold(predicate.to_owned(), |text, name| format!("{text} {name}")),
                }
            }
            Formula::Not(body) => format!("it is not so that {}", self.describe(body, bindings)),
            Formula::ForAll(_, body) => format!(
                "for every one of a kind, {}",
                self.describe(body, bindings).replace("{}", "it")
            ),
            _ => "a further condition holds".to_owned(),
        }
    }

    fn named(&self, action: &Action, bindings: &Bindings) -> Named<'_> {
        let named = |at: &usize| {
            Some((
                self.world.word(action.variables[*at].name).trim_start_matches('?'),
                bindings[*at]?,
            ))
        };
        action.parameters.iter().filter_map(named).collect()
    }

    fn solver<'a>(&'a self, variables: &'a [Variable]) -> Solver<'a> {
        Solver { world: &self.world, facts: &self.facts, variables, tries: &self.tries }
    }

    fn writer(&self) -> Writer<'_> {
        Writer {
            grammar: &self.grammar,
            world: &self.world,
            names: &self.names,
            facts: &self.facts,
            deleted: &self.deleted,
            tries: &self.tries,
        }
    }
}

/// Names each entity for the player. Those of one stem are numbered downwards in the order of their ids: `mug 2`,
/// `mug 1`.
fn names_in(world: &World) -> HashMap<Symbol, String> {
    let entities: BTreeSet<_> = world.facts.iter().flat_map(|fact| &fact[1..]).copied().collect();
    let mut counts = HashMap::<String, usize>::new();
    let name = |entity: Symbol| {
        let id = world.word(entity);
        let stem = format!(
            "{}{}",
            id.split_once("_bar_")?.0,
            if id.contains("basin") { "basin" } else { "" }
        );
        let count = counts.entry(stem.clone()).or_default();
        *count += 1;
        Some((entity, format!("{stem} {count}")))
    };
    entities.into_iter().rev().filter_map(name).collect()
}
