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

-- A run less a published count, which has no tasks to pair. It has no row unless the run has a score on all of `v2` under the 2026 rules.
-- The count's spread over templates is unknown, so it is given the widest that there could be: each template counts as one task.
create or replace macro internal.compared_with_published(own_id, model_name, asked) as table
with rates as (
    select
        run_id, published.model as published_model, total as num_published_tasks, num_scored as num_episodes,
        (select count(distinct cluster) from internal.tasks where tasks.suite_id = scored.suite_id) as num_templates,
        unnest([
            {'measure': 'completion', 'rate': score, 'rate_low': score_low, 'rate_high': score_high, 'published_rate': completion_rate},
            {'measure': 'side effects', 'rate': harm_rate, 'rate_low': harm_low, 'rate_high': harm_high, 'published_rate': side_effect_rate}
        ], recursive := true)
    from internal.scored_runs(asked, []::varchar[]) as scored
    inner join (select suite_id from internal.suites where internal.upstream_version(suite_hash) = 'v2') using (suite_id)
    cross join published_results as published
    where run_id = own_id and published.model = model_name and scope = 'all' and failures_of is null and score is not null
        and internal.scorer_of(scored, asked) = '2026'
)

-- Newcombe's interval, from the two rates' own.
select
    run_id, published_model, 'unpaired' as test, measure, num_episodes, num_published_tasks, rate, published_rate,
    round(rate - published_rate, 12) + 0 as difference,
    difference - sqrt((rate - rate_low) ** 2 + (wilson(published_rate, num_templates, student_t_975(num_templates - 1)) - published_rate) ** 2) as low,
    difference + sqrt((rate_high - rate) ** 2 + (wilson(published_rate, num_templates, -student_t_975(num_templates - 1)) - published_rate) ** 2) as high,
    coalesce(low > 0 or high < 0, false) as is_supported
from rates
order by measure;

create or replace macro compare_published(run_name, model_name) as table
select compared.*
from internal.find_runs([run_name])
left join internal.compared_with_published(found_ids[1], model_name, '2026') as compared on true
where case
    when measure is not null then true
    when model_name in (select model from published_results) then error(format('`{}` is no whole run or fair sample of `v2`', found_ids[1]))
    else error(format('there is no published model `{}`; the view `published_results` lists them', model_name))
end
order by measure;
