-- Files that lie apart form a run together only if their folders have no domain in common: `seed-1/` and `seed-2/`
-- are two runs, where `monday/` and `tuesday/` may be halves of one. A batch is the highest folder of which that holds.
with placed as (
    select
        part_id,
        (suite_id, model, tool_selection) as agent,
        domain,
        list_filter(string_split('/' || internal.location(source, path), '/')[:-2], lambda name: name <> domain)
        || if(parent_file_hash is null, [], [parent_file_hash]) as folder
    from internal.results_files
    inner join internal.source_files on content_id = part_id
    where run_key is null
),

-- A file with several copies goes with the one that has the most company.
files as (
    select distinct on (part_id) * from placed
    order by part_id, count(*) over (partition by agent, folder) desc, folder
),

ancestors as (
    select *, folder[:depth] as ancestor from files, range(1, len(folder) + 1) as depths (depth)
),

mixed as (
    select agent, ancestor from ancestors group by agent, ancestor, domain having count(distinct folder) > 1
),

batches as (
    select part_id, arg_min(ancestor, depth) as batch from ancestors anti join mixed using (agent, ancestor) group by part_id
)

update internal.parts
set batch = array_to_string(coalesce(batches.batch, files.folder), '/')
from files
left join batches using (part_id)
where parts.part_id = files.part_id
