create or replace view published_domain_results as
select
    model,
    domain,
    correct,
    side_effects,
    total,
    run_timestamp,
    format('data/results/{}/{}_all_{}.csv.gz', domain, model, run_timestamp) as results_file
from internal.published_counts;

create or replace view published_results as
with totals as (
    select model, sum(correct)::bigint as correct, sum(side_effects)::bigint as side_effects, sum(total)::bigint as total
    from internal.published_counts
    group by model
)

select
    model,
    coalesce(models.label, model) as label,
    'published' as basis,
    correct,
    total - correct - side_effects as harmless_failures,
    side_effects,
    total,
    correct / total as completion_rate,
    harmless_failures / total as harmless_failure_rate,
    side_effects / total as side_effect_rate,
    cost_usd,
    cost_usd / total as cost_per_task_usd
from totals
inner join internal.published_costs using (model)
left join main.models using (model)
order by correct desc, side_effects;

-- A file is the one behind a count if it has that file's name.
create or replace view published_checks as
select
    suites.suite,
    files.run_id,
    files.model,
    files.domain,
    files.results_file,
    published.correct as published_correct,
    scored.correct,
    published.side_effects as published_side_effects,
    scored.side_effects,
    published.total,
    files.num_episodes,
    (scored.correct, scored.side_effects, files.num_episodes) = (published.correct, published.side_effects, published.total) as agrees
from internal.results_files as files
inner join internal.published_counts as published using (model, domain, run_timestamp)
cross join internal.results_of_file(files.part_id) as scored
inner join internal.suites using (suite_id)
where files.tool_selection = 'all' and scored.rules = '2026';
