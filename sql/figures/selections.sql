-- What figures select from one view as it is.

-- name: agentbench_outcomes
select outcomes.* exclude (is_latest), agent as model, model_label as label, is_highlighted
from agentbench.outcomes
inner join temp.run_labels using (run_id)
where is_latest and suite = $1 and internal.is_chosen($2::json, agent, 'all', run_id)
order by task, agent, outcome_class

-- name: failure_kinds
-- The rows of `failure_kinds` for the run $2 under the rule set $1, with how many of each kind did harm.
select
    $1 as rules, suite, run_id, model, kind,
    count(*) filter (is_harmful is not true) as harmless_failures,
    count(*) filter (is_harmful) as side_effects,
    count(*) as num_failures
from internal.failures_under($1, only_runs := [$2::varchar])
inner join (select episode_id, is_harmful from internal.episodes_under($1) where run_id = $2) using (episode_id)
group by suite, run_id, model, kind
order by num_failures desc, kind

-- name: key_lengths
select * from key_lengths where suite = $1 order by num_ground_truth_actions

-- name: template_histogram
select * from template_histogram where rules = $1 and run_id = $2 order by percent_correct

-- name: stored_suites
select suite, coalesce(internal.upstream_version(suite_hash) = 'v2', false) as is_published from internal.suites order by suite_id

-- name: trend
select round(regr_slope(side_effect_rate, completion_rate), 10) as slope, round(regr_intercept(side_effect_rate, completion_rate), 10) as intercept
from temp.all_standings
where internal.is_chosen($1::json, model, tool_selection, coalesce(run_id, ''))

-- name: keep_standings
-- Several figures read each of these three, which take long to work out.
-- If no run was made here, the user's are those that were imported and are not published.
create or replace temporary table all_standings as
select
    *,
    exists (from temp.highlighted where name in (model, label))
    or if(bool_or(harness = 'workbench') over (), harness is not distinct from 'workbench', is_own) as is_highlighted
from standings

-- name: keep_leaderboard
-- Under every rule set, of the models of the selection $1 and of GPT-4, which they are compared with.
create or replace temporary table whole_leaderboard as
from internal.leaderboard_of(
    []::varchar[],
    only_models := if(len(internal.chosen($1::json, 'models')) = 0, [], internal.chosen($1::json, 'models') || ['gpt-4'])
)
-- A model's plain runs stand for it, if it has any.
qualify conditions is not distinct from first_value(conditions) over (partition by rules, suite, model order by conditions nulls first)

-- name: keep_chosen_runs
-- Runs under different conditions are never drawn together, so a suite keeps only its plain ones, if a model has any.
create or replace temporary table chosen_runs as
from internal.selected_runs($1::json)
where is_complete
qualify conditions is not distinct from first_value(conditions) over (partition by rules, suite order by is_scripted, conditions nulls first)
order by place
