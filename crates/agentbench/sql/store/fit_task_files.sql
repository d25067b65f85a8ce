-- Takes up AgentBench's new parts, and all of them when the datasets have changed. For other people's outputs, it finds the
-- stored task file that each was run on, whose questions its transcripts must show.
delete from internal.agentbench_parts
where dataset_ids <> (select coalesce(list(content_id order by content_id), []) from internal.datasets)
    or part_id not in (select part_id from internal.parts);

create or replace temporary table fitted as
with sets as (
    select
        part_id, reader, benchmark, suite, flaw, num_episodes,
        coalesce(details ->> 'release', spec ->> 'release', 'fc') as release,
        coalesce(details ->> 'layout', reader) as layout,
        coalesce(if(reader = 'journal', replace(split, 'starter', 'other'), null), internal.agentbench_split(suite, task_set)) as split
    from internal.parts
    anti join internal.agentbench_parts using (part_id)
    where reader = 'agentbench' or reader = 'journal' and list_contains(internal.agentbench_environments('v0.2'), benchmark)
),

files as (
    select benchmark, {'content_id': content_id, 'release': release, 'split': split} as task_file, count(*) as num_tasks
    from internal.dataset_tasks
    group by all
),

-- Only v0.2's database and graph tasks are graded by their file, so only those look beyond their own name.
candidates as (
    select
        part_id, task_file,
        (task_file.release = release, task_file.split = split, task_file.content_id) as closeness,
        release = 'v0.2' and benchmark in ('db', 'kg') as needs_labels
    from sets
    inner join files using (benchmark)
    where reader = 'agentbench' and (needs_labels or (task_file.release, task_file.split) = (release, split))
),

shown as (
    select
        part_id, sample_index, result ->> 'type' as kind,
        internal.letters(array_to_string([message.content for message in messages if message.role = 'user'], ' ')) as text
    from internal.episodes
    semi join (from candidates where needs_labels) using (part_id)
    inner join internal.tasks using (task_key)
    where json_type(result) = 'OBJECT' and status not in ('task error', 'unknown')
),

-- Transcripts that are all the same hold no questions.
telling as (
    select *, text <> '' and (count(distinct text) over of_set > 1 or count(*) over of_set = 1) as has_question
    from shown
    window of_set as (partition by part_id)
),

checked as (
    select
        candidates.*,
        count(*) filter (has_question) as num_questions,
        count(*) filter (
            telling.sample_index is not null
            and (tasks.question is null or telling.kind <> tasks.kind or (has_question and not contains(text, internal.letters(tasks.question))))
        ) as num_misfits
    from candidates
    left join telling using (part_id)
    left join internal.dataset_tasks as tasks
        on tasks.content_id = task_file.content_id and tasks.release = task_file.release and tasks.split = task_file.split
        and tasks.sample_index = telling.sample_index
    group by all
),

best as (
    select
        part_id,
        arg_max(task_file, closeness) filter (num_misfits = 0 and (num_questions > 0 or (closeness[1] and closeness[2]))) as task_file,
        bool_or(closeness[2]) as has_namesake
    from checked
    group by all
)

select
    part_id, release, layout, task_file,
    coalesce(task_file.split, split) as fitted_split,
    -- The usual sizes, in the order of the environments, for where no task file was imported.
    coalesce(num_tasks, (case fitted_split
        when 'dev' then [26, 60, 20, 12, 20, 20, 80, 31]
        when 'std' then [144, 300, 150, 20, 50, if(release = 'fc', 109, 50), 200, 100]
    end)[list_position(internal.agentbench_environments('v0.2'), benchmark)]) as num_tasks,
    coalesce(flaw, case
        when reader = 'journal' then null
        when benchmark = 'unknown' then 'its environment is not one of AgentBench''s'
        when num_episodes = 0 or release = 'fc' then null
        when benchmark = 'wb' then 'its outputs lack the targets, so it needs `overall.json`'
        when benchmark in ('db', 'kg') and task_file is null then format(
            if(has_namesake, 'it was asked other questions than the stored `{}` has; import the file that it ran on', 'import its task file, `{}`'),
            if(benchmark = 'db', if(split = 'dev', 'dbbench/dev.jsonl', 'dbbench/standard.jsonl'), if(split = 'dev', 'knowledgegraph/dev.json', 'knowledgegraph/std.json'))
        )
    end) as withheld
from sets
left join best using (part_id)
left join files using (benchmark, task_file);

insert into internal.agentbench_parts
select part_id, (select coalesce(list(content_id order by content_id), []) from internal.datasets), release, layout, task_file, withheld, false
from temp.fitted;

update internal.parts
set
    split = fitted_split,
    num_planned = if(reader = 'journal', num_planned, greatest(num_tasks * coalesce(num_trials, 1), num_episodes + coalesce(num_lost, 0))),
    suite_benchmarks = case
        when suite in ('starter', 'agentbench-v0.2') then internal.agentbench_environments('v0.2')
        when suite = 'agentbench-fc' then internal.agentbench_environments('fc')
    end
from temp.fitted
where parts.part_id = fitted.part_id;

drop table temp.fitted;
