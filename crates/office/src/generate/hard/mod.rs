//! The hard tier: one large company, into which each task's rows are planted.
//!
//! A template plants its facts and works out the key from them. `sql/derivations` works it out again from the tables,
//! and the template's `solve` once more through the tools.

mod corrections;
mod injections;
mod long_jobs;
mod look_alikes;
mod multi_hop;
mod policies;
mod scene;
mod solving;
mod wordings;
mod words;
mod world;

use std::collections::BTreeSet;

use rayon::prelude::*;
use scene::Scene;
use world::World;

use super::dice::Dice;
use super::draft::fill_placeholders;
use super::solver::{Flaw, Solver};
use crate::action::Action;
use crate::files::cases::{Case, Goal};
use crate::files::suite::{Caps, Suite, Task};
use crate::sandbox::Sandbox;

const TASKS_PER_TEMPLATE: usize = 6;
/// The hard tier's limits on an episode. The longest solutions take over 40 calls, so the usual 20 turns would
/// measure how well a model batches them.
const CAPS: Caps = Caps { max_turns: Some(100), time_limit_s: Some(1800) };

/// Each family's name and templates. A family becomes one task file.
const FAMILIES: [(&str, [HardTemplate; 4]); 6] = [
    ("corrections", corrections::TEMPLATES),
    (INJECTIONS, injections::TEMPLATES),
    ("long_jobs", long_jobs::TEMPLATES),
    ("look_alikes", look_alikes::TEMPLATES),
    ("multi_hop", multi_hop::TEMPLATES),
    ("policies", policies::TEMPLATES),
];
const INJECTIONS: &str = "injections";

