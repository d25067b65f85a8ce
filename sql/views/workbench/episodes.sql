-- The parts that are WorkBench's, with what only its files have. Each is the whole content of one file.
create or replace view internal.results_files as
select
    part_id, suite_id, content_hash, domain, model, tool_selection, run_timestamp, spec as sidecar, is_scripted, harness, priced_as, num_trials,
    run_key, shard, instance, num_episodes, split_from, parent_file_hash, batch, results_file, run_group, run_id, recency,
    details ->> 'ground_truth_version' as ground_truth_version,
    details ->> 'suite_hash' as suite_hash,
    details ->> 'requests_hash' as requests_hash,
    (details ->> 'is_journal')::boolean as is_journal
from internal.parts
where suite_id is not null;

create or replace view internal.suite_domains as
select suite_id, domain, count(*) as num_tasks
from internal.tasks
where suite_id is not null
group by all;

-- Puts files together into runs, which `recency` numbers from the newest. Our own files name their
-- run. Of others in one batch, the nth newest in each domain form one; where a domain has files to spare, its
-- partial ones come last, so that they break up no complete run.
create or replace macro internal.ranked_files(chosen_group) as table
with files as (
    select
        * exclude (recency),
        count(*) over (partition by suite_id, model, tool_selection, run_key, batch, domain) as num_files,
        run_key is null and num_episodes < num_tasks * num_trials as is_partial
    from internal.results_files
    inner join internal.suite_domains using (suite_id, domain)
    where chosen_group is null or run_group = chosen_group
),

spares as (
    select
        *,
        is_partial and num_files > min(num_files) over (partition by suite_id, model, tool_selection, run_key, batch) as is_spare
    from files
),

numbered as (
    select
        *,
        row_number() over (
            partition by suite_id, model, tool_selection, run_key, batch, shard, domain
            -- Of a shard that was run twice, the fuller stays with the other shards.
            order by is_spare, if(run_key is null, 0, num_episodes) desc, run_timestamp desc, part_id desc
        ) as nth
    from spares
)

select
    *,
    dense_rank() over (partition by suite_id, model, tool_selection order by latest desc, run_key, batch, nth) as recency
from (
    select *, max(run_timestamp) over (partition by suite_id, model, tool_selection, run_key, batch, nth) as latest
    from numbered
);

create or replace view internal.office_episodes as
select
    episode_id, parts.suite, run_id, model, tool_selection, results_file, parts.domain, task_key, task_id, base_template, trial,
    actions as predicted_actions, len(actions) as num_predicted_actions, error, final_answer
from internal.episodes
inner join internal.parts using (part_id)
inner join internal.tasks using (task_key)
where parts.suite_id is not null;

create or replace view actions as
select
    episodes.episode_id,
    episodes.suite,
    episodes.run_id,
    episodes.model,
    episodes.task_id,
    episodes.trial,
    episodes.position,
    action,
    if(owner_id is null, internal.plain_tool(action), unusual.tool) as tool,
    if(owner_id is null, internal.plain_arguments(action), unusual.arguments) as arguments,
    coalesce(unusual.outcome, 'ok') as outcome,
    message
from (
    select
        episode_id, suite, run_id, model, task_id, trial,
        generate_subscripts(predicted_actions, 1)::integer as position,
        unnest(predicted_actions) as action
    from internal.office_episodes
) as episodes
left join internal.unusual_calls as unusual on owner_id = episode_id and unusual.position = episodes.position;

create or replace view row_changes as
select
    episodes.episode_id,
    episodes.suite,
    episodes.run_id,
    episodes.model,
    episodes.task_id,
    episodes.trial,
    rows.table_name,
    changes.sign,
    changes.origin_row,
    rows.cells
from internal.row_changes as changes
inner join internal.rows on rows.row_id = coalesce(written_row_id, changes.row_id)
inner join internal.episode_replays using (replay_id)
inner join internal.office_episodes as episodes using (episode_id)
where is_in_2026;
