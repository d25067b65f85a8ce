-- What reports ask beside the scores.

-- name: published
select * from agentbench.published_scores where 'agentbench-' || release = $1 order by published_overall desc, model

-- name: has_passed_over
select count(*) > 0 from internal.parts where is_passed_over

-- name: passed_over
-- Whole tries that another try of the same run stands for, in the runs that the selection $1 chose.
select suite, format('`{}/{}/{}` scored {:.1f}%, and is passed over for a later try; in a folder of its own it would be a run', folder, agent, task, score) as note
from agentbench.scores
where not is_latest and score is not null and num_samples - num_unfinished = num_planned and internal.is_agentbench_selected($1::json, suite, agent, run_id)
order by all

-- name: compare_overall
-- Run $1's Overall Score less that of $2. Its error is from the paired differences in each environment.
select
    a.overall_score as score_a,
    b.overall_score as score_b,
    a.overall_score - b.overall_score as difference,
    (
        select 1.959964 * sqrt(sum((100 * standard_error * internal.agentbench_weight(a.release, environment)) ** 2))
        from internal.compared_runs($1, $2, null)
        inner join (select task_set as measure, benchmark as environment from internal.runs where run_id = $1) using (measure)
    ) as margin
from agentbench.overall as a, agentbench.overall as b
where a.run_id = $1 and b.run_id = $2 and a.overall_score + b.overall_score is not null
