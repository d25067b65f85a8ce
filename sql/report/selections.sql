-- What reports select from one view as it is.

-- name: audit
select * from internal.audit_with($2::varchar) where suite = coalesce($1, suite) order by suite, severity, finding, task_id

-- name: compare
select $1 as run_a, $2 as run_b, $3 as rules, * from compare_runs($1, $2, rule_set := $3)

-- name: headers
select source, path, header::varchar as header
from internal.run_headers
inner join internal.holdings on content_id = file_id
where run_id = $1
qualify row_number() over (partition by file_id order by source <> '.', source) = 1
order by path

-- name: leaderboard
select * exclude (place) from internal.selected_runs($1::json) order by place

-- name: models_of_suite
select distinct model from internal.named_runs where suite = coalesce($1, suite) order by model

-- name: published
select * from published_results

-- name: published_checks
select * from published_checks order by model, domain_order(domain), suite

-- name: rule_set
select sql from rule_sets where rules = $1

-- name: task_ids
select task_id from internal.office_tasks where suite = $1 order by domain_order(domain), len(task_id), task_id
