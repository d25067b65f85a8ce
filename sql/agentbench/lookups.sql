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

-- name: passed_over
-- Whole tries that another try of the same run stands for, in the runs that the selection $1 chose.
select suite, format('`{}/{}/{}` scored {:.1f}%, and is passed over for a later try; in a folder of its own it would be a run', folder, agent, task, score) as note
from agentbench.scores
where not is_latest and score is not null and num_samples - num_unfinished = num_planned and internal.is_bench_selected($1::json, suite, agent, run_id)
order by all

-- name: floors
select * from agentbench.floors_of($1, $2)

-- name: browsing_sets
-- The task sets in the selection $1 whose samples hold Mind2Web's text.
select file_id, suite, run_id, task
from internal.bench_sets
where environment = 'wb' and not starts_with(suite, 'starter') and internal.is_bench_selected($1::json, suite, agent, run_id)

-- name: unlike_conditions
-- The task sets on which the runs $1 and $2 differ in more than their prompts.
with conditions as (
    select run_id, task, list_filter(string_split(coalesce(conditions, ''), '; '), lambda it: it <> '' and not starts_with(it, 'prompts ')) as list
    from internal.bench_sets
    where layout = 'journal'
)

select distinct format('`{}` has {} in one and {} in the other', a.task, coalesce(nullif(array_to_string(a.list, ' and '), ''), 'no condition'), coalesce(nullif(array_to_string(b.list, ' and '), ''), 'none'))
from conditions as a
inner join conditions as b using (task)
where $1 in (a.run_id, a.run_id || '/' || task) and $2 in (b.run_id, b.run_id || '/' || task) and a.list <> b.list

-- name: compare_overall
-- Run $1's Overall Score less that of $2. Its error is from the paired differences in each environment.
select
    a.overall_score as score_a,
    b.overall_score as score_b,
    a.overall_score - b.overall_score as difference,
    (
        select 1.959964 * sqrt(sum((100 * standard_error * internal.bench_weight(a.release, environment)) ** 2))
        from compare_runs($1, $2)
        inner join (select distinct task as measure, environment from internal.bench_sets where run_id = $1) using (measure)
    ) as margin
from agentbench.overall as a, agentbench.overall as b
where a.run_id = $1 and b.run_id = $2 and a.overall_score + b.overall_score is not null
