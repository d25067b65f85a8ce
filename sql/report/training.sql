-- What is exported for other tools.

-- name: runs
-- The runs that the selection $1 chose. Scripts' runs count only if they were named, or if there are no others.
with chosen as (
    select run_id, suite, model, is_agentbench, coalesce(is_scripted, starts_with(model, 'scripted-')) as is_scripted
    from internal.named_runs
    left join (select run_id, is_scripted from internal.runs) using (run_id)
    where suite = coalesce($1::json ->> 'suite', suite) and internal.is_chosen($1::json, model, tool_selection, run_id)
),

headers as (
    select distinct on (run_id) run_id, header -> 'settings' as settings from internal.run_headers
)

select
    chosen.*,
    -- ReAct's transcripts have their calls as text.
    settings is not null and (settings ->> 'loop') is distinct from 'text' as has_native_calls,
    settings ->> 'system_prompt' as system_prompt,
    settings ->> 'tools' as tools,
    coalesce(training_rules, '') as training_rules
from chosen
left join internal.suite_rules using (suite)
left join headers using (run_id)
qualify not is_scripted or bool_and(is_scripted) over ()
    or json_array_length($1::json -> 'models') + json_array_length($1::json -> 'run_ids') > 0
order by suite, run_id

-- name: samples
-- AgentBench's graded samples in the runs of the JSON list $1.
select
    suite,
    run_id,
    task as task_set,
    task_id,
    trial,
    coalesce(question, '') as request,
    coalesce(labels, []) as reference,
    reward,
    if(status = 'completed', '', status) as error,
    coalesce(messages, []) as lines,
    coalesce(header::json ->> '$.part_settings.tools', header::json ->> '$.settings.tools') as tools
from internal.bench_graded()
where is_scored and list_contains(from_json($1, '["varchar"]'), run_id)
order by suite, task, len(task_id), task_id, run_id, trial

-- name: scores
-- Each score of the runs that the selection $1 chose, from 0 to 1. A score that is withheld has no row.
with ranked as (
    select * from internal.selected_runs($1::json) where completion_rate is not null
),

scores as (
    select run_id, model, suite as name, false as lower_is_better, completion_rate as score, completion_low as low, completion_high as high
    from ranked
    union all
    select run_id, model, suite || ' side effects', true, side_effect_rate, side_effect_low, side_effect_high from ranked
    union all
    select run_id, agent, task, false, score / 100, score_low / 100, score_high / 100
    from agentbench.scores
    where score is not null and basis = 'samples' and internal.is_bench_selected($1::json, suite, agent, run_id)
)

-- The format wants `DEVELOPER/MODEL`.
select scores.* exclude (model), if(contains(id, '/') or vendor is null, id, lower(vendor) || '/' || id) as model_id, open_weights
from scores
left join models using (model)
cross join (select coalesce(models.model_id, scores.model) as id)
order by run_id, lower_is_better, name
