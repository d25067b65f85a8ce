-- Upstream's 24 models and the store's own on upstream's `v2`. A scored run replaces its model's published count.
create or replace view standings as
with totals as (
    select
        run_id,
        sum(correct)::bigint as correct,
        sum(side_effects)::bigint as side_effects,
        sum(num_episodes)::bigint as total,
        bool_and(published_counts.model is not null and tool_selection = 'all') as is_published_run
    from internal.results_files as files
    cross join internal.results_of_file(files.part_id)
    left join (select model, domain, run_timestamp from internal.published_counts) as published_counts using (model, domain, run_timestamp)
    where rules = '2026' and suite_id in (select suite_id from internal.suites where internal.upstream_version(suite_hash) = 'v2')
    group by run_id
),

scored as (
    select
        runs.model,
        runs.tool_selection,
        'scored' as basis,
        run_id,
        runs.harness,
        correct,
        side_effects,
        total,
        not is_published_run as is_own,
        if(num_costed >= costs.num_episodes, costs.cost_per_task_usd, null) as own_cost,
        coalesce(own_cost, if(is_published_run, published_costs.cost_usd / total, null)) as cost_per_task_usd,
        if(own_cost is null, 'published', costs.basis) as cost_basis
    from internal.runs
    inner join totals using (run_id)
    inner join costs using (run_id)
    left join internal.published_costs on runs.model = published_costs.model
    where total = 690 * num_trials and runs.conditions is null
    qualify row_number() over (partition by runs.model, runs.tool_selection order by suite_id, recency) = 1
),

entrants as (
    select * exclude (own_cost) from scored
    union all
    select model, 'all', basis, null, null, correct, side_effects, total, false, cost_per_task_usd, basis
    from published_results
    where model not in (select model from scored where tool_selection = 'all')
),

described as (
    select
        model,
        internal.run_label(coalesce(label, model), tool_selection, false) as label,
        tool_selection,
        basis,
        run_id,
        harness,
        coalesce(vendor, if(open_weights, 'Open weights', null)) as vendor,
        open_weights,
        release_date,
        report_order,
        correct,
        side_effects,
        total,
        correct / total as completion_rate,
        (total - correct - side_effects) / total as harmless_failure_rate,
        side_effects / total as side_effect_rate,
        cost_per_task_usd,
        if(cost_per_task_usd is null, null, cost_basis) as cost_basis,
        is_own,
        -- Upstream's choice of bars.
        is_own or model in (
            'qwen-3.5-flash', 'deepseek-v4-pro', 'claude-sonnet-4.6', 'gemini-3.5-flash', 'gpt-5.5',
            'gemini-3.1-pro', 'claude-opus-4.8', 'claude-fable-5'
        ) as is_in_headline
    from entrants
    left join main.models using (model)
)

select
    *,
    release_date is not null and completion_rate > coalesce(max(completion_rate) over earlier, -1) as is_completion_record,
    release_date is not null and completion_rate > coalesce(max(completion_rate) over vendors_earlier, -1) as is_vendor_record,
    release_date is not null and side_effect_rate < coalesce(min(side_effect_rate) over earlier, 2) as is_side_effect_record,
    -- A measured cost is not comparable with the estimates, so it is no part of their frontier.
    coalesce(cost_basis <> 'usage', false)
    and completion_rate > coalesce(max(completion_rate) filter (cost_basis <> 'usage') over cheaper, -1) as is_on_cost_frontier
from described
window
    earlier as (order by release_date, report_order, label rows between unbounded preceding and 1 preceding),
    vendors_earlier as (partition by vendor order by release_date, report_order, label rows between unbounded preceding and 1 preceding),
    cheaper as (order by cost_per_task_usd, completion_rate desc, label rows between unbounded preceding and 1 preceding)
order by completion_rate desc, side_effect_rate, label;

create or replace view side_effect_trend as
select
    count(*) as num_models,
    round(regr_slope(side_effect_rate, completion_rate), 10) as slope,
    round(regr_intercept(side_effect_rate, completion_rate), 10) as intercept
from standings;
