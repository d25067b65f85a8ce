//! Finds the entities for which a formula holds, and what an effect changes.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ops::{Bound, ControlFlow};

use super::pddl::{Atom, Fact, Formula, Symbol, Term, Variable, World};

/// How many bindings one step may try. The largest of upstream's games needs a few thousand.
const MAX_TRIES: u32 = 2_000_000;
const MAX_CONJUNCTS: usize = 200;

pub type Facts = BTreeSet<Fact>;
/// The entity that each variable is bound to, if any, by the variable's place.
pub type Bindings = Vec<Option<Symbol>>;

/// The facts that an effect deletes and adds.
#[derive(Default)]
pub struct Changes {
    pub deleted: Vec<Fact>,
    pub added: Vec<Fact>,
}

/// The facts that have this prefix, in order of their arguments' ids.
pub fn with_prefix<'a>(facts: &'a Facts, start: &'a [Symbol]) -> impl Iterator<Item = &'a Fact> {
    facts
        .range::<[Symbol], _>((Bound::Included(start), Bound::Unbounded))
        .take_while(move |fact| fact.starts_with(start))
}

/// Counts the tries of one step, to keep a game that was written to be slow from holding up the run.
#[derive(Default)]
pub struct TryCounter(Cell<u32>);

impl TryCounter {
    /// Counts one try, and tells whether the limit allows more.
    pub fn spend(&self) -> bool {
        self.0.set(self.0.get().saturating_add(1));
        self.0.get() < MAX_TRIES
    }

    /// Starts the count afresh, and fails if the work so far was cut short by the limit.
    pub fn reset(&self) -> Result<(), String> {
        if self.0.take() < MAX_TRIES {
            Ok(())
        } else {
            Err(format!("a step takes over {MAX_TRIES} tries, which is the limit"))
        }
    }
}

/// Evaluates formulas in one state of a game.
pub struct Solver<'a> {
    pub world: &'a World,
    pub facts: &'a Facts,
    pub variables: &'a [Variable],
    pub tries: &'a TryCounter,
}

