-- Deletes whatever no source has any more.
delete from internal.parts where content_id not in (select content_id from internal.source_files where content_id is not null);
delete from internal.episodes where part_id not in (select part_id from internal.parts);
delete from internal.scores where episode_id not in (select episode_id from internal.episodes);
delete from internal.tasks where suite_id is null and task_key not in (select task_key from internal.episodes);

delete from internal.datasets where content_id not in (select content_id from internal.source_files where content_id is not null);
delete from internal.dataset_tasks where content_id not in (select content_id from internal.datasets);
delete from internal.dataset_assets where content_id not in (select content_id from internal.datasets);
delete from internal.dataset_flags where content_id not in (select content_id from internal.datasets);

delete from internal.other_payments
where (source, path) not in (select (source, path) from internal.source_files where problem is null or content_id is not null);
delete from internal.models
where source not in (select source from internal.source_files where kind = 'models' and problem is null) and source is not null;
delete from internal.labels where source not in (select source from internal.source_files where kind = 'episode_labels');
