-- Whether an episode's error says that it ran out of something. A rate limit, or an argument called `limit`, is not that.
create or replace macro internal.is_limit(error) as regexp_matches(
    error,
    '(?i)\b(iteration|recursion|time|turn|call|step|token|length|size|context)s?[ _]limit|\blimit of \d|context.(window|length)|cut short|\btimed? ?out\b|timeout'
);

-- Whether the harness gave up on an episode, through no fault of the agent's.
create or replace macro internal.is_unfinished(status) as status in ('running', 'cancelled', 'model error', 'server error', 'workflow error');

-- Whether a line of a transcript is a call that was given nothing.
create or replace macro internal.has_no_arguments(line) as line.tool is not null and trim(line.content) in ('', '{}');

create or replace macro internal.status_in_words(status) as case status
    when 'agent context limit' then 'Its conversation outgrew the model''s context window.'
    when 'agent validation failed' then 'It gave a reply in no form that the environment reads.'
    when 'agent invalid action' then 'It chose an action that the environment does not allow.'
    when 'task limit reached' then 'It used up its replies before it finished.'
    when 'task error' then 'The task ended in an error, whose cause was not recorded.'
    when 'server error' then 'The server that ran the task failed, through no fault of the agent''s.'
    when 'model error' then 'The model''s endpoint failed before the task was over.'
    when 'cancelled' then 'The run was stopped before the task was over.'
    else format('It ended with the status `{}`.', status)
end;

-- The episodes that make up the runs, each with its part and its task.
create or replace view internal.counted_episodes as
select
    episodes.* replace (
        coalesce(status, case when error = '' then 'completed' when internal.is_limit(error) then 'task limit reached' else 'agent error' end) as status,
        coalesce(error, if(status = 'completed', '', internal.status_in_words(status))) as error
    ),
    parts.benchmark, parts.suite_id, parts.suite, parts.task_set, run_id, model, tool_selection, priced_as, scorer, results_file,
    task_id, cluster, request, reference, sample_index, tasks.domain, base_template
from internal.episodes
inner join internal.parts using (part_id)
inner join internal.tasks using (task_key)
anti join internal.repeated_episodes using (episode_id)
where is_passed_over is not true;

-- Those with their scores under the scorer `asked`, where their run has it. To ask for none, or for '', is to ask for each run's own.
create or replace macro internal.episodes_under(asked) as table
select episodes.*, score, is_harmful, cause, coalesce(reward, score) as reward
from (
    select counted.* replace (chosen.scorer as scorer)
    from internal.counted_episodes as counted
    inner join (select run_id, task_set, internal.scorer_of(run, asked) as scorer from internal.runs as run) as chosen using (run_id, task_set)
) as episodes
left join internal.scores using (episode_id, scorer);

-- Each task that a run has a score for. Trials are averaged first, so that every task weighs the same.
create or replace macro internal.task_means(asked) as table
select
    run_id, task_set, domain, cluster, task_id, sample_index,
    min(task_key) as task_key,
    count(*) as num_episodes,
    count(*) filter (score >= 1) as num_passes,
    sum(is_harmful::integer) as num_harmful,
    -- Partial scores are rounded, so that the order in which they were added cannot part two equal means.
    if(bool_and(score in (0, 1)), avg(score), round(avg(score), 12)) as score
from internal.episodes_under(asked)
where score is not null
group by run_id, task_set, domain, cluster, task_id, sample_index;

create or replace view scores as
select episode_id, scorer, score, is_harmful from internal.scores semi join internal.counted_episodes using (episode_id);

create or replace view messages as
select suite, run_id, model, task_id, trial, episode_id, generate_subscripts(messages, 1) as position, unnest(messages, max_depth := 2)
from internal.counted_episodes;

-- Where the store does not have a whole suite, its tasks are those that some run has played.
create or replace view tasks as
select
    suite, domain, task_id, request as task, base_template, chosen_template, task_domains, ground_truth_actions,
    len(ground_truth_actions) as num_ground_truth_actions, key_error, expected_answers, check_sql, benchmark, task_set, cluster,
    simulated_user, must_say, must_not_say, ignore_columns
from internal.tasks
where suite_id is not null
union all by name
select suite, task_id, min(request) as task, min(benchmark) as benchmark, min(task_set) as task_set, min(cluster) as cluster
from internal.counted_episodes
where suite_id is null
group by suite, task_id;
