-- The chance that all of k trials pass, and that any does, over the trials of several runs of one suite together.
create or replace macro trial_results_of(run_ids, rule_set := null) as table
with pooled as (
    select suite, task_id, sum(correct) as passes, sum(num_episodes)::bigint as trials
    from task_scores
    where internal.is_under(rule_set, rules, suite) and list_contains(run_ids, run_id)
    group by all
)

select
    suite,
    k,
    round(avg(pass_hat_k(passes, trials, k)), 12) as pass_hat_k,
    round(avg(pass_at_k(passes, trials, k)), 12) as pass_at_k,
    count(*) as num_tasks
from (select *, unnest(range(1, fewest + 1)) as k from (select *, min(trials) over (partition by suite) as fewest from pooled))
group by all
order by suite, k;

create or replace view trial_results as
with counted as (
    select *, min(num_episodes) over (partition by rules, run_id) as fewest
    from task_scores
    where run_id in (select run_id from internal.office_runs where is_complete)
)

select
    rules,
    suite,
    run_id,
    model,
    k,
    round(avg(pass_hat_k(correct, num_episodes, k)), 12) as pass_hat_k,
    round(avg(pass_at_k(correct, num_episodes, k)), 12) as pass_at_k
from (select *, unnest(range(1, fewest + 1)) as k from counted)
group by all;
