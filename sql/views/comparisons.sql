-- A count rounded up to two significant figures. Null unless it is positive.
create or replace macro internal.about(number) as if(
    number > 0, try_cast(ceil(ceil(round(number / 10 ** (floor(log10(number)) - 1), 6)) * 10 ** (floor(log10(number)) - 1) - 1e-6) as bigint), null
);

-- Run A less run B on the tasks that both scored, with a row for each pair of runs and each measure.
-- `couples` names a table of `pair`, `id_a` and `id_b`, and `paired` one of their `internal.paired_scores`.
-- Any part of a suite but a fair one gets no test, unless `trusts_same_tasks` is set and the two have the very same tasks.
-- The sign-flip test is the slow one, so `skips_spare_tests` leaves it out wherever the t test decides.
create or replace macro internal.tests_of_pairs(couples, paired, trusts_same_tasks, skips_spare_tests) as table
with recursive fair_pairs as materialized (
    select * replace (if(is_fair, a, null) as a, if(is_fair, b, null) as b), greatest(trials_a, trials_b) as num_trials
    from query_table(paired)
),

totals as (
    select
        pair,
        measure,
        count(a - b) as num_tasks,
        count(*) - count(a - b) as num_left_out,
        count(*) filter (is_changed) as num_changed,
        bool_and(a between 0 and 1 and b between 0 and 1) filter (a - b is not null) as is_rate,
        round(avg(a) filter (b is not null), 12) as rate_a,
        round(avg(b) filter (a is not null), 12) as rate_b,
        round(avg(a - b), 12) + 0 as difference,
        count(*) filter (a > b) as num_higher_in_a,
        count(*) filter (a < b) as num_higher_in_b,
        max(num_trials) = 1 and bool_and(a in (0, 1) and b in (0, 1)) as is_binary,
        -- With unequal trials, chance differences are lopsided, which misleads both tests. So the sum must stand out from its own variance too.
        if(bool_and(trials_a = trials_b) or not is_rate, 0, sqrt(sum(
            abs(pooled * (1 - pooled)) * (trials_a + trials_b) / (trials_a + trials_b - 1) * (1 / trials_a + 1 / trials_b)
        )) / num_tasks) as trials_error,
        abs(difference) >= 1.96 * trials_error as is_beyond_trials
    from (select *, (a * trials_a + b * trials_b) / (trials_a + trials_b) as pooled from fair_pairs)
    group by pair, measure
    having count(a - b) > 0
),

templates as (
    select pair, measure, count(*) as size, sum(a - b) as total
    from fair_pairs
    where a - b is not null
    group by pair, measure, template
),

spreads as (
    select
        pair,
        measure,
        count(*) as num_templates,
        internal.clustered_error(total - size * difference, size) as standard_error
    from templates
    inner join totals using (pair, measure)
    group by pair, measure
),

-- Scaled by the least common multiple of 1 to 16, shares of trials add up exactly.
steps as (
    select pair, measure, round(total * 720720)::bigint as step, row_number() over (partition by pair, measure) as nth
    from templates
    where round(total * 720720) <> 0
),

-- With partial rewards, there can be too many sums to list.
step_counts as (
    select
        pair,
        measure,
        count(step) as num_steps,
        coalesce(sum(step), 0) as seen,
        num_steps <= 16 or sum(abs(step)) / list_reduce(list(step), lambda x, y: gcd(x, y)) <= 20000 as is_listable,
        skips_spare_tests and num_steps >= 10 and coalesce(any_value(standard_error) > 0, false) as is_skipped
    from spreads
    left join steps using (pair, measure)
    group by pair, measure
),

-- The distribution of the sum under every choice of signs, one template at a time.
flips (pair, measure, nth, total, chance) as (
    select pair, measure, 0::bigint, 0::bigint, 1::double from step_counts where is_listable and not is_skipped
    union all
    select flips.pair, flips.measure, steps.nth, flips.total + sign * steps.step, sum(flips.chance / 2)
    from flips
    inner join steps on flips.pair = steps.pair and flips.measure = steps.measure and steps.nth = flips.nth + 1
    cross join (values (1), (-1)) as signs (sign)
    group by 1, 2, 3, 4
),

sign_tests as (
    select step_counts.pair, step_counts.measure, num_steps as num_differing_templates, round(sum(chance), 15) as sign_flip_p
    from step_counts
    left join flips on step_counts.pair = flips.pair and step_counts.measure = flips.measure and nth = num_steps and abs(total) >= abs(seen)
    group by all
),

-- Tasks that were picked because a run failed them go better the next time by chance alone.
picked as (
    select
        pair,
        any_value(failures_of) filter (run_id = id_a) as for_a,
        any_value(failures_of) filter (run_id = id_b) as for_b
    from query_table(couples)
    inner join internal.runs on run_id in (id_a, id_b)
    group by pair
),

overlaps_by_measure as (
    select
        pair,
        measure,
        measure <> 'side effects' and bool_and(a is not null and (b is not null) = (a < 1)) and bool_or(b is null) as b_repeats,
        measure <> 'side effects' and bool_and(b is not null and (a is not null) = (b < 1)) and bool_or(a is null) as a_repeats,
        trusts_same_tasks and count(a - b) = count(*) as is_trusted,
        any_value(scope_a) as scope_a,
        any_value(scope_b) as scope_b,
        any_value(subset_a) as subset_a,
        any_value(subset_b) as subset_b,
        any_value(scored_by_a) as scored_by_a,
        any_value(scored_by_b) as scored_by_b
    from query_table(paired)
    group by pair, measure
    having count(a - b) > 0
),

