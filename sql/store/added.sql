-- What the store has gained since the id $1 was the next.
select
    (select coalesce(list(suite order by suite), []) from internal.suites where suite_id >= $1) as suites,
    (select count(*) from internal.bench_samples where file_id >= $1) as num_samples,
    (select count(*) from internal.bench_tasks where file_id >= $1) as num_labelled_tasks,
    (select count(*) from internal.bench_flags where file_id >= $1) as num_flags,
    (select coalesce(list(summary order by file_id), []) from internal.bench_files where file_id >= $1 and summary is not null) as other_data,
    count(*) as num_results_files,
    coalesce(sum(num_episodes), 0)::bigint as num_episodes
from internal.results_files
where file_id >= $1
