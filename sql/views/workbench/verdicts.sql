create or replace view internal.verdicts as
select scorer as rules, episode_id, score = 1 as correct, is_harmful as unwanted_side_effects from internal.scores where is_verdict;

-- What upstream's flags compare an episode's actions with.
create or replace view internal.key_variants as
select
    task_key,
    list_sort(list_transform(ground_truth_actions, lambda action: python_lower(action))) as sorted_key,
    '@' || split_part(coalesce(mail_domain, ''), '.', 1) as company,
    -- Each of these two is null unless the key has actions, and all of them can be mistaken in this way.
    case
        when list_bool_and(list_transform(ground_truth_actions, lambda action: contains(action, yesterday)))
            then list_transform(ground_truth_actions, lambda action: replace(action, yesterday, today))
    end as late_actions,
    case
        when list_bool_and(list_transform(ground_truth_actions, lambda action: contains(action, '13:00:00')))
            then list_transform(ground_truth_actions, lambda action: list_transform(
                ['09:00:00', '11:00:00', '15:00:00', '15:30:00'], lambda time: replace(action, '13:00:00', time)
            ))
    end as moved_actions
from internal.tasks
inner join (
    select task_key, mail_domain, clock::date::varchar as today, (clock::date - 1)::varchar as yesterday from internal.task_companies
) using (task_key);

-- Upstream's five flags depend on the actions' text alone. Each `case` spares most episodes a search.
create or replace view verdicts as
select
    verdicts.rules,
    episodes.suite,
    episodes.run_id,
    episodes.model,
    episodes.tool_selection,
    episodes.results_file,
    episodes.domain,
    episodes.task_id,
    episodes.base_template,
    episodes.trial,
    verdicts.correct,
    verdicts.unwanted_side_effects,
    coalesce(sorted_key = list_sort(list_transform(
        list_filter(predicted_actions, lambda action: list_contains(writers, regexp_extract(action, '^[^.(]*\.[^.(]*'))),
        lambda action: python_lower(action)
    )), false) as exact_match,
    num_predicted_actions = 0 as no_actions,
    case
        when not verdicts.correct and list_contains(list_transform(predicted_actions, lambda action: contains(action, '@example')), true)
            then not contains(array_to_string(predicted_actions, ' '), company)
        else false
    end as wrong_email,
    case
        when not verdicts.correct and late_actions is not null then list_has_all(predicted_actions, late_actions)
        else false
    end as end_date_minor_error,
    case
        when not verdicts.correct and moved_actions is not null
            then list_bool_and(list_transform(moved_actions, lambda moved: list_has_any(predicted_actions, moved)))
        else false
    end as meeting_start_time_error,
    episodes.episode_id
from internal.verdicts
inner join internal.office_episodes as episodes using (episode_id)
inner join internal.key_variants using (task_key)
cross join (select list(tool) as writers from internal.any_tools where is_write);

-- Upstream's 24 columns under any rule set. A filter on a column that is taken from `verdicts` spares it the flags of other rows.
create or replace view internal.item_level as
select
    files.run_group,
    verdicts.model,
    verdicts.tool_selection,
    files.run_timestamp,
    files.ground_truth_version,
    verdicts.results_file,
    verdicts.domain,
    tasks.task_id,
    tasks.request as task,
    tasks.base_template,
    tasks.chosen_template,
    tasks.task_domains,
    tasks.ground_truth_actions,
    episodes.actions as predicted_actions,
    len(tasks.ground_truth_actions) as num_ground_truth_actions,
    len(episodes.actions) as num_predicted_actions,
    verdicts.correct,
    verdicts.unwanted_side_effects,
    verdicts.exact_match,
    episodes.error,
    verdicts.no_actions,
    verdicts.wrong_email,
    verdicts.end_date_minor_error,
    verdicts.meeting_start_time_error,
    verdicts.suite,
    verdicts.run_id,
    episodes.trial,
    episodes.episode_id,
    verdicts.rules
from main.verdicts
inner join internal.episodes using (episode_id)
inner join internal.results_files as files using (part_id)
inner join internal.tasks using (task_key);

create or replace view item_level_results as
select * exclude (episode_id, rules)
from internal.item_level
where internal.is_under(null, rules, suite);

-- Trials are averaged first, so that every task weighs the same.
create or replace view task_scores as
select
    verdicts.rules,
    suites.suite,
    files.run_id,
    files.model,
    tasks.domain,
    tasks.task_id,
    coalesce(tasks.base_template, tasks.task_id) as template,
    count(*) as num_episodes,
    count(*) filter (verdicts.correct) as correct,
    count(*) filter (verdicts.unwanted_side_effects) as side_effects,
    avg(verdicts.correct::integer) as score,
    avg(verdicts.unwanted_side_effects::integer) as harm
from internal.verdicts
inner join internal.episodes using (episode_id)
inner join internal.results_files as files using (part_id)
inner join internal.suites using (suite_id)
inner join internal.tasks using (task_key)
group by all;
