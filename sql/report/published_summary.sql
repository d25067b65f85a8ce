-- The published counts in the shape of `model_results`.
select
    'v2' as suite,
    model,
    totals.label,
    domain,
    domains.correct,
    domains.side_effects,
    domains.total,
    totals.correct as model_correct,
    totals.side_effects as model_side_effects,
    totals.total as model_total,
    totals.total as num_tasks,
    'v2' as ground_truth_version,
    results_file
from published_domain_results as domains
inner join published_results as totals using (model)
inner join models using (model)
order by report_order, model, domain_order(domain)
