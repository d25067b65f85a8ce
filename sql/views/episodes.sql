create or replace view internal.suite_domains as
select suite_id, domain, count(*) as num_tasks
from internal.tasks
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
            order by is_spare, if(run_key is null, 0, num_episodes) desc, run_timestamp desc, file_id desc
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

create or replace view internal.runs as
select
    files.run_id,
    suite_id,
    suites.suite,
    files.model,
    files.tool_selection,
    files.recency,
    max(files.num_trials) as num_trials,
    bool_or(files.is_scripted) as is_scripted,
    max(files.harness) as harness
from internal.results_files as files
inner join internal.suites using (suite_id)
group by all;

-- The first line of each journal of ours, which describes its run.
create or replace view internal.run_headers as
select run_id, file_id, sidecar::json as header from internal.results_files where harness = 'workbench' and instance is not null
union all
select run_id, file_id, header::json from internal.bench_sets where header is not null;

create or replace view internal.run_settings as
select
    run_id,
    -- The tools' declarations are long, and stay in the journal.
    any_value(json_merge_patch(header -> 'settings', '{"tools": null}')) as settings,
    max(try_cast(header ->> '$.settings.sample.size' as bigint)) as sample_size,
    any_value(header ->> '$.settings.failures_of') as failures_of,
    -- Each shard was asked for its own share.
    sum(try_cast(header ->> 'num_asked' as bigint))::bigint as num_asked
from (
    -- A run that was carried on with more tasks says so in the journals of those tasks.
    select distinct on (run_id, header ->> 'instance') * from internal.run_headers order by try_cast(header ->> 'num_asked' as bigint) desc
)
group by run_id;

create or replace view internal.office_runs as
select
    run_id,
    runs.suite,
    runs.model,
    runs.tool_selection,
    max(files.run_timestamp) as run_timestamp,
    runs.recency,
    sum(files.num_episodes)::bigint as num_episodes,
    suites.num_tasks,
    runs.num_trials,
    sum(files.num_episodes) = suites.num_tasks * runs.num_trials as is_complete,
    list(files.results_file order by files.results_file) as results_files,
    runs.is_scripted,
    runs.harness,
    any_value(run_settings.settings) as settings
from internal.runs
left join internal.run_settings using (run_id)
inner join internal.results_files as files using (run_id)
inner join main.suites using (suite)
group by run_id, runs.suite, runs.model, runs.tool_selection, runs.recency, suites.num_tasks, runs.num_trials, runs.is_scripted, runs.harness;

create or replace view internal.office_episodes as
select
    episodes.episode_id,
    suites.suite,
    files.run_id,
    files.model,
    files.tool_selection,
    files.results_file,
    files.domain,
    tasks.task_id,
    tasks.base_template,
    episodes.trial,
    episodes.actions as predicted_actions,
    len(episodes.actions) as num_predicted_actions,
    episodes.error,
    episodes.final_answer,
    episodes.num_requests,
    episodes.input_tokens,
    episodes.output_tokens,
    episodes.billed_usd,
    episodes.cache_read_tokens,
    episodes.cache_write_tokens,
    episodes.duration_ms
from internal.episodes
inner join internal.results_files as files using (file_id)
inner join internal.suites using (suite_id)
inner join internal.tasks using (key_id);

create or replace view actions as
select
    episodes.episode_id,
    episodes.suite,
    episodes.run_id,
    episodes.model,
    episodes.task_id,
    episodes.trial,
    calls.position,
    episodes.predicted_actions[calls.position] as action,
    calls.tool,
    calls.arguments,
    calls.outcome,
    calls.message
from internal.calls
inner join internal.office_episodes as episodes on calls.attempt_id = episodes.episode_id;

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
inner join internal.rows using (row_id)
inner join internal.attempts using (replay_id)
inner join internal.office_episodes as episodes on attempt_id = episodes.episode_id
where changes.edition = '2026';

create or replace view internal.office_messages as
select
    suite, run_id, model, task_id, trial, episode_id,
    generate_subscripts(messages, 1) as position, unnest(messages, max_depth := 2)
from internal.office_episodes as episodes
inner join (select episode_id, messages from internal.episodes where messages is not null) using (episode_id);
