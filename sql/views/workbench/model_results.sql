-- Each model's latest complete all-tools run among the files of one run group, or of all if null.
-- A run under other conditions, such as faults, is none of them. Files are put together afresh, so that a newer one outside the group does not displace any.
create or replace macro model_results_of(chosen_group) as table
with ranked_files as (
    select *
    from internal.ranked_files(chosen_group)
    where tool_selection = 'all' and part_id not in (select part_id from internal.parts where conditions is not null)
),

suite_sizes as (
    select suite_id, count(*) as total_tasks from internal.tasks group by all
),

complete_files as (
    select *
    from ranked_files
    inner join suite_sizes using (suite_id)
    qualify sum(num_episodes) over (partition by suite_id, model, recency)
        = total_tasks * max(num_trials) over (partition by suite_id, model, recency)
),

latest_files as (
    select * from complete_files qualify recency = min(recency) over (partition by suite_id, model)
)

select
    file_results.rules,
    suites.suite,
    files.model,
    if(files.is_scripted, internal.run_label(files.model, 'all', true), coalesce(models.label, files.model)) as label,
    models.report_order,
    files.domain,
    sum(file_results.correct)::bigint as correct,
    sum(file_results.side_effects)::bigint as side_effects,
    sum(files.num_episodes)::bigint as total,
    sum(sum(file_results.correct)) over whole_run::bigint as model_correct,
    sum(sum(file_results.side_effects)) over whole_run::bigint as model_side_effects,
    sum(sum(files.num_episodes)) over whole_run::bigint as model_total,
    files.total_tasks as num_tasks,
    min(files.ground_truth_version) as ground_truth_version,
    min(files.results_file) as results_file,
    files.is_scripted
from latest_files as files
cross join internal.results_of_file(files.part_id) as file_results
inner join internal.suites using (suite_id)
left join main.models using (model)
group by file_results.rules, suites.suite, files.model, files.is_scripted, models.label, models.report_order, files.domain, files.total_tasks
window whole_run as (partition by file_results.rules, suites.suite, files.model);

create or replace view model_results as
select * from model_results_of(null::varchar);
