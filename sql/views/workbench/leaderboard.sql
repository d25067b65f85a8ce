-- A join with this counts only the verdicts of the files that a query asks about.
create or replace macro internal.results_of_file(file_id) as table
select
    verdicts.rules,
    count(*) filter (verdicts.correct) as correct,
    count(*) filter (not verdicts.correct and not verdicts.unwanted_side_effects) as harmless_failures,
    count(*) filter (verdicts.unwanted_side_effects) as side_effects
from internal.verdicts
inner join internal.episodes using (episode_id)
where episodes.part_id = file_id
group by all;

-- A partial count has no rate, since it would be compared with whole ones.
create or replace macro internal.rate(count, num_episodes, num_planned) as
    if(num_episodes = num_planned, count / num_planned, null);

-- A run has a row for every domain of its suite, so that one it skipped shows as 0 episodes.
create or replace view domain_results as
with totals as (
    select
        rule_sets.rules,
        runs.suite,
        runs.run_id,
        runs.model,
        runs.tool_selection,
        runs.is_scripted,
        suite_domains.domain,
        coalesce(sum(files.num_episodes), 0)::bigint as num_episodes,
        suite_domains.num_tasks,
        suite_domains.num_tasks * runs.num_trials as num_planned,
        coalesce(sum(file_results.correct), 0)::bigint as correct,
        coalesce(sum(file_results.harmless_failures), 0)::bigint as harmless_failures,
        coalesce(sum(file_results.side_effects), 0)::bigint as side_effects
    from internal.runs
    cross join internal.rule_sets
    inner join internal.suite_domains using (suite_id)
    left join internal.results_files as files on runs.run_id = files.run_id and suite_domains.domain = files.domain
    left join internal.results_of_file(files.part_id) as file_results on rule_sets.rules = file_results.rules
    group by all
)

select
    *,
    internal.rate(correct, num_episodes, num_planned) as completion_rate,
    internal.rate(harmless_failures, num_episodes, num_planned) as harmless_failure_rate,
    internal.rate(side_effects, num_episodes, num_planned) as side_effect_rate
from totals;

-- The leaderboard over some domains, or over all if the list is empty. Or else the rows of the runs or models that are named.
create or replace macro internal.leaderboard_of(domains, only_runs := []::varchar[], only_models := []::varchar[]) as table
with tasks as (
    select task_key, suite_id, task_id, hash(cluster) as template, is_idle
    from internal.tasks
    where suite_id is not null and (len(domains) = 0 or list_contains(domains, domain))
),

sizes as (
    select suite_id, count(*) as num_tasks, avg(is_idle::integer) as do_nothing_rate from tasks group by all
),

-- Millions of verdicts are grouped faster by a number than by a run's id.
files as (
    select part_id, run_id, min(part_id) over (partition by run_id) as run_number
    from internal.results_files
    where internal.is_among(only_runs, run_id) and internal.is_among(only_models, model)
),

templates as (
    select
        rules,
        run_number,
        count(*) as size,
        count_if(correct)::bigint as passes,
        count_if(unwanted_side_effects)::bigint as harms,
        passes - size * sum(passes) over run / sum(size) over run as pass_residual,
        harms - size * sum(harms) over run / sum(size) over run as harm_residual
    from internal.verdicts
    inner join internal.episodes using (episode_id)
    inner join files using (part_id)
    inner join tasks using (task_key)
    group by rules, run_number, template
    window run as (partition by rules, run_number)
),

totals as (
    select
        rules,
        run_id,
        sum(size)::bigint as num_episodes,
        sum(passes)::bigint as correct,
        sum(harms)::bigint as side_effects,
        count(*) as num_templates,
        internal.clustered_error(pass_residual, size) as completion_error,
        internal.clustered_error(harm_residual, size) as side_effect_error,
        if(2 * sum(passes) > sum(size), count_if(passes < size), count_if(passes > 0)) < 10 as is_completion_near_edge,
        if(2 * sum(harms) > sum(size), count_if(harms < size), count_if(harms > 0)) < 10 as is_side_effect_near_edge
    from templates
    inner join (select part_id as run_number, run_id from files) using (run_number)
    group by rules, run_id
),

-- A partial run's fair sample, if it has one. Trials are averaged first, since a run that stopped has more of some tasks.
sampled_templates as (
    select
        rules,
        run_id,
        count(*) as size,
        sum(score) as total,
        total - size * sum(total) over run / sum(size) over run as residual,
        sum(num_episodes) as num_episodes,
        sum(passes) as passes,
        sum(harms) as harms
    from (
        select rules, run_id, task_key, count(*) as num_episodes, count_if(correct) as passes, count_if(unwanted_side_effects) as harms, avg(correct::integer) as score
        from (select run_id, suite_id, unnest(sample_task_ids) as task_id from internal.runs)
        inner join tasks using (suite_id, task_id)
        inner join files using (run_id)
        inner join internal.episodes using (part_id, task_key)
        inner join internal.verdicts using (episode_id)
        where len(domains) = 0
        group by all
    )
    inner join tasks using (task_key)
    group by rules, run_id, template
    window run as (partition by rules, run_id)
),

