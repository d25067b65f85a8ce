-- Each task that a run scored, with what the run's score stands for. The measure of a suite with one task set is `completion`.
create or replace macro internal.measured_tasks(asked) as table
select
    answered.*, benchmark, suite, split, scope, conditions, failures_of,
    if(task_set = suite, 'completion', task_set) as measure,
    is_whole or coalesce(list_contains(sample_task_ids, task_id), true) as is_fair
from internal.task_means(asked) as answered
inner join internal.runs using (run_id, task_set);

-- A row for each measure and each task that either run scored.
create or replace macro internal.pairs(run_a, run_b, rule_set) as table
with named as (
    select *, bool_and(name <> run_id) over () as is_by_index
    from (
        select *, unnest([run_id, run_id || '/' || task_set]) as name
        from internal.measured_tasks(rule_set)
        where starts_with(run_a, run_id) or starts_with(run_b, run_id)
    )
    where name in (run_a, run_b)
),

-- Two task sets that are named outright, as RUN_ID/TASK_SET, are paired by index whatever they are called.
indexed as (
    select *, if(is_by_index, benchmark || '-' || split || '-' || regexp_replace(sample_index, '^' || regexp_escape(split) || '-', ''), null) as shared_id
    from named
),

scores as (
    select
        name, suite, num_episodes, scope, is_fair,
        if(cluster = task_id, coalesce(shared_id, cluster), cluster) as template,
        coalesce(shared_id, task_id) as task_id,
        unnest([if(shared_id is null, measure, benchmark || '-' || split), 'side effects']) as measure,
        unnest([score, num_harmful / num_episodes]) as value
    from indexed
)

select
    measure,
    suite,
    template,
    task_id,
    any_value(value) filter (name = run_a) as a,
    any_value(value) filter (name = run_b) as b,
    any_value(num_episodes) filter (name = run_a) as trials_a,
    any_value(num_episodes) filter (name = run_b) as trials_b,
    any_value(scope) filter (name = run_a) as scope_a,
    any_value(scope) filter (name = run_b) as scope_b,
    bool_and(is_fair) as is_fair
from scores
where value is not null
group by all;

create or replace macro paired_tasks(run_a, run_b, rule_set := null) as table
select measure, suite, template, task_id, a, b, greatest(trials_a, trials_b) as num_trials from internal.pairs(run_a, run_b, rule_set);
