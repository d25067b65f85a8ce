-- What an episode came to, where that is known. Episodes of a task that have the same `outcome` gave the same answer.
-- `deed` says in words what their runs do. A benchmark that knows better replaces `internal.own_outcomes`, or `internal.given_answer`.
create or replace view internal.own_outcomes as
select null::bigint as episode_id, null::varchar as outcome, null::varchar as deed where false;

create or replace macro internal.given_answer(final_answer, benchmark, kind, result, messages) as final_answer;

-- Scripted baselines share their logic, so their failures and their agreement would show nothing. Nor would those that injected faults cause.
create or replace view task_stats as
with counted_runs as (
    select run_id, task_set, regexp_matches(coalesce(conditions, ''), '(^|; )user ') as has_model_user
    from internal.runs
    left join internal.unlike_scorers(null) using (run_id, task_set)
    where not is_scripted and not contains(coalesce(conditions, ''), 'faults ')
    -- A model as the user makes another task of it, so such runs count only where there are no others.
    qualify has_model_user = bool_and(has_model_user) over (partition by suite, task_set)
        -- Scores by different scorers do not add up, so the commonest is taken.
        and scored_by is not distinct from mode(scored_by order by scored_by) over (partition by suite, task_set, harness)
),

attempts as materialized (
    select
        suite, task_set, task_id, run_id, score,
        score < 1 and status = 'completed' as is_wrong,
        nullif(trim(internal.given_answer(final_answer, benchmark, kind, result, messages), E' \t\r\n'), '') as answer,
        if(suite_id is null, answer, own.outcome) as outcome,
        if(suite_id is null, format('answer `{}`', if(len(answer) > 80, answer[:80] || '…', answer)), own.deed) as deed
    from internal.episodes_under(null)
    semi join counted_runs using (run_id, task_set)
    inner join (select task_key, kind from internal.tasks) using (task_key)
    left join internal.own_outcomes as own using (episode_id)
    where score is not null
),

totals as (
    select
        suite, task_set, task_id,
        count(*) as num_runs,
        round(avg(mean), 12) as mean_score,
        -- No score means a pass on a scale that is not from 0 to 1, or among marks that never reach 1.
        if(
            bool_and(bool_and(is_rate)) over of_set and (bool_or(bool_or(has_passed)) over of_set or max(max(mean)) over of_set = 0),
            count(*) filter (has_passed),
            null
        ) as num_passing
    from (
        select suite, task_set, task_id, run_id, avg(score) as mean, max(score) >= 1 as has_passed, bool_and(score between 0 and 1) as is_rate
        from attempts
        group by all
    )
    group by suite, task_set, task_id
    window of_set as (partition by suite, task_set)
),

agreements as (
    select suite, task_set, task_id, count(distinct run_id) as num_agreeing, min(deed) as deed, min(run_id) as example_run_id
    from attempts
    where is_wrong and outcome is not null
    group by suite, task_set, task_id, outcome
    having num_agreeing > 1
    qualify row_number() over (partition by suite, task_set, task_id order by num_agreeing desc, example_run_id, outcome) = 1
)

select
    totals.suite, totals.task_id, num_runs, mean_score, num_passing,
    num_passing = 0 as is_unsolved,
    coalesce(num_agreeing, 0) as num_agreeing,
    coalesce(num_agreeing > num_runs / 2, false) as most_agree_otherwise,
    deed as agreed_outcome,
    example_run_id,
    totals.task_set
from totals
left join agreements
    on (totals.suite, totals.task_set, totals.task_id) = (agreements.suite, agreements.task_set, agreements.task_id) and num_passing is not null;