bias as (
    select
        pair,
        measure,
        case
            when scored_by_a <> scored_by_b
                then format('A is scored by {} and B by {}; `--rules` chooses one scorer for both', scored_by_a, scored_by_b)
            when for_a is distinct from for_b then 'one run''s tasks were chosen as the failures of ' || coalesce(for_b, for_a)
            when bool_or(b_repeats) over (partition by pair) then 'B has just the tasks that A failed'
            when bool_or(a_repeats) over (partition by pair) then 'A has just the tasks that B failed'
            when is_trusted then null
            when scope_a is null or scope_b is null then if(scope_a is null, 'A', 'B') || ' has only a part of the tasks, which is no fair sample'
            when subset_a is distinct from subset_b
                then format('{} was given only {}, which is no fair sample', if(subset_b is null, 'A', 'B'), coalesce(subset_b, subset_a))
            when scope_a <> scope_b then 'the two were run on different domains'
        end as selection_bias
    from overlaps_by_measure
    left join picked using (pair)
),

tests as (
    select
        *,
        if(selection_bias is null, student_t_975(num_templates - 1) * nullif(standard_error, 0), null) as margin,
        if(selection_bias is null, difference / nullif(standard_error, 0), null) as t,
        -- How many standard errors a fall needs to be seen four times in five, squared.
        (student_t_975(num_templates - 1) + 0.841621) ** 2 as needed
    from totals
    inner join spreads using (pair, measure)
    inner join sign_tests using (pair, measure)
    inner join bias using (pair, measure)
)

select
    pair,
    measure,
    num_tasks,
    num_left_out,
    num_templates,
    rate_a,
    rate_b,
    difference,
    standard_error,
    if(margin is null, null, greatest(if(is_rate, -1, null), difference - margin)) as low,
    if(margin is null, null, least(if(is_rate, 1, null), difference + margin)) as high,
    student_p(t, num_templates - 1) as p_value,
    num_differing_templates,
    if(selection_bias is null, sign_flip_p, null) as sign_flip_p,
    num_higher_in_a,
    num_higher_in_b,
    if(is_binary and selection_bias is null, mcnemar_p(num_higher_in_a, num_higher_in_b), null) as mcnemar_p,
    -- The t test is unreliable when few templates differ, and then the exact one decides.
    if(num_differing_templates < 10 or p_value is null, 'sign_flip', 't') as deciding_test,
    selection_bias is null and is_beyond_trials and if(deciding_test = 't', p_value, sign_flip_p) < 0.05 as is_supported,
    selection_bias,
    -- The tasks that fall add their own variance, of about the fall over their number. So this is the `d` that solves
    -- d = (t + 0.84) * sqrt(SE^2 + d / n). It is not adjusted by Holm's method.
    -- On a scale of its own, a fall is taken to add none.
    case
        when num_templates < 6 then null
        when is_rate then least(1, needed / num_tasks / 2 + sqrt((needed / num_tasks / 2) ** 2 + needed * standard_error ** 2))
        else sqrt(needed) * standard_error
    end as detectable_difference,
    -- A true gap of this size is found four times in five once it is 2.8 standard errors, and ten templates differ.
    if(is_supported or selection_bias is not null or difference = 0, null, internal.about(num_tasks * (greatest(
        (2.801585 * greatest(standard_error, trials_error) / difference) ** 2, 10 / greatest(num_differing_templates, 1)
    ) - 1))) as num_more_tasks,
    num_changed,
    is_rate
from tests;

-- The same for two runs. `paired` names a table of their `internal.pairs`.
create or replace macro internal.paired_tests(paired, run_a, run_b, trusts_same_tasks) as table
with one_couple as (
    select 0 as pair, run_a as id_a, run_b as id_b
),

its_tasks as (
    select 0 as pair, * from query_table(paired)
)

select * exclude (pair) from internal.tests_of_pairs('one_couple', 'its_tasks', trusts_same_tasks, false) order by measure;

-- Each task set on which two of our runs differ in more than their prompts and their faults. Such runs are not compared.
create or replace view internal.unlike_conditions as
with conditions as (
    select run_id, task_set, list_filter(string_split(coalesce(conditions, ''), '; '), lambda it: not regexp_matches(it, '^($|prompts |faults )')) as list
    from internal.runs
    where harness = 'workbench'
)

select
    a.run_id as id_a, b.run_id as id_b, task_set,
    format('`{}` has {} in one and {} in the other', task_set, coalesce(nullif(array_to_string(a.list, ' and '), ''), 'no condition'), coalesce(nullif(array_to_string(b.list, ' and '), ''), 'none')) as difference
from conditions as a
inner join conditions as b using (task_set)
where a.list <> b.list;

create or replace macro internal.compared_runs(run_a, run_b, rule_set) as table
with pairs as materialized (
    select * from internal.pairs(run_a, run_b, rule_set)
)

select * from internal.paired_tests('pairs', run_a, run_b, false);

create or replace macro compare_runs(run_a, run_b, rule_set := null) as table
select tests.*
from internal.find_comparable_runs([run_a, run_b], rule_set), internal.compared_runs(found_ids[1], found_ids[2], rule_set) as tests
order by measure;
