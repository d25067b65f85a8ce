//! Reads a game's rules and its starting state, which are written in PDDL.

use std::collections::BTreeMap;

use workbench_core::limits::NESTING;

/// A word's place among all the words of the game, in byte order. So sorting symbols sorts their words.
pub type Symbol = u32;

/// A game's rules, starting facts and goal.
pub struct World {
    pub words: Vec<String>,
    /// The type of each declared entity.
    pub types: BTreeMap<Symbol, Symbol>,
    pub actions: Vec<Action>,
    pub facts: Vec<Fact>,
    pub goal: Formula,
    pub goal_variables: Vec<Variable>,
}

/// A predicate and then its arguments.
pub type Fact = Vec<Symbol>;

pub struct Action {
    pub name: Symbol,
    /// All its variables: its parameters first, then those of its quantifiers.
    pub variables: Vec<Variable>,
    pub parameters: Vec<usize>,
    pub precondition: Formula,
    pub effect: Formula,
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub name: Symbol,
    /// Its type, or `None` for `object`, which covers every entity.
    pub kind: Option<Symbol>,
}

/// A condition or an effect. A number stands for a variable, by its place.
pub enum Formula {
    Atom(Atom),
    Equal(Term, Term),
    Not(Box<Formula>),
    And(Vec<Formula>),
    Or(Vec<Formula>),
    Exists(Vec<usize>, Box<Formula>),
    ForAll(Vec<usize>, Box<Formula>),
    When(Box<Formula>, Box<Formula>),
}

pub struct Atom {
    pub predicate: Symbol,
    pub terms: Vec<Term>,
}

#[derive(Clone, Copy)]
pub enum Term {
    Variable(usize),
    Entity(Symbol),
}

enum Tree<'a> {
    Word(&'a str),
    List(Vec<Tree<'a>>),
}

struct Reader<'a> {
    words: &'a [&'a str],
    variables: Vec<Variable>,
    /// The variables that can be named here, innermost last.
    scope: Vec<usize>,
}

impl World {
    pub fn read(domain: &str, problem: &str) -> Result<World, String> {
        let text = regex!(";.*")
            .replace_all(&format!("{domain}\n{problem}"), "")
            .to_lowercase()
            .replace('(', " ( ")
            .replace(')', " ) ");
        let mut words: Vec<_> = text.split_whitespace().collect();
        let trees = trees(&mut words.iter().copied(), 0)?;
        words.sort_unstable();
        words.dedup();

        let mut reader = Reader { words: &words, variables: Vec::new(), scope: Vec::new() };
        let mut types = BTreeMap::new();
        let mut actions = Vec::new();
        let mut facts = Vec::new();
        let mut goal = None;
        for section in trees.iter().flat_map(Tree::items).map(Tree::items) {
            match section {
                [Tree::Word(":objects" | ":constants"), list @ ..] => {
                    types.extend(reader.typed(list))
                }
                [Tree::Word(":action"), Tree::Word(name), parts @ ..] => {
                    actions.push(reader.action(name, parts)?)
                }
                [Tree::Word(":init"), all @ ..] => {
                    let fact = |it: &Tree<'_>| {
                        it.items()
                            .iter()
                            .map(|word| Some(reader.symbol(word.word()?)))
                            .collect::<Option<Fact>>()
                    };
                    facts.extend(all.iter().filter_map(fact).filter(|it| !it.is_empty()));
                }
                [Tree::Word(":goal"), tree] => {
                    goal = Some((reader.formula(tree)?, std::mem::take(&mut reader.variables)))
                }
                _ => {}
            }
        }
        let (goal, goal_variables) = goal.ok_or("its problem has no `:goal`")?;
        Ok(World {
            words: words.iter().map(|it| it.to_string()).collect(),
            types,
            actions,
            facts,
            goal,
            goal_variables,
        })
    }

    pub fn word(&self, symbol: Symbol) -> &str {
        &self.words[symbol as usize]
    }

    pub fn symbol(&self, word: &str) -> Option<Symbol> {
        self.words.binary_search_by(|it| it.as_str().cmp(word)).ok().map(|at| at as Symbol)
    }
}

impl Formula {
    /// Its parts that must all hold.
    pub fn conjuncts(&self) -> Vec<&Formula> {
        match self {
            Formula::And(parts) => parts.iter().flat_map(Formula::conjuncts).collect(),
            other => vec![other],
        }
    }

    /// Its conjuncts, including those inside any `exists`, whose variables are added to `variables`.
    pub fn open_conjuncts(&self, variables: &mut Vec<usize>) -> Vec<&Formula> {
        match self {
            Formula::And(parts) => {
                parts.iter().flat_map(|part| part.open_conjuncts(variables)).collect()
            }
            Formula::Exists(own, body) => {
                variables.extend(own);
                body.open_conjuncts(variables)
            }
            other => vec![other],
        }
    }
}

impl<'a> Tree<'a> {
    fn items(&self) -> &[Tree<'a>] {
        if let Tree::List(items) = self { items } else { &[] }
    }

