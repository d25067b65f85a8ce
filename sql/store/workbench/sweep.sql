-- Deletes what no source has any more of WorkBench's, and what was derived from it. It follows `store/sweep`.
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

create or replace temporary table kept as
select episode_id as id from internal.episodes
union all
select unnest([task_key, -task_key, internal.tempting_id(task_key)]) from internal.tasks;

delete from internal.attempts where attempt_id not in (from temp.kept);
delete from internal.distinct_calls where call_id not in (select unnest(call_ids) from internal.attempts);
delete from internal.replays where replay_id not in (select replay_id from internal.attempts);
delete from internal.row_changes where replay_id not in (select replay_id from internal.attempts);
delete from internal.sent_mail where replay_id not in (select replay_id from internal.attempts);
delete from internal.rows where row_id not in (select row_id from internal.row_uses);
delete from internal.flags where episode_id not in (from temp.kept);
delete from internal.scores where is_verdict and scorer not in (select rules from internal.rule_sets);

drop table temp.kept;
