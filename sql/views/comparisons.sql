-- Trials are averaged first, so that every task weighs the same.
create or replace view task_scores as
select
    verdicts.rules,
    suites.suite,
    files.run_id,
    files.model,
    tasks.domain,
    tasks.task_id,
    coalesce(tasks.base_template, tasks.task_id) as template,
    count(*) as num_episodes,
    count(*) filter (verdicts.correct) as correct,
    count(*) filter (verdicts.unwanted_side_effects) as side_effects,
    avg(verdicts.correct::integer) as score,
    avg(verdicts.unwanted_side_effects::integer) as harm
from internal.verdicts
inner join internal.episodes using (episode_id)
inner join internal.results_files as files using (file_id)
inner join internal.suites using (suite_id)
inner join internal.tasks using (key_id)
group by all;

-- The same for the trials of several runs of one suite together.
create or replace macro trial_results_of(run_ids, rule_set := '2026') as table
with pooled as (
    select suite, task_id, sum(correct) as passes, sum(num_episodes)::bigint as trials
    from task_scores
    where rules = rule_set and list_contains(run_ids, run_id)
    group by all
)

select
    suite,
    k,
    round(avg(pass_hat_k(passes, trials, k)), 12) as pass_hat_k,
    round(avg(pass_at_k(passes, trials, k)), 12) as pass_at_k,
    count(*) as num_tasks
from (select *, unnest(range(1, fewest + 1)) as k from (select *, min(trials) over (partition by suite) as fewest from pooled))
group by all
order by suite, k;

create or replace view trial_results as
with counted as (
    select *, min(num_episodes) over (partition by rules, run_id) as fewest
    from task_scores
    where run_id in (select run_id from runs where is_complete)
)

select
    rules,
    suite,
    run_id,
    model,
    k,
    round(avg(pass_hat_k(correct, num_episodes, k)), 12) as pass_hat_k,
    round(avg(pass_at_k(correct, num_episodes, k)), 12) as pass_at_k
from (select *, unnest(range(1, fewest + 1)) as k from counted)
group by all;

-- A row for each measure and each task that either run scored.
create or replace macro paired_tasks(run_a, run_b, rule_set := '2026') as table
with scores as (
    select run_id, suite, template, task_id, num_episodes, unnest(['completion', 'side effects']) as measure, unnest([score, harm]) as value
    from task_scores
    where rules = rule_set and run_id in (run_a, run_b)
    union all
    -- In AgentBench each task set is a measure, and each sample a cluster of its own. Two task sets that are
    -- named outright, as RUN_ID/TASK_SET, are paired by index whatever they are called.
    select name, suite, sample, sample, count(*), measure, round(avg(reward), 12)
    from (
        select
            *,
            if(bool_and(name <> run_id) over (), environment || '-' || split, task) as measure,
            internal.bench_task_id(measure, sample_index) as sample
        from (
            select suite, run_id, task, environment, split, sample_index, reward, unnest([run_id, run_id || '/' || task]) as name
            from internal.bench_graded()
            where is_latest and is_scored
        )
        where name in (run_a, run_b)
    )
    group by name, suite, measure, sample
)

select
    measure,
    suite,
    template,
    task_id,
    any_value(value) filter (run_id = run_a) as a,
    any_value(value) filter (run_id = run_b) as b,
    max(num_episodes) as num_trials
from scores
group by all;

-- Run A less run B on the tasks that both scored, with a row for each measure.
create or replace macro compare_runs(run_a, run_b, rule_set := '2026') as table
with recursive pairs as materialized (
    select * from paired_tasks(run_a, run_b, rule_set := rule_set)
),

totals as (
    select
        measure,
        count(a - b) as num_tasks,
        count(*) - count(a - b) as num_left_out,
        round(avg(a) filter (b is not null), 12) as rate_a,
        round(avg(b) filter (a is not null), 12) as rate_b,
        round(avg(a - b), 12) + 0 as difference,
        count(*) filter (a > b) as num_higher_in_a,
        count(*) filter (a < b) as num_higher_in_b,
        max(num_trials) = 1 and bool_and(a in (0, 1) and b in (0, 1)) as is_binary
    from pairs
    group by measure
    having count(a - b) > 0
),

templates as (
    select measure, count(*) as size, sum(a - b) as total
    from pairs
    where a - b is not null
    group by measure, template
),