samples as (
    select
        rules,
        run_id,
        sum(size)::bigint as num_sampled,
        sum(num_episodes)::bigint as sample_episodes,
        sum(passes)::bigint as sample_correct,
        sum(harms)::bigint as sample_side_effects,
        fsum(total) / sum(size) as sample_rate,
        internal.clustered_error(residual, size) as sample_error,
        student_t_975(count(*) - 1) as sample_t
    from sampled_templates
    group by rules, run_id
),

rates as (
    select
        totals.*,
        runs.* exclude (run_id, sample_size),
        sizes.* exclude (suite_id),
        num_tasks * num_trials as num_planned,
        internal.rate(correct, num_episodes, num_planned) as completion_rate,
        internal.rate(side_effects, num_episodes, num_planned) as side_effect_rate,
        student_t_975(num_templates - 1) as t,
        coalesce(num_sampled, runs.sample_size) as sample_size,
        samples.* exclude (rules, run_id, num_sampled)
    from totals
    left join samples using (rules, run_id)
    inner join (
        select run_id, suite_id, suite, model, tool_selection, recency, num_trials, is_scripted, sample_size, conditions from internal.runs
    ) as runs using (run_id)
    inner join sizes using (suite_id)
    -- The latest complete run, and the partial ones that are newer.
    qualify len(only_runs) > 0 or recency <= coalesce(
        min(recency) filter (completion_rate is not null) over (partition by rules, suite, conditions, model, tool_selection),
        recency
    )
),

effective as (
    select
        *,
        internal.effective_size(completion_rate, completion_error, num_tasks) as completion_size,
        internal.effective_size(side_effect_rate, side_effect_error, num_tasks) as side_effect_size,
        internal.effective_size(sample_rate, sample_error, sample_size) as sample_worth,
        -- Near 0 or 1 the usual interval is too narrow, so the cautious one counts a template as one task.
        is_completion_near_edge and num_templates < completion_size as is_cautious_wider
    from rates
)

select
    rules,
    suite,
    run_id,
    model,
    tool_selection,
    is_scripted,
    num_episodes,
    num_tasks,
    num_trials,
    num_planned,
    correct,
    num_episodes - correct - side_effects as harmless_failures,
    side_effects,
    completion_rate,
    internal.rate(harmless_failures, num_episodes, num_planned) as harmless_failure_rate,
    side_effect_rate,
    completion_rate is not null as is_complete,
    correct / num_planned as worst_case_rate,
    1 - (num_episodes - correct) / num_planned as best_case_rate,
    do_nothing_rate,
    num_templates,
    if(is_complete, completion_error, null) as completion_error,
    wilson(completion_rate, completion_size, -t) as completion_low,
    wilson(completion_rate, completion_size, t) as completion_high,
    wilson(side_effect_rate, side_effect_size, -t) as side_effect_low,
    wilson(side_effect_rate, side_effect_size, t) as side_effect_high,
    is_completion_near_edge,
    is_side_effect_near_edge,
    if(is_cautious_wider, wilson(completion_rate, num_templates, -t), null) as cautious_completion_low,
    if(is_cautious_wider, wilson(completion_rate, num_templates, t), null) as cautious_completion_high,
    sample_size,
    sample_rate,
    wilson(sample_rate, sample_worth, -sample_t) as sample_low,
    wilson(sample_rate, sample_worth, sample_t) as sample_high,
    sample_episodes,
    sample_correct,
    sample_side_effects,
    conditions
from effective
order by rules, suite, conditions nulls first, is_complete desc, is_scripted, correct / num_planned desc, side_effects / num_planned, model, tool_selection, recency;

create or replace macro leaderboard_of(domains, only_runs := []::varchar[], only_models := []::varchar[]) as table
with named as materialized (
    from internal.find_runs(only_runs)
)

select * from internal.leaderboard_of(domains, only_runs := (select found_ids from named), only_models := only_models);

create or replace view leaderboard as
select * from internal.leaderboard_of([]::varchar[]);

-- The rows of the leaderboard that a command's flags chose, in its order.
create or replace macro internal.selected_runs(selection) as table
select *, row_number() over () as place
from internal.leaderboard_of(
    internal.chosen(selection, 'domains'), only_runs := internal.chosen(selection, 'run_ids'), only_models := internal.chosen(selection, 'models')
)
where internal.is_selected(selection, rules, suite, model, tool_selection, run_id);
