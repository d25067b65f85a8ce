-- Deletes what no source has any more of WorkBench's, and what was derived from it. It follows the store's own sweep.
delete from internal.suites
where suite_id not in (
    select content_id from internal.source_files where content_id is not null
    union all
    select suite_id from internal.results_files
);

delete from internal.rule_sets
where source is not null
    and (source, path) not in (select (source, path) from internal.source_files where problem is null);

delete from internal.source_files
where kind = 'traces' and (source, path) not in (
    select (source, internal.traces_path(path)) from internal.source_files where kind = 'results'
);
delete from internal.traces where (source, path) not in (select (source, path) from internal.source_files where problem is null);
delete from internal.empty_files
where (source, path) not in (select (source, path) from internal.source_files where content_id is null and problem is null);
delete from internal.sandbox_rows where suite_id not in (select suite_id from internal.suites);
delete from internal.tasks where suite_id is not null and suite_id not in (select suite_id from internal.suites);
-- A training set has only the tasks that were played, and their companies.
delete from internal.tasks
where suite_id in (select suite_id from internal.companies) and task_key not in (select task_key from internal.episodes);
delete from internal.companies
where not exists (from internal.tasks where tasks.suite_id = companies.suite_id and tasks.domain = companies.domain);

delete from internal.episode_replays where episode_id not in (select episode_id from internal.episodes);
delete from internal.task_replays where task_key not in (select task_key from internal.tasks);
delete from internal.unusual_calls
where owner_id not in (select episode_id from internal.episodes union all select task_key from internal.tasks);
delete from internal.replays
where replay_id not in (
    select replay_id from internal.episode_replays
    union all
    select unnest(list_distinct([key_replay_id, reversed_replay_id, tempting_replay_id])) from internal.task_replays
);
delete from internal.row_changes where replay_id not in (select replay_id from internal.replays);
delete from internal.rows where row_id not in (select row_id from internal.row_uses);
delete from internal.scores where is_verdict and scorer not in (select rules from internal.rule_sets);
