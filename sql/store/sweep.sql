-- Deletes whatever nothing holds any more.
delete from internal.results_files
where file_id not in (select content_id from internal.holdings where content_id is not null);

delete from internal.suites
where suite_id not in (
    select content_id from internal.holdings where content_id is not null
    union all
    select suite_id from internal.results_files
);

delete from internal.rule_sets
where source is not null
    and (source, path) not in (select (source, path) from internal.holdings where problem is null);

delete from internal.holdings
where kind = 'traces' and (source, path) not in (
    select (source, internal.traces_path(path)) from internal.holdings where kind = 'results'
);
delete from internal.traces where (source, path) not in (select (source, path) from internal.holdings where problem is null);
delete from internal.other_payments
where (source, path) not in (select (source, path) from internal.holdings where problem is null or content_id is not null);
delete from internal.empty_files
where (source, path) not in (select (source, path) from internal.holdings where content_id is null and problem is null);
delete from internal.models
where source not in (select source from internal.holdings where kind = 'models' and problem is null) and source is not null;
delete from internal.bench_files where file_id not in (select content_id from internal.holdings where content_id is not null);
delete from internal.bench_sets where file_id not in (select file_id from internal.bench_files);
delete from internal.bench_samples where file_id not in (select file_id from internal.bench_files);
delete from internal.bench_tasks where file_id not in (select file_id from internal.bench_files);
delete from internal.bench_assets where file_id not in (select file_id from internal.bench_files);
delete from internal.bench_flags where file_id not in (select file_id from internal.bench_files);
delete from internal.sandbox_rows where suite_id not in (select suite_id from internal.suites);
delete from internal.tasks where suite_id not in (select suite_id from internal.suites);
delete from internal.episodes where file_id not in (select file_id from internal.results_files);

create or replace temporary table kept as
select episode_id as id from internal.episodes
union all
select unnest([key_id, -key_id, internal.tempting_id(key_id)]) from internal.tasks;

delete from internal.attempts where attempt_id not in (from temp.kept);
delete from internal.distinct_calls where call_id not in (select unnest(call_ids) from internal.attempts);
delete from internal.replays where replay_id not in (select replay_id from internal.attempts);
delete from internal.row_changes where replay_id not in (select replay_id from internal.attempts);
delete from internal.sent_mail where replay_id not in (select replay_id from internal.attempts);
delete from internal.rows where row_id not in (select row_id from internal.row_uses);
delete from internal.flags where episode_id not in (from temp.kept);
delete from internal.verdicts
where episode_id not in (from temp.kept) or rules not in (select rules from internal.rule_sets);

drop table temp.kept;
