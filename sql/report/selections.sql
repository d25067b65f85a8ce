-- What reports select from one view as it is.

-- name: audit
select * from internal.audit_with($2::varchar) where suite = coalesce($1, suite) order by suite, severity, finding, task_id

-- name: compare
select $1 as run_a, $2 as run_b, $3 as rules, * from internal.compared_runs($1, $2, $3)

-- name: compare_published
select * from internal.compared_with_published($1, $2, $3)

-- name: run_scores
select * from run_scores where list_contains($1::json::varchar[], run_id) order by run_id, task_set

-- name: headers
select source, path, header::varchar as header
from internal.run_headers
inner join internal.source_files using (content_id)
where run_id = $1
qualify row_number() over (partition by content_id order by source <> '.', source) = 1
order by path

-- name: models_of_suite
select distinct model from internal.runs where suite = coalesce($1, suite) order by model

-- name: rule_set
select sql from rule_sets where rules = $1

-- name: scaled_runs
select run_id from internal.scaled_runs($1)

-- name: task_ids
-- Every task of the stored suite $1, or else the tasks that the run $2 played.
select task_id
from (
    select task_id, domain, task_set from internal.tasks where suite = $1 and suite_id is not null
    union
    select task_id, domain, task_set from internal.counted_episodes where suite_id is null and $2 in (run_id, run_id || '/' || task_set)
)
order by domain_order(domain), task_set, len(task_id), task_id

-- name: suites
select suite, coalesce(suite_hash, '') as suite_hash
from internal.suites
full join (select distinct suite from internal.runs) using (suite)
order by suite

-- name: task_sets
-- Each file's task sets, of the runs that the selection $1 allows.
select distinct content_id, benchmark, suite, run_id, task_set
from internal.parts as part
where run_id is not null and internal.is_run_selected($1::json, part)

-- name: fault_rate
-- The share of its calls that were made to fail in the run $1.
select coalesce(max(try_cast(regexp_extract(conditions, '(^|; )faults ([^;]+)', 2) as double)), 0) from internal.runs where run_id = $1

-- name: unlike_conditions
-- The task sets on which our runs $1 and $2 differ in more than their prompts and their faults.
select difference from internal.unlike_conditions where $1 in (id_a, id_a || '/' || task_set) and $2 in (id_b, id_b || '/' || task_set)
