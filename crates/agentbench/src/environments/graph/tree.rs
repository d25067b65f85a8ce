//! A variable is a tree of steps, which is evaluated only when it is listed or submitted.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

pub const NAMESPACE: &str = "http://rdf.freebase.com/ns/";

/// The predicates that an agent is shown and may follow, by name.
pub type Schema = HashMap<String, Predicate>;

#[derive(Deserialize, Serialize)]
pub struct Predicate {
    pub is_attribute: bool,
    pub range: String,
}

/// The trees of one episode. A tree is the position of its last step, so equal trees have equal numbers.
#[derive(Clone, Default)]
pub struct Trees(IndexSet<Step>);

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Step {
    Entity(String),
    Hop {
        from: usize,
        relation: String,
    },
    Intersection(usize, usize),
    /// An `argmax` or `argmin`. Upstream's quirk: the step only gives each node its values, and the best is chosen at
    /// the root, after any later steps.
    Best {
        of: usize,
        attribute: String,
        range: String,
        is_largest: bool,
    },
    Count(usize),
}

/// What a graph is asked about a tree.
pub struct Query {
    pub trees: Trees,
    pub root: usize,
    pub wanted: Wanted,
    /// The entities that the tree starts from, which are left out of its members.
    pub leaves: BTreeSet<String>,
    /// Whether its `Best` step, if it has one, is an `argmax`.
    pub is_largest: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Predicates,
    Members,
    Count,
}

impl Trees {
    pub fn add(&mut self, step: Step) -> usize {
        self.0.insert_full(step).0
    }

    pub fn step(&self, tree: usize) -> &Step {
        &self.0[tree]
    }

    /// The steps of a tree, each once and after those that it builds on.
    pub fn steps(&self, root: usize) -> BTreeSet<usize> {
        let mut steps = BTreeSet::from([root]);
        for at in (0..=root).rev() {
            if steps.contains(&at) {
                steps.extend(self.0[at].inputs());
            }
        }
        steps
    }

    /// Counts the steps of a tree that pass the test, each as often as the tree uses it.
    pub fn count(&self, root: usize, is_counted: impl Fn(&Step) -> bool) -> usize {
        let mut counts = Vec::new();
        for step in self.0.iter().take(root + 1) {
            counts.push(step.inputs().fold(is_counted(step).into(), |sum: usize, input| {
                sum.saturating_add(counts[input])
            }));
        }
        counts[root]
    }

    /// Makes the query for a tree. It is `None` where upstream's fails: that has room for one `argmax` or for counts,
    /// and cannot list a count.
    pub fn query(&self, root: usize, wanted: Wanted) -> Option<Query> {
        let num_superlatives = self.count(root, |it| matches!(it, Step::Best { .. }));
        let num_counts = self.count(root, |it| matches!(it, Step::Count(_)));
        let wanted = match (num_superlatives, num_counts) {
            (0 | 1, 0) => wanted,
            (0, _) if wanted == Wanted::Members => Wanted::Count,
            _ => return None,
        };
        let steps: Vec<_> = self.steps(root).into_iter().map(|at| &self.0[at]).collect();
        let leaf = |step: &&Step| if let Step::Entity(id) = step { Some(id.clone()) } else { None };
        // A tree that is only an entity has that entity as its member.
        let leaves: BTreeSet<String> =
            if steps.len() > 1 { steps.iter().filter_map(leaf).collect() } else { BTreeSet::new() };
        Some(Query {
            trees: self.clone(),
            root,
            wanted,
            leaves,
            is_largest: steps.iter().any(|it| matches!(it, Step::Best { is_largest: true, .. })),
        })
    }
}

impl Step {
    fn inputs(&self) -> impl Iterator<Item = usize> {
        match *self {
            Step::Entity(_) => [None, None],
            Step::Hop { from: input, .. } | Step::Best { of: input, .. } | Step::Count(input) => {
                [Some(input), None]
            }
            Step::Intersection(first, second) => [Some(first), Some(second)],
        }
        .into_iter()
        .flatten()
    }
}
