-- Why runs failed.

-- name: gather
-- Those of the run $1 under the rule set $2, on its task set $3 or on all. Diagnosing is costly, so it is done once for the next two.
create or replace temporary table gathered_failures as
select suite, run_id, model, task_id, template, kind
from internal.failures_under($2, only_runs := [$1::varchar])
where template is not distinct from coalesce($3, template)

-- name: kinds
-- The columns are those of `failure_kinds`.
select
    suite, run_id, model, kind,
    count(*) as num_failures,
    count(*) / sum(count(*)) over () as share,
    list_sort(list(distinct task_id))[:3] as example_ids
from temp.gathered_failures
group by suite, run_id, model, kind
order by num_failures desc, kind

-- name: worst_templates
-- $1 is the run again.
with kinds as (
    select template, kind, count(*) as size, min(task_id) as example_id from temp.gathered_failures group by all
),

sizes as (
    select if(task_set = suite, cluster, task_set) as template, task_set <> suite as is_task_set, count(*) as num_episodes
    from internal.counted_episodes
    where run_id = $1
    group by all
)

select template, sum(size)::bigint as num_failures, num_episodes, first(kind order by size desc, kind) as kind, first(example_id order by size desc, kind) as example_id
from kinds
inner join sizes using (template)
where num_episodes > 1
group by template, is_task_set, num_episodes
-- Task sets differ too much in size for their counts to be compared.
order by sum(size) / if(is_task_set, num_episodes, 1) desc, example_id
limit 10

-- name: num_unscored
-- How many failures of the run $1 its benchmark leaves out of the score.
select count(*) from internal.episodes_under(null) where $1 in (run_id, run_id || '/' || task_set) and reward < 1 and score is null

-- name: failed_tasks
select distinct task_id from internal.episodes_under(null) where $1 in (run_id, run_id || '/' || task_set) and reward < 1
order by all

-- name: regressions
-- The tasks on which the run $2 passes less often than $1, or does harm more often, under the rule set $3.
with tasks as (
    select
        task_id,
        any_value(a) filter (measure <> 'side effects') as score_a,
        any_value(b) filter (measure <> 'side effects') as score_b,
        coalesce(bool_or(b > a) filter (measure = 'side effects'), false) as is_more_harmful
    from internal.pairs($1, $2, $3)
    group by task_id
    having score_a > score_b or is_more_harmful
)

select
    task_id, score_a, score_b,
    coalesce(mode(kind order by trial), 'other') as kind,
    coalesce(arg_min(reason, trial), '') as reason,
    is_more_harmful
from tasks
left join (
    select * exclude (template)
    from internal.failures_under($3, only_runs := (select list(run_id) from internal.runs where starts_with($2, run_id)))
    where $2 in (run_id, run_id || '/' || template)
) using (task_id)
group by task_id, score_a, score_b, is_more_harmful
order by regexp_replace(task_id, '\d+$', ''), len(task_id), task_id

-- name: outcomes
-- Every episode of the runs in the JSON list $1, with why it failed under the rule set $2.
select
    episode_id, run_id, task_id, trial, is_harmful, reward >= 1 as is_passed,
    coalesce(kind, 'other') as kind, coalesce(reason, '') as reason
from internal.episodes_under($2)
left join (select episode_id, kind, reason from internal.failures_under($2, only_runs := from_json($1, '["varchar"]'))) using (episode_id)
where list_contains(from_json($1, '["varchar"]'), run_id) and reward is not null and run_id not in (from internal.scaled_runs($2))
order by run_id, task_id, trial

-- name: of_task
-- Why the run $1 failed the task $3 under the rule set $2, for each trial that it failed.
select episode_id, kind, reason from internal.failures_under($2, only_runs := [$1::varchar]) where run_id = $1 and task_id = $3
