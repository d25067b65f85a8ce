//! What a run will cost, before anything is known of how its model behaves.

use std::collections::HashSet;

use workbench_core::episode::journal::Usage;

use super::plan::{Plan, PlannedTask};

pub const ASSUMPTIONS: &str = "the estimate takes a usual number of replies of 150 tokens; the bound takes every episode to its cap, \
     with 1,000 tokens in each reply and in each result; neither counts on a cache, and only a budget is a hard limit";
/// What a windowed conversation and its first message come to.
const WINDOW_TOKENS: usize = 5000;

/// How an episode is taken to go.
#[derive(Clone, Copy)]
struct Assumed {
    num_replies: u32,
    /// How many tokens each reply has, and each result.
    tokens: u32,
    /// How often a model in another role is asked for each reply.
    role_calls: u32,
}

/// What a run will probably cost, and the most that it should, in dollars.
#[derive(Clone, Copy)]
pub struct Forecast {
    pub estimate: f64,
    pub bound: f64,
}

/// The forecast for the attempts that are not among the `finished`, or `None` if a model has no price.
pub fn of(plan: &Plan, finished: &HashSet<(String, u32)>) -> Option<Forecast> {
    plan.prices.get(&plan.priced_as)?;
    let mut forecast = Forecast { estimate: 0.0, bound: 0.0 };
    for (task, _) in plan
        .attempts()
        .filter(|(task, trial)| !finished.contains(&(task.assignment().task_id.clone(), *trial)))
    {
        let cap = task.limits.turns;
        let opening = (plan.set_of(&task).opening_length + task.assignment().request.len()) / 4;
        let num_replies =
            if task.limits.is_cap_fixed { cap.div_ceil(2).min(15) } else { cap.min(4) };
        let usual = Assumed { num_replies, tokens: 150, role_calls: 4 };
        forecast.estimate += cost(plan, &task, opening, usual)?;
        forecast.bound += cost(plan, &task, opening, at_worst(&task))?;
    }
    Some(forecast)
}

/// The bound for an episode of each of the suite's task sets, or 0 where a model has no price.
pub fn episode_bounds(plan: &Plan) -> Vec<f64> {
    let bound = |set_index: usize| {
        let task = plan.tasks().iter().find(|it| it.set_index == set_index)?;
        cost(plan, task, plan.set_of(task).opening_length / 4, at_worst(task))
    };
    (0..plan.suite.sets.len()).map(|it| bound(it).unwrap_or(0.0)).collect()
}

fn at_worst(task: &PlannedTask) -> Assumed {
    Assumed { num_replies: task.limits.turns, tokens: 1000, role_calls: 16 }
}

/// In dollars, an episode whose requests start with `opening` tokens.
fn cost(
    plan: &Plan,
    task: &PlannedTask,
    opening: usize,
    Assumed { num_replies, tokens, role_calls }: Assumed,
) -> Option<f64> {
    let set = plan.set_of(task);
    let price = |model: &str, input: usize, output: u32| {
        plan.prices.get(model)?.price(&Usage {
            input_tokens: input.try_into().ok(),
            output_tokens: Some(output),
            ..Usage::default()
        })
    };
    let mean_input = if set.has_tools {
        opening + num_replies.saturating_sub(1) as usize * tokens as usize
    } else {
        WINDOW_TOKENS
    };
    let roles = plan.options.roles.iter().filter(|(role, _)| set.roles.contains_key(*role));
    let of_roles: Option<f64> = roles.map(|(_, role)| price(&role.model, 1000, 100)).sum();
    Some(
        f64::from(num_replies)
            * (price(&plan.priced_as, mean_input, tokens)? + f64::from(role_calls) * of_roles?),
    )
}
