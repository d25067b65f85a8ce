-- Gives another harness's run its owner's score, where that is not the mean over tasks that `run_scores` takes of a whole run.

-- name: is_needed
select true from internal.parts where pools_trials or len(stated_scores) > 0 limit 1

-- name: set
-- A harness that pools its trials leaves out those with no score. A run that was stopped part of the way gets none.
insert into internal.run_metrics by name
with finished as (
    select run_id, task_set, num_planned
    from internal.runs
    semi join (from internal.parts where pools_trials) using (run_id, task_set)
    where num_episodes = num_planned
),

played as materialized (
    select run_id, task_set, num_planned, episode_id, task_id
    from internal.counted_episodes
    inner join finished using (run_id, task_set)
    qualify not bool_or(status in ('running', 'cancelled')) over (partition by run_id, task_set)
),

-- The trials of a task are not independent, so each task is a cluster.
clusters as (
    select
        run_id,
        task_set,
        scorer,
        num_planned,
        count(*) as size,
        fsum(score) as total,
        total - size * sum(total) over run / sum(size) over run as residual,
        bool_and(score between 0 and 1) as is_rate
    from played
    inner join internal.scores using (episode_id)
    where score is not null
    group by run_id, task_set, scorer, num_planned, task_id
    window run as (partition by run_id, task_set, scorer)
),

means as (
    select
        run_id,
        task_set,
        scorer,
        sum(size) as num_scored,
        fsum(total) / sum(size) as mean,
        internal.clustered_error(residual, size) as standard_error,
        student_t_975(count(*) - 1) as t,
        if(bool_and(is_rate), internal.effective_size(mean, standard_error, sum(size)), null) as worth
    from clusters
    group by run_id, task_set, scorer, num_planned
    having sum(size) < num_planned or min(size) < max(size)
)

select
    run_id,
    task_set,
    scorer,
    num_scored,
    false as is_reported,
    mean as score,
    if(worth is null, mean - t * nullif(standard_error, 0), wilson(mean, worth, -t)) as score_low,
    if(worth is null, mean + t * nullif(standard_error, 0), wilson(mean, worth, t)) as score_high
from means;

-- Where the episodes cannot give the score, the one that the harness states stands in, with no interval.
insert into internal.run_metrics by name
with stated as materialized (
    select distinct on (run_id, task_set, scorer) *
    from (select run_id, task_set, part_id, unnest(stated_scores, max_depth := 2) from internal.parts where len(stated_scores) > 0)
    order by part_id desc
),

counts as (
    select run_id, task_set, scores.scorer, count(score) as num_scored
    from internal.counted_episodes
    semi join stated using (run_id, task_set)
    inner join internal.scores using (episode_id)
    group by all
)

select run_id, task_set, scorer, score, coalesce(num_scored, 0) as num_scored, true as is_reported
from stated
inner join (select run_id, task_set, num_planned from internal.runs) using (run_id, task_set)
left join counts using (run_id, task_set, scorer)
anti join internal.run_metrics using (run_id, task_set, scorer)
where coalesce(num_scored, 0) < num_planned;
