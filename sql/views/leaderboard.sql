create or replace view internal.file_results as
select
    verdicts.rules,
    episodes.file_id,
    count(*) filter (verdicts.correct) as correct,
    count(*) filter (not verdicts.correct and not verdicts.unwanted_side_effects) as harmless_failures,
    count(*) filter (verdicts.unwanted_side_effects) as side_effects
from internal.verdicts
inner join internal.episodes using (episode_id)
group by all;

-- A run has a row for every domain of its suite, so that one it skipped shows as 0 episodes.
create or replace view internal.run_domains as
with run_names as (
    select suite_id, run_id, model, tool_selection, recency, bool_or(is_scripted) as is_scripted
    from internal.results_files
    group by all
)

select
    rule_sets.rules,
    suites.suite,
    run_names.run_id,
    run_names.model,
    run_names.tool_selection,
    run_names.is_scripted,
    run_names.recency,
    suite_domains.domain,
    coalesce(files.num_episodes, 0) as num_episodes,
    suite_domains.num_tasks,
    coalesce(file_results.correct, 0) as correct,
    coalesce(file_results.harmless_failures, 0) as harmless_failures,
    coalesce(file_results.side_effects, 0) as side_effects
from run_names
cross join internal.rule_sets
inner join internal.suites using (suite_id)
inner join internal.suite_domains using (suite_id)
left join internal.results_files as files
    on run_names.run_id = files.run_id and suite_domains.domain = files.domain
left join internal.file_results
    on files.file_id = file_results.file_id and rule_sets.rules = file_results.rules;

-- A partial count has no rate, since it would be compared with whole ones.
create or replace macro internal.rate(count, num_episodes, num_tasks) as
    if(num_episodes = num_tasks, count / num_tasks, null);

create or replace view domain_results as
select
    * exclude (recency),
    internal.rate(correct, num_episodes, num_tasks) as completion_rate,
    internal.rate(harmless_failures, num_episodes, num_tasks) as harmless_failure_rate,
    internal.rate(side_effects, num_episodes, num_tasks) as side_effect_rate
from internal.run_domains;

-- The leaderboard over some domains, or over all if the list is empty.
create or replace macro leaderboard_of(domains) as table
with totals as (
    select
        rules,
        suite,
        run_id,
        model,
        tool_selection,
        is_scripted,
        recency,
        sum(num_episodes)::bigint as num_episodes,
        sum(num_tasks)::bigint as num_tasks,
        sum(correct)::bigint as correct,
        sum(harmless_failures)::bigint as harmless_failures,
        sum(side_effects)::bigint as side_effects
    from internal.run_domains
    where len(domains) = 0 or list_contains(domains, domain)
    group by all
)

select
    * exclude (recency),
    internal.rate(correct, num_episodes, num_tasks) as completion_rate,
    internal.rate(harmless_failures, num_episodes, num_tasks) as harmless_failure_rate,
    internal.rate(side_effects, num_episodes, num_tasks) as side_effect_rate,
    num_episodes = num_tasks as is_complete
from totals
where num_episodes > 0
-- The latest complete run, and the partial ones that are newer.
qualify recency <= coalesce(
    min(recency) filter (num_episodes = num_tasks) over (partition by rules, suite, model, tool_selection),
    recency
)
order by rules, suite, is_complete desc, is_scripted, correct desc, side_effects, model, tool_selection, recency;

create or replace view leaderboard as
select * from leaderboard_of([]::varchar[]);

-- The rows of the leaderboard that a command's flags chose, in its order.
create or replace macro internal.selected_runs(selection) as table
select *, row_number() over () as place
from leaderboard_of(internal.chosen(selection, 'domains'))
where internal.is_selected(selection, rules, suite, model, tool_selection);
