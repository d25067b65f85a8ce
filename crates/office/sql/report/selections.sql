-- What reports select from one view as it is.

-- name: leaderboard
select * exclude (place) from internal.selected_runs($1::json) order by place

-- name: published
select * from published_results

-- name: published_checks
select * from published_checks order by model, domain_order(domain), suite
