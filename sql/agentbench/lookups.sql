-- Short questions about what is stored of AgentBench.

-- name: assets
-- The assets of the benchmark $1 whose names start with $2, the latest last.
select name, content from internal.bench_assets where environment = $1 and starts_with(name, $2) order by file_id

-- name: is_file_needed
select true from internal.bench_assets where content = $1 limit 1

-- name: known_file
select file_id from internal.bench_files where content_hash = $1

-- name: published
select * from agentbench.published_scores where 'agentbench-' || release = $1 order by published_overall desc, model

-- name: suites
select distinct suite from internal.bench_sets order by all
