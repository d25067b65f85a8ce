-- What reports select from one view as it is.

-- name: leaderboard
select * exclude (place) from internal.selected_runs($1::json) order by place

-- name: published
select * from published_results

-- name: published_checks
select * from published_checks order by model, domain_order(domain), suite

-- name: reasons
-- Why the runs in the JSON list $1 failed the task $2.
select episode_id, reason from internal.failures_under(null, only_runs := from_json($1, '["varchar"]')) where task_id = $2
