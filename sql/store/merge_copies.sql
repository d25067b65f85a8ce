-- Where the same results were stored twice under other names or times, every holder gets the better-known file.
with held as (
    select *, bool_or(cut_from is not distinct from 'undated') over (partition by suite_id, model, tool_selection) as has_undated
    from internal.results_files
    where file_id in (select content_id from internal.holdings)
),

candidates as (
    select *
    from held
    window alike as (partition by suite_id, model, tool_selection, domain, if(has_undated, '', run_timestamp))
    qualify count(*) over alike > 1 and max(file_id) over alike >= (select replayed_below from internal.state)
),

digests as (
    select
        file_id,
        md5(list([key_id::varchar, trial::varchar, to_json(actions), (error <> '')::varchar] order by key_id, trial)::varchar) as deeds,
        md5(to_json(list([error, final_answer] order by key_id, trial))) as words
    from internal.episodes
    semi join candidates using (file_id)
    group by file_id
),

files as (
    select *, (case cut_from when 'undated' then 2 when 'items' then 1 else 0 end, file_id) as standing
    from candidates
    inner join digests using (file_id)
),

pairs as (
    select copy.file_id, copy.suite_id, copy.model, copy.tool_selection, copy.cut_from, copy.unit, original.unit as original_unit, original.standing
    from files as copy
    inner join files as original using (suite_id, model, tool_selection, domain, deeds)
    -- A model may well do the same twice, so files with times of their own are copies only if those agree.
    where original.standing < copy.standing and case
        when copy.cut_from = 'undated' then copy.words = original.words or original.cut_from = 'items'
        else copy.run_timestamp = original.run_timestamp and (copy.instance is null or original.instance is null)
    end
),

-- Two runs may agree in one domain, so an undated file is a copy only if all its parts are.
copies as (
    select *
    from pairs
    left join (
        select suite_id, model, tool_selection, unit, count(*) as num_parts from held where cut_from = 'undated' group by all
    ) using (suite_id, model, tool_selection, unit)
    qualify cut_from is distinct from 'undated'
        or count(distinct file_id) over (partition by suite_id, model, tool_selection, unit, original_unit) = num_parts
)

update internal.holdings
set content_id = original_id
from (select file_id, min(standing)[2] as original_id from copies group by file_id)
where content_id = file_id
returning path
