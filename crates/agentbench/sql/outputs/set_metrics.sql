-- Gives the views of every benchmark AgentBench's own score of each run, once the runs are formed.
insert into internal.run_metrics (run_id, task_set, score, score_low, score_high, num_scored, is_reported)
with scores as (
    select
        run_id, task_set, own.score, score_low, score_high,
        coalesce(basis = 'overall.json', false) as is_reported,
        if(is_reported, num_samples, least(num_scored, num_samples)) as num_scored,
        -- Other people's outputs record no order of their tasks, so only a set that was all tried has a score.
        if(
            layout = 'journal',
            scope is not null and (is_whole or len(sample_task_ids) = num_played),
            is_all_tried or is_reported
        ) as is_fair
    from (select * rename (task as task_set) from agentbench.scores where is_latest) as own
    inner join internal.runs using (run_id, task_set)
    left join (
        select run_id, task_set, count(distinct task_id) as num_played from internal.counted_episodes where suite_id is null group by all
    ) using (run_id, task_set)
)

select
    run_id, task_set,
    if(is_fair, round(score / 100, 12), null), if(is_fair, score_low / 100, null), if(is_fair, score_high / 100, null),
    num_scored, is_reported
from scores