    fn word(&self) -> Option<&'a str> {
        if let Tree::Word(word) = self { Some(word) } else { None }
    }
}

/// Parses words up to the bracket that closes the list that is `depth` deep.
fn trees<'a>(
    words: &mut impl Iterator<Item = &'a str>,
    depth: usize,
) -> Result<Vec<Tree<'a>>, String> {
    let mut items = Vec::new();
    loop {
        match words.next() {
            Some("(") if depth == NESTING => {
                return Err(format!("its PDDL is nested over {NESTING} deep, which is the limit"));
            }
            Some("(") => items.push(Tree::List(trees(words, depth + 1)?)),
            Some(")") if depth > 0 => return Ok(items),
            None if depth == 0 => return Ok(items),
            Some(")") | None => return Err("the brackets of its PDDL do not match".to_owned()),
            Some(word) => items.push(Tree::Word(word)),
        }
    }
}

impl Reader<'_> {
    fn symbol(&self, word: &str) -> Symbol {
        self.words.partition_point(|it| *it < word) as Symbol
    }

    /// Reads `a b - type`. A comma is part of its word, so nothing has the type `location,` that one upstream action asks for.
    fn typed(&self, list: &[Tree<'_>]) -> Vec<(Symbol, Symbol)> {
        let mut typed = Vec::new();
        let mut names = Vec::new();
        let mut words = list.iter().filter_map(Tree::word);
        while let Some(word) = words.next() {
            if word != "-" {
                names.push(self.symbol(word));
            } else if let Some(kind) = words.next() {
                typed.extend(names.drain(..).map(|name| (name, self.symbol(kind))));
            }
        }
        // A name with no type stands in for its own, which nothing else has.
        typed.into_iter().chain(names.into_iter().map(|name| (name, name))).collect()
    }

    /// Brings a list of variables into scope, and gives their places.
    fn declare(&mut self, list: &Tree<'_>) -> Vec<usize> {
        let first = self.variables.len();
        for (name, kind) in self.typed(list.items()) {
            let is_typed = kind != name && self.words[kind as usize] != "object";
            self.variables.push(Variable { name, kind: is_typed.then_some(kind) });
        }
        self.scope.extend(first..self.variables.len());
        (first..self.variables.len()).collect()
    }

    fn action(&mut self, name: &str, parts: &[Tree<'_>]) -> Result<Action, String> {
        let nothing = Tree::List(Vec::new());
        let part = |key| {
            parts
                .chunks(2)
                .find(|pair| pair[0].word() == Some(key))
                .and_then(|pair| pair.get(1))
                .unwrap_or(&nothing)
        };
        let parameters = self.declare(part(":parameters"));
        let precondition = self.formula(part(":precondition"))?;
        let effect = self.formula(part(":effect"))?;
        self.scope.clear();
        Ok(Action {
            name: self.symbol(name),
            variables: std::mem::take(&mut self.variables),
            parameters,
            precondition,
            effect,
        })
    }

    fn formula(&mut self, tree: &Tree<'_>) -> Result<Formula, String> {
        Ok(match tree.items() {
            [] | [Tree::Word("increase"), ..] => Formula::And(Vec::new()),
            [Tree::Word("and"), parts @ ..] => {
                Formula::And(parts.iter().map(|it| self.formula(it)).collect::<Result<_, _>>()?)
            }
            [Tree::Word("or"), parts @ ..] => {
                Formula::Or(parts.iter().map(|it| self.formula(it)).collect::<Result<_, _>>()?)
            }
            [Tree::Word("not"), body] => Formula::Not(self.formula(body)?.into()),
            [Tree::Word("when"), condition, effect] => {
                Formula::When(self.formula(condition)?.into(), self.formula(effect)?.into())
            }
            [Tree::Word("="), left, right] => Formula::Equal(self.term(left)?, self.term(right)?),
            [Tree::Word(quantifier @ ("exists" | "forall")), list, body] => {
                let outer = self.scope.len();
                let own = self.declare(list);
                let body = self.formula(body)?.into();
                self.scope.truncate(outer);
                if *quantifier == "exists" {
                    Formula::Exists(own, body)
                } else {
                    Formula::ForAll(own, body)
                }
            }
            [Tree::Word(predicate), terms @ ..] => Formula::Atom(Atom {
                predicate: self.symbol(predicate),
                terms: terms.iter().map(|it| self.term(it)).collect::<Result<_, _>>()?,
            }),
            _ => return Err("a formula of its PDDL does not start with a word".to_owned()),
        })
    }

    fn term(&self, tree: &Tree<'_>) -> Result<Term, String> {
        let word = tree.word().ok_or("an argument in its PDDL is a list")?;
        if !word.starts_with('?') {
            return Ok(Term::Entity(self.symbol(word)));
        }
        let declared =
            self.scope.iter().rev().find(|at| self.variables[**at].name == self.symbol(word));
        declared
            .map(|at| Term::Variable(*at))
            .ok_or_else(|| format!("its PDDL does not declare `{word}`"))
    }
}
