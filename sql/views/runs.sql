-- The first line of each journal of ours, which describes its run.
create or replace view internal.run_headers as
select run_id, part_id, content_id, instance, spec::json as header
from internal.parts
where harness = 'workbench' and instance is not null and spec is not null;

-- A run draws its tasks in an order in which every start is a fair sample. Its journals give each task's place in that order.
create or replace view internal.sample_places as
select run_id, entry.key as task_id, min(entry.value) as place
from (
    select run_id, unnest(map_entries(from_json(header -> 'sample_order', '"map(varchar, bigint)"'))) as entry
    from internal.run_headers
)
group by run_id, task_id;

create or replace view runs as
select
    run_id,
    suite,
    model,
    tool_selection,
    run_timestamp,
    recency,
    sum(num_episodes)::bigint as num_episodes,
    sum(num_tasks)::bigint as num_tasks,
    max(num_trials) as num_trials,
    bool_and(num_episodes - num_unfinished = num_planned) as is_complete,
    results_files,
    bool_or(is_scripted) as is_scripted,
    max(harness) as harness,
    settings,
    string_agg(distinct conditions, '; ' order by conditions) as conditions
from internal.runs
left join (
    select run_id, list(results_file order by results_file) as results_files from internal.parts where results_file is not null group by run_id
) using (run_id)
group by all;

-- The scorer of a row of `internal.runs`: the one that is asked for if the run has it, and otherwise its own.
create or replace macro internal.scorer_of(run, asked) as coalesce(
    if(run.suite_id is not null or list_contains(run.scorers, asked::varchar), nullif(asked::varchar, ''), null), run.scorer
);

-- Whether a command's flags chose a row of `internal.runs`. Only a stored suite has a choice of tools.
create or replace macro internal.is_run_selected(selection, run) as
    run.suite = coalesce(selection ->> 'suite', run.suite)
    and internal.is_chosen(selection, run.model, if(run.suite_id is null, selection ->> 'tool_selection', run.tool_selection), run.run_id);

-- The scorer that judged each trial of a row of `internal.runs`. Inspect's `SCORER:REDUCER` gives them all their combined score.
create or replace macro internal.trial_scorer(run, scorer) as if(run.harness = 'inspect', regexp_replace(scorer, ':[^:]*$', ''), scorer);

-- What each run's score is by, wherever the runs that one harness made of a task set differ in that. Unlike ones are neither ranked
-- together nor tested. What a reducer such as `max` gives depends on the number of epochs, but pass@k and pass^k allow for it.
create or replace macro internal.unlike_scorers(asked) as table
select
    run_id,
    task_set,
    '`' || chosen || '`' || if(chosen = internal.trial_scorer(run, chosen) or contains(chosen, ':pass_'), '', ' of ' || num_trials || ' epochs') as scored_by
from (select run_id, suite, task_set, harness, num_trials, internal.scorer_of(own, asked) as chosen from internal.runs as own where scope is not null) as run
where harness <> 'workbench'
window rivals as (partition by suite, task_set, harness)
qualify min(scored_by) over rivals <> max(scored_by) over rivals;

-- The scorers that have a scale of their own, such as 1 to 10, so that an episode neither passes nor fails. One score outside 0 to 1
-- shows that for all the runs of its task set.
create or replace view internal.scaled_scorers as
select distinct parts.suite, parts.task_set, scores.scorer
from internal.scores
inner join internal.episodes using (episode_id)
inner join internal.parts using (part_id)
where score not between 0 and 1 and given_suite is not null;

-- The runs that have such a scorer, if `asked` is asked for.
create or replace macro internal.scaled_runs(asked) as table
select run.run_id
from internal.runs as run
semi join internal.scaled_scorers as scaled
    on scaled.suite = run.suite and scaled.task_set = run.task_set and scaled.scorer = internal.scorer_of(run, asked);
