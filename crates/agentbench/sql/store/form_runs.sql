-- Puts other people's AgentBench folders together into runs. Those of one agent are one run unless they hold the same
-- task set twice, as `step-100/` and `step-200/` do. Then each highest folder without such a repeat is a run of its own.
-- AgentBench names a folder by the time at which it started, so folders that differ only in that are tries of one run.
with placed as (
    select distinct on (part_id)
        part_id,
        suite,
        model as agent,
        task_set as task,
        list_filter(
            string_split(internal.location(source, path), '/')[:if(layout = 'agentrl', -1, -3)],
            lambda name: not regexp_full_match(name, '\d{4}(-\d\d){5}')
        ).list_transform(lambda name: regexp_replace(name, '-\d{12}$', '')) as folder
    from internal.parts
    inner join internal.agentbench_parts using (part_id)
    inner join internal.source_files using (content_id)
    where reader = 'agentbench'
    order by part_id, source, path
),

ancestors as (
    select *, folder[:depth] as ancestor from placed, range(len(folder) + 1) as depths (depth)
),

mixed as (
    select distinct suite, agent, ancestor from ancestors group by suite, agent, ancestor, task having count(distinct folder) > 1
),

batches as (
    select part_id, suite, agent, task, coalesce(arg_min(ancestor, depth) filter (mixed.agent is null), any_value(folder)) as batch
    from ancestors
    left join mixed using (suite, agent, ancestor)
    group by part_id, suite, ancestors.agent, task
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

update internal.parts
set run_id = concat_ws('/', parts.suite, model, nullif(array_to_string(batches.batch[depth + 1:], '/'), ''))
from batches
inner join shared using (suite, agent)
where parts.part_id = batches.part_id;

-- Of a run's tries at a task set, the one that counts is the most complete, and then the latest.
with endings as (
    select part_id, count(*) filter (not internal.is_unfinished(status)) as num_finished, max(ended_at) as ended_at
    from internal.episodes
    where status is not null
    group by part_id
),

ranked as (
    select
        part_id,
        layout,
        row_number() over (
            partition by run_id, task_set order by num_finished / num_planned desc nulls last, ended_at desc nulls last, run_key desc, part_id desc
        ) as place
    from internal.parts
    inner join internal.agentbench_parts using (part_id)
    left join endings using (part_id)
    where reader = 'agentbench'
)

update internal.parts
set
    is_passed_over = place > 1,
    -- An output folder's agent and task set are told by its path, which starts with what tells its run from the agent's others.
    folder = concat_ws('/', nullif(run_id[len(suite || model) + 3:], ''), if(layout = 'agentrl', run_key, concat_ws('/', run_key, model, task_set)))
from ranked
where parts.part_id = ranked.part_id;
