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
-- For each `TestedPair` in the JSON list $1, the first run's Overall Score less the second's, with a 95% margin that adds up
-- those of the environments. It is null unless each of them has one.
with pairs as (
    select generate_subscripts(listed, 1) - 1 as pair, unnest(listed, max_depth := 2)
    from (select from_json($1, '[{"run_ids": ["varchar"], "standard_errors": "map(varchar, double)"}]') as listed)
),

overall as materialized (
    select run_id, overall_score from agentbench.overall where overall_score is not null
),

parts as materialized (
    select run_id, environment, task, weight, (score_high - score_low) / 2 as margin
    from internal.agentbench_overall_parts
    where weight > 0
),

weighted as (
    select
        pair,
        a.weight * if(
            map_contains(standard_errors, a.task),
            195.9964 * standard_errors[a.task],
            -- A score that was copied from `overall.json` has no samples to pair.
            sqrt(a.margin ** 2 + b.margin ** 2)
        ) as share
    from pairs
    inner join parts as a on a.run_id = run_ids[1]
    inner join parts as b on b.run_id = run_ids[2] and b.environment = a.environment
),

margins as (
    select pair, if(count(share) = count(*), sqrt(sum(share ** 2)), null) as margin
    from weighted
    group by pair
)

select pair, a.overall_score as score_a, b.overall_score as score_b, score_a - score_b as difference, margin
from pairs
inner join overall as a on a.run_id = run_ids[1]
inner join overall as b on b.run_id = run_ids[2]
left join margins using (pair)
