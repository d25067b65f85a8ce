-- The gate's test for a deep fall in a few templates, which a test over all templates cannot see.
-- docs/concepts/statistics.md gives its measured false alarms.
--
-- It pools the worst template, the worst two, and so on up to seven, and counts a pool's loss as tosses of a fair coin in two ways:
-- 1. Every outcome of both runs, where a pass in A or a failure in B counts against B. With `r` trials in the run that has fewer,
--    a task weighs `sqrt(r)`. This holds for any agent, since none is noisier than a coin.
-- 2. Only tasks whose score moved by more than a half, and that have as many trials in both runs. For a steady agent, seven broken
--    tasks of one template can then be enough.
-- The binomial chance of so uneven a count is multiplied by the number of ways to choose the pool from the templates that have tosses.
-- The gate fails if the least result is under 0.01, or under 0.016 with fewer than six templates. Side effects get a quarter of those limits.

-- The table has a row for each measure and task: `measure`, `template`, `trials_a`, `trials_b`, and `loss`, which is how much
-- worse B is than A, from -1 to 1. The result has a row for each measure, with the pool of templates whose loss is least like chance.
create or replace macro internal.deep_loss(table_name) as table
with task_losses as (
    select
        measure,
        template,
        round(loss::double, 9) as loss,
        -- Trials count for less than their number, since those of one run can share its luck.
        sqrt(least(trials_a, trials_b)) as weight,
        -- With unequal trials, chance alone moves a task one way more often than the other.
        trials_a = trials_b as has_equal_trials
    from query_table(table_name)
    where loss is not null
),

template_losses as (
    select
        measure,
        template,
        count(*) as num_tasks,
        sum(loss) as net_loss,
        sum(weight * (1 + loss)) as outcomes_worse,
        sum(weight * (1 - loss)) as outcomes_better,
        count(*) filter (has_equal_trials and loss > 0.5) as tasks_worse,
        count(*) filter (has_equal_trials and loss < -0.5) as tasks_better
    from task_losses
    group by measure, template
),

-- Two ways to see a template as tosses of a fair coin, each of which says that B is worse or that it is better.
-- The first takes every outcome of both runs, so it holds for the noisiest agent. The second takes only the tasks that
-- flipped, so it sees a smaller fall in a steady agent.
tosses as (
    select measure, template, num_tasks, net_loss, 'outcomes' as counted, outcomes_worse as worse, outcomes_better as better
    from template_losses
    union all
    select measure, template, num_tasks, net_loss, 'flipped tasks', tasks_worse, tasks_better
    from template_losses
    where tasks_worse + tasks_better > 0
),

-- Seven is the most templates in which the paired test cannot see a rise of side effects.
worst_templates as (
    select
        *,
        round((worse - better) / sqrt(worse + better), 9) as excess,
        count(*) over (partition by measure, counted) as num_candidates,
        row_number() over (partition by measure, counted order by excess desc, template) as place
    from tosses
    qualify place <= 7 and excess > 0
),

-- The worst template, the worst two, and so on. Parts of a toss are rounded in B's favor.
pools as (
    select
        measure,
        counted,
        num_candidates,
        place as pool_size,
        list(template) over so_far as templates,
        sum(num_tasks) over so_far as num_tasks,
        sum(net_loss) over so_far as net_loss,
        floor(round(sum(worse) over so_far, 6))::bigint as num_worse,
        ceil(round(sum(better) over so_far, 6))::bigint as num_better
    from worst_templates
    window so_far as (partition by measure, counted order by place)
),

-- The chance of tosses so uneven, times the number of pools of that size, bounds the chance that any is so bad.
least_likely_pools as (
    select
        *,
        ln(greatest(mcnemar_p(num_worse, num_better) / 2, 1e-300)) + internal.log_choose(num_candidates, pool_size) as log_chance
    from pools
    where num_worse > num_better
    qualify row_number() over (partition by measure order by round(log_chance, 6), net_loss desc, counted, pool_size) = 1
),

-- These keep the whole gate's false alarms under 5%. With fewer than six templates the paired test raises none, which
-- leaves room for the 1 in 64 of three tasks that all break.
thresholds as (
    select measure, if(count(*) < 6, 0.016, 0.01) / if(measure = 'side effects', 4, 1) as threshold
    from template_losses
    group by measure
)

select
    measure,
    coalesce(log_chance < ln(threshold), false) as is_deep,
    coalesce(templates, []) as templates,
    coalesce(num_tasks, 0)::bigint as num_tasks,
    coalesce(round(net_loss, 6), 0) as net_loss
from (select distinct measure from query_table(table_name))
left join thresholds using (measure)
left join least_likely_pools using (measure)
order by measure;
