-- What the HTML report shows of the runs in the JSON list $1, under the rule set $2.

-- name: templates
select run_id, template, first_task_id, num_tasks, score
from template_results
where list_contains(from_json($1, '["varchar"]'), run_id) and internal.is_under($2, rules, suite)
order by first_task_id, run_id

-- name: pairs
-- The difference and the interval of `compare_runs`, for every two runs of a suite at once.
with scores as materialized (
    select
        suite, run_id, measure, cluster as template, task_id, score, scope, failures_of,
        coalesce(regexp_replace(conditions, '(; )?prompts \w+', ''), '') as conditions
    from internal.measured_tasks($2)
    where list_contains(from_json($1, '["varchar"]'), run_id) and is_fair
),

sizes as (
    select run_id, measure, count(*) as num_tasks, count(*) filter (score < 1) as num_failed, any_value(conditions) as conditions, any_value(failures_of) as failures_of, any_value(scope) as scope
    from scores
    group by run_id, measure
),

templates as (
    select
        a.run_id as run_a, b.run_id as run_b, measure,
        count(*) as size, sum(a.score - b.score) as total,
        count(*) filter (a.score < 1) as failed_a, count(*) filter (b.score < 1) as failed_b,
        sum(total) over pair / sum(size) over pair as difference
    from scores as a
    inner join scores as b using (suite, measure, task_id)
    where a.run_id < b.run_id
    group by run_a, run_b, measure, a.template
    window pair as (partition by run_a, run_b, measure)
),

pairs as (
    select
        run_a, run_b, measure, sum(size)::bigint as shared, sum(failed_a) as failed_a, sum(failed_b) as failed_b,
        round(any_value(difference), 12) + 0 as gap,
        run_a not in (from internal.scaled_runs($2)) as is_rate,
        count(*) filter (round(total, 9) <> 0) as num_differing_templates,
        student_t_975(count(*) - 1) * nullif(internal.clustered_error(total - size * difference, size), 0) as margin
    from templates
    group by run_a, run_b, measure
)

select
    run_a, run_b, pairs.measure, shared as num_tasks, num_differing_templates,
    case
        when a.conditions <> b.conditions then 'they ran under different conditions'
        when a.failures_of is distinct from b.failures_of
            or (shared = failed_a and shared = a.num_failed and shared = b.num_tasks and shared < a.num_tasks)
            or (shared = failed_b and shared = b.num_failed and shared = a.num_tasks and shared < b.num_tasks)
            then 'one has just the tasks that a run failed'
        when (a.scope = b.scope) is not true then 'one has only a part of the tasks, which is no fair sample'
        when margin is null then 'the templates do not vary'
    end as withheld,
    if(a.conditions = b.conditions, gap, null) as difference,
    is_rate,
    if(withheld is null, greatest(if(is_rate, -1, null), gap - margin), null) as low,
    if(withheld is null, least(if(is_rate, 1, null), gap + margin), null) as high
from pairs
inner join sizes as a on a.run_id = run_a and a.measure = pairs.measure
inner join sizes as b on b.run_id = run_b and b.measure = pairs.measure
order by run_a, run_b, pairs.measure