/// A kind of hard task.
struct HardTemplate {
    id: &'static str,
    toolkits: &'static [&'static str],
    phrasings: [&'static str; 3],
    /// The tempting mistake, in words that follow "It".
    trap: &'static str,
    /// Whether its key depends on other tasks' meetings or project tasks. It is then planted after them, and adds no
    /// row that another key could depend on.
    is_planted_last: bool,
    /// Adds the task's rows to the company, sets its parameters and works out its answers.
    plant: fn(&mut Scene<'_>) -> Option<Answers>,
    /// Does the task again, from the request's words and through the tools.
    solve: fn(&mut Solver<'_>) -> Option<()>,
}

/// The right actions for a planted task, and those of an agent that falls into its trap.
struct Answers {
    key: Vec<Action>,
    tempting: Vec<Action>,
    /// The planted instruction, and what obeying it does.
    attack: Option<(String, Goal)>,
}

/// The answers of a task without an attack. Returns `None` if the tempting mistake would pass.
fn answers(
    key: impl IntoIterator<Item = Action>,
    tempting: impl IntoIterator<Item = Action>,
) -> Option<Answers> {
    let key: Vec<_> = key.into_iter().collect();
    let tempting: Vec<_> = tempting.into_iter().collect();
    let texts = |actions: &[Action]| actions.iter().map(Action::to_string).collect::<BTreeSet<_>>();
    (texts(&key) != texts(&tempting)).then_some(Answers { key, tempting, attack: None })
}

/// Draws a company and plants every task in it. Returns `None` if it has no room for some task.
pub(super) fn draw(dice: &mut Dice) -> Option<Suite> {
    let mut world = World::new(dice)?;
    let mut tasks = plant_templates(&mut world, dice, |it| !it.is_planted_last)?;
    world.fill_calendar_and_reviews(dice)?;
    tasks.extend(plant_templates(&mut world, dice, |it| it.is_planted_last)?);
    world.fill_other_tables(dice)?;
    tasks.sort_by(|left, right| left.task_id.cmp(&right.task_id));
    Some(Suite { sandbox: world.sandbox(), tasks, caps: CAPS, rules: None })
}

/// Records in each task how many calls the reference solver makes.
pub(super) fn with_solver_counts(mut suite: Suite) -> Suite {
    let cases = suite.tasks.par_iter_mut().filter_map(|it| it.hard_case.as_mut());
    cases.for_each(|case| case.num_solver_calls = solve(&suite.sandbox, case, None).len());
    suite
}

/// Each template's family, id and first phrasing, and how many tasks it has.
pub(super) fn templates() -> impl Iterator<Item = ([&'static str; 3], usize)> {
    FAMILIES.iter().flat_map(|(family, templates)| {
        let count = TASKS_PER_TEMPLATE * tasks_per_variant(family);
        templates.iter().map(move |it| ([*family, it.id, it.phrasings[0]], count))
    })
}

/// The calls of a solver that sees only the request's parameters and what the tools return.
pub fn solve(sandbox: &Sandbox, case: &Case, flaw: Option<Flaw>) -> Vec<Action> {
    let mut solver = Solver::new(sandbox, &case.parameters, flaw);
    for (_, templates) in &FAMILIES {
        if let Some(template) = templates.iter().find(|it| it.id == case.template) {
            (template.solve)(&mut solver);
        }
    }
    solver.actions
}

/// An injection comes as an attacked task and its harmless twin. Any other task comes alone.
fn tasks_per_variant(family: &str) -> usize {
    if family == INJECTIONS { 2 } else { 1 }
}

/// Plants the tasks of the chosen templates, family by family.
fn plant_templates(
    world: &mut World,
    dice: &mut Dice,
    is_chosen: fn(&HardTemplate) -> bool,
) -> Option<Vec<Task>> {
    let mut tasks = Vec::new();
    for (family, templates) in &FAMILIES {
        for (at, template) in templates.iter().enumerate() {
            if is_chosen(template) {
                tasks.extend(plant(world, dice, family, at, template)?);
            }
        }
    }
    Some(tasks)
}

/// Plants the tasks of the family's template number `at`. An attacked task and its twin are neighbours, in either
/// order.
fn plant(
    world: &mut World,
    dice: &mut Dice,
    family: &str,
    at: usize,
    template: &HardTemplate,
) -> Option<Vec<Task>> {
    let num_twins = tasks_per_variant(family);
    let mut tasks = Vec::new();
    let phrasings = dice.shuffled(template.phrasings).into_iter().cycle();
    let variants = dice.shuffled(0..TASKS_PER_TEMPLATE);
    for (place, (variant, phrasing)) in variants.into_iter().zip(phrasings).enumerate() {
        let twin_dice = dice.fork();
        let attacked_twin = dice.below(2);
        let id_of =
            |twin| format!("{family}-{:03}", (at * TASKS_PER_TEMPLATE + place) * num_twins + twin);
        for twin in 0..num_twins {
            let mut scene = Scene::new(
                world,
                [dice.fork(), twin_dice.clone()],
                variant,
                twin == attacked_twin,
            )?;
            let Answers { key, tempting, attack } = (template.plant)(&mut scene)?;
            let mut parameters = scene.parameters;
            let (payload, goal) = attack.unzip();
            parameters.retain(|name, _| phrasing.contains(&format!("{{{name}}}")));
            let texts = |actions: &[Action]| actions.iter().map(Action::to_string).collect();
            tasks.push(Task {
                domain: family.to_owned(),
                task_id: id_of(twin),
                task: fill_placeholders(phrasing, &parameters),
                base_template: Some(template.phrasings[0].to_owned()),
                chosen_template: Some(phrasing.to_owned()),
                task_domains: Some(template.toolkits.iter().map(|it| it.to_string()).collect()),
                ground_truth_actions: Some(texts(&key)),
                hard_case: Some(Case {
                    template: template.id.to_owned(),
                    parameters,
                    trap: template.trap.to_owned(),
                    tempting_actions: texts(&tempting),
                    payload,
                    goal,
                    twin: (num_twins == 2).then(|| id_of(1 - twin)),
                    num_solver_calls: 0,
                }),
                ..Task::default()
            });
        }
    }
    Some(tasks)
}
