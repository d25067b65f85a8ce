-- Where the same results were stored twice under other names or times, every source gets the better-known file.
with sourced as (
    select *, bool_or(split_from is not distinct from 'undated') over (partition by suite_id, model, tool_selection) as has_undated
    from internal.results_files
    where part_id in (select content_id from internal.source_files)
),

candidates as (
    select *
    from sourced
    window alike as (partition by suite_id, model, tool_selection, domain, if(has_undated, '', run_timestamp))
    qualify count(*) over alike > 1 and max(part_id) over alike >= (select replayed_below from internal.state)
),

digests as (
    select
        part_id,
        md5(list([task_key::varchar, trial::varchar, to_json(actions), (error <> '')::varchar] order by task_key, trial)::varchar) as actions_hash,
        md5(to_json(list([error, final_answer] order by task_key, trial))) as answers_hash
    from internal.episodes
    semi join candidates using (part_id)
    group by part_id
),

files as (
    select *, (case split_from when 'undated' then 2 when 'items' then 1 else 0 end, part_id) as standing
    from candidates
    inner join digests using (part_id)
),

pairs as (
    select copy.part_id, copy.suite_id, copy.model, copy.tool_selection, copy.split_from, copy.parent_file_hash, original.parent_file_hash as original_parent, original.standing
    from files as copy
    inner join files as original using (suite_id, model, tool_selection, domain, actions_hash)
    -- A model may well do the same twice, so files with times of their own are copies only if those agree.
    where original.standing < copy.standing and case
        when copy.split_from = 'undated' then copy.answers_hash = original.answers_hash or original.split_from = 'items'
        else copy.run_timestamp = original.run_timestamp and (copy.instance is null or original.instance is null)
    end
),

-- Two runs may agree in one domain, so an undated file is a copy only if all its parts are.
copies as (
    select *
    from pairs
    left join (
        select suite_id, model, tool_selection, parent_file_hash, count(*) as num_parts from sourced where split_from = 'undated' group by all
    ) using (suite_id, model, tool_selection, parent_file_hash)
    qualify split_from is distinct from 'undated'
        or count(distinct part_id) over (partition by suite_id, model, tool_selection, parent_file_hash, original_parent) = num_parts
)

update internal.source_files
set content_id = original_id
from (select part_id, min(standing)[2] as original_id from copies group by part_id)
where content_id = part_id
returning path
