-- Of the holdings in the JSON list $1, which have been replaced, those whose runs the new ones do not carry on.
-- A file that is named after its run may have been edited. Any other must still have all that it had.
with replaced as (
    select unnest(from_json($1, '[{"source": "varchar", "path": "varchar", "content_id": "bigint", "name_identifies_run": "boolean"}]'), max_depth := 2)
),

-- The parts of a file that was imported under a model's name stand or fall together.
wholes as (
    select source, path, content_id, if(ends_with(source, regexp_replace(path, '#[^#]*$', '')) and contains(path, '#'), '', path) as whole
    from (select source, path, content_id from replaced union select source, path, content_id from internal.holdings semi join replaced using (source))
),

olds as (
    select * from wholes inner join replaced using (source, path, content_id)
),

news as (
    select * from wholes semi join internal.holdings using (source, path, content_id) semi join olds using (source, whole)
),

answers as (
    select file_id as content_id, [wanted_name, model, tool_selection, task_id, trial::varchar] as attempt, to_json([to_json(actions), to_json(error)]) as answer
    from internal.episodes
    inner join internal.results_files using (file_id)
    inner join internal.suites using (suite_id)
    inner join internal.tasks using (key_id)
    where file_id in (select content_id from olds union all select content_id from news)
    union all
    select file_id, [agent, task, sample_index, trial::varchar, status], to_json((ended_at, result))
    from internal.bench_samples
    where file_id in (select content_id from olds union all select content_id from news)
),

lost as (
    select distinct source, whole
    from (from olds inner join answers using (content_id)) as was
    anti join (from news inner join answers using (content_id)) as now
        on was.source = now.source and was.whole = now.whole and was.attempt = now.attempt and (was.name_identifies_run or was.answer = now.answer)
)

select source, path, coalesce(results_files.run_id, sets.run_id) as run_id
from olds
semi join lost using (source, whole)
left join internal.results_files on content_id = results_files.file_id
left join (select file_id, min(run_id) as run_id from internal.bench_sets group by all) as sets on content_id = sets.file_id
