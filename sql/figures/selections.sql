-- What figures select from one view as it is.

-- name: agentbench_outcomes
select * exclude (is_latest) from agentbench.outcomes
where is_latest and suite = $1 and internal.is_chosen($2::json, agent, 'all', run_id)
order by task, agent, outcome_class

-- name: error_breakdown
select * from error_breakdown where rules = $1 and run_id = $2 order by kind = 'other', harmless_failures + side_effects desc, kind

-- name: key_lengths
select * from key_lengths where suite = $1 order by num_ground_truth_actions

-- name: template_histogram
select * from template_histogram where rules = $1 and run_id = $2 order by percent_correct

-- name: trend
select * from side_effect_trend

-- name: keep_standings
-- Six figures read this view, which takes long to plan.
create or replace temporary table all_standings as from standings
