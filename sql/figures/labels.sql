-- What figures call each run, and whether they highlight it.

-- name: keep_highlighted
-- The models in the JSON list $1, each by its name or its label.
create or replace temporary table highlighted as select unnest(from_json($1::varchar, '["varchar"]')) as name

-- name: keep_run_labels
create or replace temporary table run_labels as
select
    run_id,
    any_value(coalesce(models.label, runs.model)) as model_label,
    bool_or(harness is not distinct from 'workbench' and not is_scripted) as is_run_here,
    is_run_here or bool_or(name is not null) as is_highlighted
from internal.runs as runs
left join main.models on runs.model = models.model
left join temp.highlighted on name in (runs.model, models.label)
group by run_id
