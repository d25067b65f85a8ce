-- The chance that all of k trials pass, and that any does, over the trials of several runs of one task set together.
create or replace macro trial_results_of(run_ids, rule_set := null) as table
with pooled as (
    select suite, task_set, task_id, count(*) filter (score >= 1) as passes, count(*) as trials
    from (select episode_id, suite, run_id, task_set, task_id from internal.counted_episodes)
    inner join (
        select run_id, task_set, internal.trial_scorer(run, internal.scorer_of(run, rule_set)) as scorer from internal.runs as run
    ) using (run_id, task_set)
    left join internal.scores using (episode_id, scorer)
    anti join internal.scaled_scorers using (suite, task_set, scorer)
    cross join internal.find_runs(run_ids)
    where list_has_any(found_ids, [run_id, run_id || '/' || task_set]) and score is not null
    group by all
)

select
    suite,
    k,
    round(avg(pass_hat_k(passes, trials, k)), 12) as pass_hat_k,
    round(avg(pass_at_k(passes, trials, k)), 12) as pass_at_k,
    count(*) as num_tasks,
    task_set
from (select *, unnest(range(1, fewest + 1)) as k from (select *, min(trials) over (partition by suite, task_set) as fewest from pooled))
group by all
order by suite, task_set, k;

create or replace view trial_results as
with counted as (
    select
        scores.scorer, suite, run_id, model, task_set,
        count(*) filter (score >= 1) as passes,
        count(*) as trials,
        min(trials) over (partition by scores.scorer, run_id, task_set) as fewest
    from internal.counted_episodes
    inner join internal.scores using (episode_id)
    inner join (
        select run_id, task_set, harness
        from internal.runs
        where num_episodes - num_unfinished in (num_planned, if(num_trials > 1, sample_size * num_trials, null))
    ) as run using (run_id, task_set)
    anti join internal.scaled_scorers as scaled
        on (scaled.suite, scaled.task_set, scaled.scorer) = (counted_episodes.suite, counted_episodes.task_set, scores.scorer)
    where score is not null and scores.scorer = internal.trial_scorer(run, scores.scorer)
    group by scores.scorer, suite, run_id, model, task_set, task_id
)

select
    scorer as rules,
    suite,
    run_id,
    model,
    k,
    round(avg(pass_hat_k(passes, trials, k)), 12) as pass_hat_k,
    round(avg(pass_at_k(passes, trials, k)), 12) as pass_at_k,
    task_set
from (select *, unnest(range(1, fewest + 1)) as k from counted)
group by all;
