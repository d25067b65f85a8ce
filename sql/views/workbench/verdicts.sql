create or replace view internal.verdicts as
select scorer as rules, episode_id, score = 1 as correct, is_harmful as unwanted_side_effects from internal.scores where is_verdict;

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
    flags.exact_match,
    flags.no_actions,
    not verdicts.correct and flags.has_made_up_address as wrong_email,
    not verdicts.correct and flags.has_late_end_date as end_date_minor_error,
    not verdicts.correct and flags.has_other_start_time as meeting_start_time_error,
    episodes.episode_id
from internal.verdicts
inner join internal.flags using (episode_id)
inner join internal.office_episodes as episodes using (episode_id);

-- Upstream's 24 columns under any rule set.
create or replace view internal.item_level as
select
    files.run_group,
    files.model,
    files.tool_selection,
    files.run_timestamp,
    files.ground_truth_version,
    files.results_file,
    files.domain,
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
    files.run_id,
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

-- The episodes that fail under a rule set. To ask for none, or for '', is to ask for each suite's own.
create or replace macro internal.failed_episodes(asked) as table
select episode_id
from internal.verdicts
inner join internal.episodes using (episode_id)
semi join (select part_id, coalesce(nullif(asked::varchar, ''), scorer) as rules from internal.parts) using (part_id, rules)
where not correct;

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
