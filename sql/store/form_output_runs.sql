-- Puts other people's AgentBench folders together into runs. Those of one agent are one run unless they hold the same
-- task set twice, as `step-100/` and `step-200/` do. Then each highest folder without such a repeat is a run of its own.
-- AgentBench names a folder by the time at which it started, so folders that differ only in that are tries of one run.
with placed as (
    select distinct on (file_id, agent, task)
        file_id,
        suite,
        agent,
        task,
        list_filter(
            string_split(internal.location(source, path), '/')[:if(layout = 'agentrl', -1, -3)],
            lambda name: not regexp_full_match(name, '\d{4}(-\d\d){5}')
        ).list_transform(lambda name: regexp_replace(name, '-\d{12}$', '')) as folder
    from internal.bench_sets
    inner join internal.holdings on content_id = file_id
    where layout <> 'journal'
    order by file_id, agent, task, source, path
),

ancestors as (
    select *, folder[:depth] as ancestor from placed, range(len(folder) + 1) as depths (depth)
),

mixed as (
    select distinct suite, agent, ancestor from ancestors group by suite, agent, ancestor, task having count(distinct folder) > 1
),

batches as (
    select file_id, suite, agent, task, coalesce(arg_min(ancestor, depth) filter (mixed.agent is null), any_value(folder)) as batch
    from ancestors
    left join mixed using (suite, agent, ancestor)
    group by file_id, suite, ancestors.agent, task
),

-- A run is named by what its folder's path does not share with the agent's other runs.
shared as (
    select suite, agent, max(depth) as depth
    from (
        select suite, agent, depth
        from batches, range(len(batch) + 1) as depths (depth)
        group by suite, agent, depth, batch[:depth]
        having count(*) = (select count(*) from batches as others where (others.suite, others.agent) = (batches.suite, batches.agent))
    )
    group by suite, agent
)

update internal.bench_sets as sets
set run_id = concat_ws('/', sets.suite, sets.agent, nullif(array_to_string(batch[depth + 1:], '/'), ''))
from batches
inner join shared using (suite, agent)
where (sets.file_id, sets.agent, sets.task) = (batches.file_id, batches.agent, batches.task)
