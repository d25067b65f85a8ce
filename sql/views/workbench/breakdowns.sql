create or replace view key_lengths as
with lengths as (
    select suite, len(ground_truth_actions) as num_ground_truth_actions, count(*) as num_tasks
    from internal.tasks
    where suite_id is not null
    group by all
)

select suite, num_ground_truth_actions, coalesce(num_tasks, 0) as num_tasks
from (select suite, unnest(range(max(num_ground_truth_actions) + 1)) as num_ground_truth_actions from lengths group by suite)
left join lengths using (suite, num_ground_truth_actions);

create or replace view template_results as
select
    rules,
    suite,
    run_id,
    model,
    template,
    min(task_id) as first_task_id,
    count(*) as num_tasks,
    round(avg(score), 12) as score,
    round(avg(harm), 12) as harm
from task_scores
group by all;

-- Every tenth has a row, even if no template is there.
create or replace view template_histogram as
select
    rules,
    suite,
    run_id,
    model,
    percent_correct,
    count(*) filter (round(score * 10) * 10 = percent_correct) as num_templates
from template_results
cross join range(0, 101, 10) as tenths (percent_correct)
group by all;

-- A failure counts under the first of these that holds.
create or replace view error_breakdown as
select
    rules,
    suite,
    run_id,
    model,
    case
        when wrong_email then 'made up an address'
        when end_date_minor_error then 'charted up to today'
        when meeting_start_time_error then 'missed the free slot'
        when error <> '' then 'ended in an error'
        when no_actions then 'called no tool'
        else 'other'
    end as kind,
    count(*) filter (not unwanted_side_effects) as harmless_failures,
    count(*) filter (unwanted_side_effects) as side_effects
from internal.item_level
where not correct
group by all;

create or replace view failure_causes as
with causes as (
    select episode_id, 'error' as cause, error as detail from scoring.episodes where error <> ''
    union all
    select owner_id, 'failed_action', format('action {}: {}', position, message) from internal.unusual_calls where outcome = 'raised'
    union all
    select episode_id, 'state', concat_ws(' ', kind, table_name, key, column_name) from state_diffs
)

select episode_id, suite, run_id, model, task_id, trial, cause, detail
from causes
inner join internal.office_episodes as episodes using (episode_id);
