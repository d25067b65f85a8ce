-- Of the source files in the JSON list $1, which have been replaced, those whose runs the new ones do not carry on.
-- A file that is named after its run may have been edited. Any other must still have all that it had.
with replaced as (
    select unnest(from_json($1, '[{"source": "varchar", "path": "varchar", "content_id": "bigint", "name_identifies_run": "boolean"}]'), max_depth := 2)
),

-- The parts of a file that was imported under a model's name stand or fall together.
wholes as (
    select source, path, content_id, if(ends_with(source, regexp_replace(path, '#[^#]*$', '')) and contains(path, '#'), '', path) as whole
    from (select source, path, content_id from replaced union select source, path, content_id from internal.source_files semi join replaced using (source))
),

olds as (
    select * from wholes inner join replaced using (source, path, content_id)
),

news as (
    select * from wholes semi join internal.source_files using (source, path, content_id) semi join olds using (source, whole)
),

answers as (
    select
        content_id,
        -- An earlier release stored each company of a training set as a suite, such as `train-1-7` of `train-1`.
        to_json((coalesce(regexp_replace(wanted_name, '^(train-\d+)-\d+$', '\1'), parts.task_set), model, tool_selection, task_id, trial, status)) as attempt,
        to_json((actions, error, ended_at, result)) as answer
    from internal.episodes
    inner join internal.parts using (part_id)
    left join internal.suites using (suite_id)
    inner join internal.tasks using (task_key)
    where content_id in (select content_id from olds union all select content_id from news)
),

lost as (
    select distinct source, whole
    from (from olds inner join answers using (content_id)) as was
    anti join (from news inner join answers using (content_id)) as now
        on was.source = now.source and was.whole = now.whole and was.attempt = now.attempt and (was.name_identifies_run or was.answer = now.answer)
)

select source, path, run_id
from olds
semi join lost using (source, whole)
left join (select content_id, min(run_id) as run_id from internal.parts group by content_id) using (content_id)
