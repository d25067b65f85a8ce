create or replace view internal.suite_domains as
select suite_id, domain, count(*) as num_tasks
from internal.tasks
group by all;

create or replace view runs as
with suite_sizes as (
    select suite_id, count(*) as num_tasks from internal.tasks group by all
)

select
    files.run_id,
    suites.suite,
    files.model,
    files.tool_selection,
    max(files.run_timestamp) as run_timestamp,
    files.recency,
    sum(files.num_episodes)::bigint as num_episodes,
    suite_sizes.num_tasks,
    sum(files.num_episodes) = suite_sizes.num_tasks as is_complete,
    list(files.results_file order by files.results_file) as results_files
from internal.results_files as files
inner join internal.suites using (suite_id)
inner join suite_sizes using (suite_id)
group by files.run_id, suites.suite, files.model, files.tool_selection, files.recency, suite_sizes.num_tasks;

create or replace view episodes as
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
    episodes.final_answer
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
inner join main.episodes on calls.replay_id = episodes.episode_id;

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
inner join main.episodes on changes.replay_id = episodes.episode_id
where changes.edition = '2026';
