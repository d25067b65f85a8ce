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

-- name: stored_suites
select suite, coalesce(internal.upstream_version(suite_hash) = 'v2', false) as is_published from internal.suites order by suite_id

-- name: trend
select round(regr_slope(side_effect_rate, completion_rate), 10) as slope, round(regr_intercept(side_effect_rate, completion_rate), 10) as intercept
from temp.all_standings

-- name: keep_standings
-- Several figures read each of these three, which take long to work out.
create or replace temporary table all_standings as from standings

-- name: keep_leaderboard
-- Under every rule set, of the models of the selection $1 and of GPT-4, which they are compared with.
create or replace temporary table whole_leaderboard as
from internal.leaderboard_of(
    []::varchar[],
    only_models := if(len(internal.chosen($1::json, 'models')) = 0, [], internal.chosen($1::json, 'models') || ['gpt-4'])
)

-- name: keep_chosen_runs
create or replace temporary table chosen_runs as from internal.selected_runs($1::json) where is_complete
