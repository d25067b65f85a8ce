-- What the store has gained since the id $1 was the next.
select
    (select coalesce(list(suite order by suite), []) from internal.suites where suite_id >= $1) as suites,
    count(*) as num_results_files,
    coalesce(sum(num_episodes), 0)::bigint as num_episodes
from internal.results_files
where file_id >= $1