impl Solver<'_> {
    pub fn holds(&self, formula: &Formula, bindings: &mut Bindings) -> bool {
        match formula {
            Formula::Atom(atom) => {
                ground(atom, bindings).is_some_and(|fact| self.facts.contains(&fact))
            }
            Formula::Equal(left, right) => value(*left, bindings) == value(*right, bindings),
            Formula::Not(body) => !self.holds(body, bindings),
            Formula::And(parts) => parts.iter().all(|part| self.holds(part, bindings)),
            Formula::Or(parts) => parts.iter().any(|part| self.holds(part, bindings)),
            Formula::When(condition, body) => {
                !self.holds(condition, bindings) || self.holds(body, bindings)
            }
            Formula::Exists(..) => {
                let mut open = Vec::new();
                let conjuncts = formula.open_conjuncts(&mut open);
                self.solve(&open, &conjuncts, bindings, &mut |_| ControlFlow::Break(())).is_break()
            }
            Formula::ForAll(open, body) => {
                let mut check = |it: &mut Bindings| {
                    if self.holds(body, it) {
                        ControlFlow::Continue(())
                    } else {
                        ControlFlow::Break(())
                    }
                };
                self.solve(open, &[], bindings, &mut check).is_continue()
            }
        }
    }

    /// Visits each way to bind `open` so that all the conjuncts hold. Atoms bind what they can from the facts, since
    /// trying every entity for six variables would take too long.
    pub fn solve(
        &self,
        open: &[usize],
        conjuncts: &[&Formula],
        bindings: &mut Bindings,
        visit: &mut dyn FnMut(&mut Bindings) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        if open.len() + conjuncts.len() > MAX_CONJUNCTS {
            self.tries.0.set(MAX_TRIES);
        }
        if !self.tries.spend() {
            return ControlFlow::Break(());
        }
        let atoms = conjuncts.iter().enumerate().filter_map(|(at, it)| {
            if let Formula::Atom(atom) = it { Some((at, atom)) } else { None }
        });
        let narrowest = atoms.min_by_key(|(_, atom)| {
            let num_unbound =
                atom.terms.iter().filter(|it| value(**it, bindings).is_none()).count();
            (num_unbound > 0, num_unbound == atom.terms.len(), num_unbound)
        });
        if let Some((at, atom)) = narrowest {
            let rest = [&conjuncts[..at], &conjuncts[at + 1..]].concat();
            let start: Fact = [atom.predicate]
                .into_iter()
                .chain(atom.terms.iter().map_while(|it| value(*it, bindings)))
                .collect();
            let unbound: Vec<_> = atom
                .terms
                .iter()
                .filter_map(|term| match *term {
                    Term::Variable(at) if bindings[at].is_none() => Some(at),
                    _ => None,
                })
                .collect();
            return with_prefix(self.facts, &start)
                .filter(|fact| fact.len() == atom.terms.len() + 1)
                .try_for_each(|fact| {
                    let fits = atom
                        .terms
                        .iter()
                        .zip(&fact[1..])
                        .all(|(term, entity)| self.bind(*term, *entity, bindings));
                    let outcome = if fits {
                        self.solve(open, &rest, bindings, visit)
                    } else {
                        ControlFlow::Continue(())
                    };
                    unbound.iter().for_each(|at| bindings[*at] = None);
                    outcome
                });
        }
        match open.iter().copied().find(|at| bindings[*at].is_none()) {
            Some(at) => self.world.types.keys().try_for_each(|entity| {
                let outcome = if self.bind(Term::Variable(at), *entity, bindings) {
                    self.solve(open, conjuncts, bindings, visit)
                } else {
                    ControlFlow::Continue(())
                };
                bindings[at] = None;
                outcome
            }),
            None if conjuncts.iter().all(|it| self.holds(it, bindings)) => visit(bindings),
            None => ControlFlow::Continue(()),
        }
    }

    /// Adds to `changes` what an effect would delete and add.
    pub fn changes(&self, effect: &Formula, bindings: &mut Bindings, changes: &mut Changes) {
        match effect {
            Formula::Atom(atom) => changes.added.extend(ground(atom, bindings)),
            Formula::Not(body) => {
                if let Formula::Atom(atom) = &**body {
                    changes.deleted.extend(ground(atom, bindings));
                }
            }
            Formula::And(parts) => {
                parts.iter().for_each(|part| self.changes(part, bindings, changes))
            }
            Formula::When(condition, body) if self.holds(condition, bindings) => {
                self.changes(body, bindings, changes)
            }
            Formula::ForAll(open, body) => {
                let _ = self.solve(open, &[], bindings, &mut |it| {
                    self.changes(body, it, changes);
                    ControlFlow::Continue(())
                });
            }
            Formula::When(..) | Formula::Equal(..) | Formula::Or(_) | Formula::Exists(..) => {}
        }
    }

    /// Binds the term to the entity if it is free and of the right type, and tells whether it then stands for that
    /// entity.
    fn bind(&self, term: Term, entity: Symbol, bindings: &mut Bindings) -> bool {
        match (term, value(term, bindings)) {
            (Term::Variable(at), None) => {
                let fits = self.variables[at]
                    .kind
                    .is_none_or(|kind| self.world.types.get(&entity) == Some(&kind));
                bindings[at] = fits.then_some(entity);
                fits
            }
            (_, bound) => bound == Some(entity),
        }
    }
}

/// The fact that an atom stands for, if all its variables are bound.
pub fn ground(atom: &Atom, bindings: &Bindings) -> Option<Fact> {
    [Some(atom.predicate)]
        .into_iter()
        .chain(atom.terms.iter().map(|it| value(*it, bindings)))
        .collect()
}

fn value(term: Term, bindings: &Bindings) -> Option<Symbol> {
    match term {
        Term::Variable(at) => bindings[at],
        Term::Entity(entity) => Some(entity),
    }
}
