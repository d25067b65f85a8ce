-- What the HTML report shows of the runs in the JSON list $1, under the rule set $2.

-- name: task_sets
select suite, task_set, min(benchmark) as benchmark, coalesce(max(num_trials) > 1, false) as has_trials
from internal.runs
where list_contains(from_json($1, '["varchar"]'), run_id)
group by suite, task_set
order by suite, task_set

-- name: domains
-- The tasks of each domain, and those of them that have a planted instruction.
select
    suite, domain,
    list(task_id order by task_id) as task_ids,
    coalesce(list(task_id order by task_id) filter (hard_case.goal is not null), []) as attacked_ids
from internal.tasks
semi join (from internal.runs where list_contains(from_json($1, '["varchar"]'), run_id)) using (suite_id)
group by suite, domain
order by suite, domain

-- name: labels
select run_id, task_id, trial, label, note
from labels
where list_contains(from_json($1, '["varchar"]'), run_id)
order by all

-- name: templates
select run_id, template, score
from template_results
where list_contains(from_json($1, '["varchar"]'), run_id) and internal.is_under($2, rules, suite)
order by first_task_id, run_id

-- name: pairs
-- The rows of `compare_runs` for many pairs at once. Here $1 lists the pairs, each as two ids, and `pair` is a place in it.
with couples as materialized (
    select generate_subscripts(ids, 1) - 1 as pair, unnest(ids)[1] as id_a, unnest(ids)[2] as id_b
    from (select from_json($1, '[["varchar"]]') as ids)
),

both_sides as (
    select *, not is_a as is_b, false as is_by_index
    from internal.measured_tasks($2)
    inner join (select pair, unnest([id_a, id_b]) as run_id, unnest([true, false]) as is_a from couples) using (run_id)
),

paired_tasks as materialized (
    from internal.paired_scores('both_sides')
)

select tests.*, coalesce(changed_ids, []) as changed_ids
from internal.tests_of_pairs('couples', 'paired_tasks', false, true) as tests
left join (select pair, list(distinct task_id order by task_id) as changed_ids from paired_tasks where is_changed group by pair) using (pair)
order by pair, measure

-- name: unlike_conditions
select id_a, id_b, list(difference order by task_set) as differences
from internal.unlike_conditions
where list_contains(from_json($1, '["varchar"]'), id_a) and list_contains(from_json($1, '["varchar"]'), id_b)
group by id_a, id_b
