-- Each task of each AgentBench run. Trials are averaged first, so that every task weighs the same.
create or replace view internal.sample_scores as
select suite, run_id, task as task_set, environment, split, sample_index, task_id, num_planned / num_trials as num_tasks,
    count(*) as num_episodes, round(avg(score), 12) as score
from internal.bench_graded()
where is_latest and is_scored
group by all;

-- What each run's score on each task set stands for. `scope` is `all`, or the domains that it is a whole or a fair sample
-- of, or null for any other part. Where that is a sample, `fair_task_ids` has its tasks. WorkBench's task set is ''.
create or replace view internal.run_scopes as
with domains as (
    select run_id, suite_id, domain, count(*) = any_value(num_tasks) as is_whole
    from internal.partly_answered
    inner join internal.suite_domains using (suite_id, domain)
    group by all
),

office as (
    select
        run_id,
        '' as task_set,
        bool_and(is_whole) as is_whole,
        if(count(*) = any_value(num_domains), 'all', string_agg(domain, ', ' order by domain)) as answered_scope,
        -- A small sample of the whole suite may miss a domain.
        coalesce(any_value(json_array_length(settings, '$.sample.domains')), 0) = 0 as is_drawn_from_all
    from domains
    inner join (select suite_id, count(*) as num_domains from internal.suite_domains group by suite_id) using (suite_id)
    left join internal.run_settings using (run_id)
    group by run_id
),

bench as (
    select run_id, task_set, count(*) >= any_value(num_tasks), 'all', true from internal.sample_scores group by run_id, task_set
),

samples as (
    select run_id, task_set, list(task_id) as task_ids
    from (
        select run_id, task_set, task_id from internal.sampled_tasks
        union all
        select run_id, task_set, task_id from internal.fair_sample('internal.sample_scores')
    )
    group by run_id, task_set
)

select
    run_id,
    task_set,
    case
        when is_whole then answered_scope
        when task_ids is not null then if(is_drawn_from_all, 'all', answered_scope)
    end as scope,
    if(is_whole, null, task_ids) as fair_task_ids
from (from office union all from bench)
left join samples using (run_id, task_set)
union all
select run_id, '', 'all', null from internal.runs anti join office using (run_id);

-- A row for each measure and each task that either run scored, with what `run_scopes` says of both sides.
create or replace macro internal.pairs(run_a, run_b, rule_set) as table
with scores as (
    select
        run_id as name, run_id, '' as task_set, task_id as own_task_id, suite, template, task_id, num_episodes,
        unnest(['completion', 'side effects']) as measure, unnest([score, harm]) as value
    from task_scores
    where internal.is_under(rule_set, rules, suite) and run_id in (run_a, run_b)
    union all
    -- In AgentBench each task set is a measure, and each sample a cluster of its own. Two task sets that are
    -- named outright, as RUN_ID/TASK_SET, are paired by index whatever they are called.
    select name, run_id, task_set, task_id, suite, sample, sample, num_episodes, measure, score
    from (
        select
            *,
            if(bool_and(name <> run_id) over (), environment || '-' || split, task_set) as measure,
            internal.bench_task_id(measure, sample_index) as sample
        from (select *, unnest([run_id, run_id || '/' || task_set]) as name from internal.sample_scores)
        where name in (run_a, run_b)
    )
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
    bool_and(fair_task_ids is null or list_contains(fair_task_ids, own_task_id)) as is_fair
from scores
left join internal.run_scopes using (run_id, task_set)
group by all;

create or replace macro paired_tasks(run_a, run_b, rule_set := null) as table
select measure, suite, template, task_id, a, b, greatest(trials_a, trials_b) as num_trials from internal.pairs(run_a, run_b, rule_set);
