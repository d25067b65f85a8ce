-- The all-tools models of `standings`, which the figures draw, in the shape of `model_results`.
with scored as (
    select
        run_id, domain, sum(correct)::bigint as correct, sum(side_effects)::bigint as side_effects, sum(num_episodes)::bigint as total,
        min(ground_truth_version) as ground_truth_version, min(results_file) as results_file
    from internal.results_files as files
    cross join internal.results_of_file(files.part_id)
    where rules = '2026'
    group by run_id, domain
),

domains as (
    select 'scored' as basis, run_id as name, * exclude (run_id) from scored
    union all by name
    select 'published' as basis, model as name, domain, correct, side_effects, total, 'v2' as ground_truth_version, results_file
    from published_domain_results
)

select
    'v2' as suite,
    model,
    label,
    domains.* exclude (name),
    standings.correct as model_correct,
    standings.side_effects as model_side_effects,
    standings.total as model_total,
    (select max(total) from published_results) as num_tasks
from standings
inner join domains on domains.name = coalesce(run_id, model) and (domains.basis = 'scored') = (run_id is not null)
where tool_selection = 'all'
order by report_order nulls last, model, domain_order(domain)
