-- Of several files for one task set, the one that was imported last.
create or replace view agentbench.tasks as
select
    release, benchmark as environment, split, sample_index, question, kind, labels,
    benchmark = 'db' and split = 'std' and sample_index in (select sample_index from internal.dataset_flags) as is_flagged
from internal.dataset_tasks
where list_contains(internal.agentbench_environments('v0.2'), benchmark)
qualify content_id = max(content_id) over (partition by release, benchmark, split);

-- Each part in AgentBench's words. The journals of one run, such as its shards, are one try, and any other folder is its own.
create or replace view internal.agentbench_folders as
select
    part_id,
    min(part_id) over (partition by run_id, task_set, if(layout = 'journal', null, part_id)) as try_id,
    suite, run_id, run_key as folder, is_passed_over is not true as is_latest, release, layout, model as agent, task_set as task,
    nullif(benchmark, 'unknown') as environment, split, conditions, num_planned, num_lost, spec, details, task_file, withheld
from internal.parts
inner join internal.agentbench_parts using (part_id);

-- The episodes of every try, even of one that is passed over.
create or replace view internal.agentbench_episodes as
select
    folders.* exclude (spec, details),
    episode_id, sample_index, task_id, trial, status, messages, ended_at, result, request as question, kind, reference as labels, reward,
    score is not null as is_scored,
    internal.agentbench_score(release, environment, reward) as score,
    environment = 'db' and split = 'std' and sample_index in (select sample_index from internal.dataset_flags) as is_flagged,
    case status
        when 'completed' then 'completed'
        when 'agent context limit' then 'context limit'
        when 'agent validation failed' then 'invalid format'
        when 'agent invalid action' then 'invalid action'
        else if(status in ('task limit reached', 'unknown', 'task error'), 'task limit', 'not finished')
    end as outcome_class
from internal.agentbench_folders as folders
inner join internal.episodes using (part_id)
inner join internal.tasks using (task_key)
inner join (from internal.scores where scorer = 'environment') using (episode_id)
anti join internal.repeated_episodes using (episode_id);

create or replace view internal.agentbench_tries as
with counts as (
    select try_id, count(*) as num_samples, count(*) filter (internal.is_unfinished(status)) as num_unfinished, max(ended_at) as ended_at
    from internal.agentbench_episodes
    group by try_id
)

select
    folders.* replace (
        greatest(num_planned, num_samples) as num_planned,
        coalesce(num_lost, 0) as num_lost,
        coalesce(withheld, if(num_samples is null, 'no sample finished', null)) as withheld
    ),
    coalesce(num_samples, 0) as num_samples,
    coalesce(num_unfinished, 0) as num_unfinished,
    ended_at,
    details ->> 'overall' as overall
from internal.agentbench_folders as folders
left join counts using (try_id)
where part_id = try_id;

create or replace view agentbench.samples as
select
    suite, run_id, folder, is_latest, agent, task, environment, sample_index, task_id, trial,
    status, outcome_class, reward, is_scored, is_flagged, question, labels, result, ended_at, score
from internal.agentbench_episodes;

create or replace view agentbench.messages as
select suite, folder, agent, task, sample_index, trial, generate_subscripts(said, 1) as position, unnest(said, max_depth := 2)
from (
    select *, [message for message in messages if layout <> 'journal' or message.role <> 'system'] as said from internal.agentbench_episodes
);

create or replace view agentbench.outcomes as
select
    suite, run_id, folder, is_latest, agent, task, outcome_class,
    count(*) as num_samples,
    count(*) / sum(count(*)) over (partition by run_id, folder, task) as share,
    count(*) filter (status = 'task error') / sum(count(*)) over (partition by run_id, folder, task) as task_error_share
from agentbench.samples
group by suite, run_id, folder, is_latest, agent, task, outcome_class;

-- An imported sample's answer is in its result or, in FC's Database and Operating System, in the call that ended it.
create or replace macro internal.given_answer(final_answer, benchmark, kind, result, messages) as coalesce(
    final_answer,
    case when list_contains(['db', 'os', 'kg', 'wb'], benchmark) then coalesce(
        try(result ->> 'answer'),
        try(result ->> 'predict'),
        case messages[-1].tool
            -- A change to a table is judged by the table, whatever the answer.
            when 'commit_final_answer' then if(kind in ('INSERT', 'UPDATE', 'DELETE'), null, try(messages[-1].content ->> 'answers'))
            when 'answer_action' then try(messages[-1].content ->> 'answer')
        end
    ) end
);
