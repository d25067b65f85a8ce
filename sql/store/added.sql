-- What the store has gained since the id $1 was the next.
select
    (select coalesce(list(suite order by suite), []) from internal.suites where suite_id >= $1) as suites,
    (select count(*) from internal.episodes where episode_id >= $1 and actions is null) as num_samples,
    exists (from internal.parts where part_id >= $1 and given_suite is not null) as has_logs,
    (select count(*) from internal.dataset_tasks where content_id >= $1) as num_labelled_tasks,
    (select count(*) from internal.dataset_flags where content_id >= $1) as num_flags,
    (select coalesce(list(summary order by content_id), []) from internal.datasets where content_id >= $1 and summary is not null) as other_data,
    (
        select coalesce(list(benchmark order by benchmark), [])
        from (
            select benchmark from internal.parts where part_id >= $1 and suite_id is null
            union
            select benchmark from internal.dataset_tasks where content_id >= $1
        )
    ) as benchmarks,
    count(*) as num_results_files,
    coalesce(sum(num_episodes), 0)::bigint as num_episodes
from internal.parts
where part_id >= $1 and suite_id is not null
