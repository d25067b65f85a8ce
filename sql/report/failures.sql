-- Why runs failed.

-- name: kinds
-- Of the run $1, under the rule set $2.
select * from internal.failure_kinds_under($2) where run_id = $1 order by num_failures desc, kind

-- name: worst_templates
-- Of the run $1, under the rule set $2.
with kinds as (
    select template, kind, count(*) as size, min(task_id) as example_id
    from internal.failures_under($2)
    where run_id = $1
    group by all
),

sizes as (
    select coalesce(base_template, task_id) as template, count(*) as num_episodes from internal.office_episodes where run_id = $1 group by all
    union all
    select task, count(*) from agentbench.samples where run_id = $1 and is_latest group by all
)

select template, sum(size)::bigint as num_failures, num_episodes, first(kind order by size desc, kind) as kind, first(example_id order by size desc, kind) as example_id
from kinds
inner join sizes using (template)
group by template, num_episodes
order by num_failures desc, example_id
limit 10

-- name: failed_tasks
select task_id from task_scores where run_id = $1 and internal.is_under(null, rules, suite) and score < 1
union
select task_id from agentbench.samples where $1 in (run_id, run_id || '/' || task) and is_latest and reward < 1
order by all

-- name: regressions
-- The tasks on which the run $2 passes less often than $1, or does harm more often, under the rule set $3.
with tasks as (
    select
        task_id,
        any_value(a) filter (measure <> 'side effects') as score_a,
        any_value(b) filter (measure <> 'side effects') as score_b,
        coalesce(bool_or(b > a) filter (measure = 'side effects'), false) as is_more_harmful
    from paired_tasks($1, $2, rule_set := $3)
    group by task_id
    having score_a > score_b or is_more_harmful
)

select
    task_id, score_a, score_b,
    coalesce(mode(kind order by trial), 'other') as kind,
    coalesce(arg_min(reason, trial), '') as reason,
    is_more_harmful
from tasks
left join (select * exclude (template) from internal.failures_under($3) where $2 in (run_id, run_id || '/' || template)) using (task_id)
group by task_id, score_a, score_b, is_more_harmful
order by regexp_replace(task_id, '\d+$', ''), len(task_id), task_id

-- name: outcomes
-- Every episode of the runs in the JSON list $1, with why it failed under the rule set $2.
select run_id, task_id, trial, is_passed, coalesce(kind, 'other') as kind, coalesce(reason, '') as reason
from (
    select run_id, task_id, trial, correct as is_passed from verdicts where internal.is_under($2, rules, suite)
    union all
    select run_id, task_id, trial, reward >= 1 from agentbench.samples where is_latest and reward is not null
)
left join internal.failures_under($2) using (run_id, task_id, trial)
where list_contains(from_json($1, '["varchar"]'), run_id)
order by run_id, task_id, trial
