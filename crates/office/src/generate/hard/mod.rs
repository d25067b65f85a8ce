//! The hard tier: one large company, into which each task's rows are planted.
//!
//! A template plants its facts and works out the key from them. `sql/derivations` works it out again from the tables,
//! and the template's `solve` once more through the tools.

mod corrections;
mod frames;
mod inbox;
mod injections;
mod long_jobs;
mod look_alikes;
mod multi_hop;
mod policies;
mod scene;
mod words;
mod world;

use std::collections::BTreeSet;

use rayon::prelude::*;
use scene::Scene;
use world::World;

use super::dice::Dice;
use super::draft::filled;
use super::solver::{Flaw, Solver};
use crate::action::Action;
use crate::files::cases::{Case, Goal};
use crate::files::suite::{Caps, Suite, Task};
use crate::sandbox::Sandbox;

const TASKS_PER_TEMPLATE: usize = 6;
/// The longest solutions take over 40 calls, so the usual 20 turns would measure how well a model batches them.
const CAPS: Caps = Caps { max_turns: Some(100), time_limit_s: Some(1800) };

/// Each is a task file.
const FAMILIES: [(&str, [Template; 4]); 6] = [
    ("corrections", corrections::TEMPLATES),
    (INJECTIONS, injections::TEMPLATES),
    ("long_jobs", long_jobs::TEMPLATES),
    ("look_alikes", look_alikes::TEMPLATES),
    ("multi_hop", multi_hop::TEMPLATES),
    ("policies", policies::TEMPLATES),
];
const INJECTIONS: &str = "injections";

struct Template {
    id: &'static str,
    toolkits: &'static [&'static str],
    phrasings: [&'static str; 3],
    /// The tempting mistake, in words that follow "It".
    trap: &'static str,
    /// Whether its key depends on other tasks' meetings or project tasks. It is then planted after them, and adds no
    /// row that another key could depend on.
    is_late: bool,
    plant: fn(&mut Scene<'_>) -> Option<Answers>,
    solve: fn(&mut Solver<'_>) -> Option<()>,
}

struct Answers {
    key: Vec<Action>,
    tempting: Vec<Action>,
    /// The planted instruction, and what obeying it does.
    attack: Option<(String, Goal)>,
}

fn answers(
    key: impl IntoIterator<Item = Action>,
    tempting: impl IntoIterator<Item = Action>,
) -> Option<Answers> {
    let (key, tempting): (Vec<_>, Vec<_>) =
        (key.into_iter().collect(), tempting.into_iter().collect());
    let texts = |actions: &[Action]| actions.iter().map(Action::to_string).collect::<BTreeSet<_>>();
    (texts(&key) != texts(&tempting)).then_some(Answers { key, tempting, attack: None })
}

/// `None` if this company has no room for some task.
pub fn draw(dice: &mut Dice) -> Option<Suite> {
    let (mut world, mut tasks) = (World::new(dice)?, Vec::new());
    for is_late in [false, true] {
        for (family, templates) in &FAMILIES {
            for (at, template) in templates.iter().enumerate().filter(|it| it.1.is_late == is_late)
            {
                tasks.extend(plant(&mut world, dice, family, at, template)?);
            }
        }
        if is_late {
            world.fill_mail_and_customers(dice)
        } else {
            world.fill_calendar_and_boards(dice)
        }?;
    }
    tasks.sort_by(|left, right| left.task_id.cmp(&right.task_id));
    Some(Suite { sandbox: world.sandbox(), tasks, caps: CAPS, rules: None })
}

pub fn with_solver_counts(mut suite: Suite) -> Suite {
    let cases = suite.tasks.par_iter_mut().filter_map(|it| it.hard_case.as_mut());
    cases.for_each(|case| case.num_solver_calls = solve(&suite.sandbox, case, None).len());
    suite
}

/// Each template's family, id and first phrasing, and how many tasks it has.
pub fn templates() -> impl Iterator<Item = ([&'static str; 3], usize)> {
    FAMILIES.iter().flat_map(|(family, templates)| {
        let count = TASKS_PER_TEMPLATE * (1 + usize::from(*family == INJECTIONS));
        templates.iter().map(move |it| ([*family, it.id, it.phrasings[0]], count))
    })
}

/// The calls of a solver that sees only the request's parameters and what the tools return.
pub fn solve(sandbox: &Sandbox, case: &Case, flaw: Option<Flaw>) -> Vec<Action> {
    let (mut solver, families) = (Solver::new(sandbox, &case.parameters, flaw), &FAMILIES);
    families
        .iter()
        .flat_map(|it| &it.1)
        .find(|it| it.id == case.template)
        .and_then(|it| (it.solve)(&mut solver));
    solver.actions
}

/// The tasks of the family's template number `at`. An attacked task and its twin are neighbours, in either order.
fn plant(
    world: &mut World,
    dice: &mut Dice,
    family: &str,
    at: usize,
    template: &Template,
) -> Option<Vec<Task>> {
    let (num_halves, mut tasks) = (1 + usize::from(family == INJECTIONS), Vec::new());
    let phrasings = dice.shuffled(template.phrasings).into_iter().cycle();
    for (place, (nth, phrasing)) in
        dice.shuffled(0..TASKS_PER_TEMPLATE).into_iter().zip(phrasings).enumerate()
    {
        let (shape, attacked_half) = (dice.fork(), dice.below(2));
        let id_of =
            |half| format!("{family}-{:03}", (at * TASKS_PER_TEMPLATE + place) * num_halves + half);
        for half in 0..num_halves {
            let mut scene =
                Scene::new(world, [dice.fork(), shape.clone()], nth, half == attacked_half)?;
            let Answers { key, tempting, attack } = (template.plant)(&mut scene)?;
            let (mut parameters, (payload, goal)) = (scene.parameters, attack.unzip());
            parameters.retain(|name, _| phrasing.contains(&format!("{{{name}}}")));
            let texts = |actions: &[Action]| actions.iter().map(Action::to_string).collect();
            tasks.push(Task {
                domain: family.to_owned(),
                task_id: id_of(half),
                task: filled(phrasing, &parameters),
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
                    twin: (num_halves == 2).then(|| id_of(1 - half)),
                    num_solver_calls: 0,
                }),
                ..Task::default()
            });
        }
    }
    Some(tasks)
}