spreads as (
    select
        measure,
        count(*) as num_templates,
        internal.clustered_error(total - size * difference, size) as standard_error
    from templates
    inner join totals using (measure)
    group by measure
),

-- Scaled by the least common multiple of 1 to 16, shares of trials add up exactly.
steps as (
    select measure, round(total * 720720)::bigint as step, row_number() over (partition by measure) as nth
    from templates
    where round(total * 720720) <> 0
),

-- With partial rewards, there can be too many sums to list.
step_counts as (
    select
        measure,
        count(step) as num_steps,
        coalesce(sum(step), 0) as seen,
        num_steps <= 16 or sum(abs(step)) / list_reduce(list(step), lambda x, y: gcd(x, y)) <= 20000 as is_listable
    from totals
    left join steps using (measure)
    group by measure
),

-- The distribution of the sum under every choice of signs, one template at a time.
flips (measure, nth, total, chance) as (
    select measure, 0::bigint, 0::bigint, 1::double from step_counts where is_listable
    union all
    select flips.measure, steps.nth, flips.total + sign * steps.step, sum(flips.chance / 2)
    from flips
    inner join steps on flips.measure = steps.measure and steps.nth = flips.nth + 1
    cross join (values (1), (-1)) as signs (sign)
    group by 1, 2, 3
),

sign_tests as (
    select step_counts.measure, num_steps as num_differing_templates, round(sum(chance), 15) as sign_flip_p
    from step_counts
    left join flips on step_counts.measure = flips.measure and nth = num_steps and abs(total) >= abs(seen)
    group by all
),

-- Tasks that were picked because a run failed them go better the next time by chance alone.
picked as (
    select
        any_value(failures_of) filter (run_id = run_a) as for_a,
        any_value(failures_of) filter (run_id = run_b) as for_b
    from internal.run_settings
),

overlaps_by_measure as (
    select
        measure,
        measure <> 'side effects' and bool_and(a is not null and (b is not null) = (a < 1)) and bool_or(b is null) as b_repeats,
        measure <> 'side effects' and bool_and(b is not null and (a is not null) = (b < 1)) and bool_or(a is null) as a_repeats
    from pairs
    group by measure
    having count(a - b) > 0
),

bias as (
    select
        measure,
        case
            when for_a is distinct from for_b then 'one run''s tasks were chosen as the failures of ' || coalesce(for_b, for_a)
            when bool_or(b_repeats) over () then 'B has just the tasks that A failed'
            when bool_or(a_repeats) over () then 'A has just the tasks that B failed'
        end as selection_bias
    from overlaps_by_measure
    cross join picked
),

tests as (
    select
        *,
        if(selection_bias is null, student_t_975(num_templates - 1) * nullif(standard_error, 0), null) as margin,
        if(selection_bias is null, difference / nullif(standard_error, 0), null) as t,
        -- How many standard errors a fall needs to be seen four times in five, squared.
        (student_t_975(num_templates - 1) + 0.841621) ** 2 as needed
    from totals
    inner join spreads using (measure)
    inner join sign_tests using (measure)
    inner join bias using (measure)
)

select
    measure,
    num_tasks,
    num_left_out,
    num_templates,
    rate_a,
    rate_b,
    difference,
    standard_error,
    if(margin is null, null, greatest(-1, difference - margin)) as low,
    if(margin is null, null, least(1, difference + margin)) as high,
    student_p(t, num_templates - 1) as p_value,
    num_differing_templates,
    if(selection_bias is null, sign_flip_p, null) as sign_flip_p,
    num_higher_in_a,
    num_higher_in_b,
    if(is_binary and selection_bias is null, mcnemar_p(num_higher_in_a, num_higher_in_b), null) as mcnemar_p,
    -- The t test is unreliable when few templates differ, and then the exact one decides.
    if(num_differing_templates < 10 or p_value is null, 'sign_flip', 't') as deciding_test,
    selection_bias is null and if(deciding_test = 't', p_value, sign_flip_p) < 0.05 as is_supported,
    selection_bias,
    -- The tasks that fall add their own variance, of about the fall over their number.
    if(num_templates < 6, null, least(1, needed / num_tasks / 2 + sqrt((needed / num_tasks / 2) ** 2 + needed * standard_error ** 2))) as detectable_difference
from tests
order by measure;
