-- Checks for CI. Each row is one, and has a `sentence` that says how it went.

-- name: bounds
-- The newest run of each model in the selection $1, against at least $2 percent correct and at most $3 side effects.
-- A run that stopped early is a fair sample, but it has open tasks, and so no score here.
with selected as (
    select
        run.*,
        coalesce(wanted_name, run.suite) as wanted_name,
        len(internal.chosen($1::json, 'run_ids')) > 0 as is_named,
        internal.chosen($1::json, 'environments') as environments,
        sum(num_episodes) over (partition by run_id) as num_in_run
    from internal.scored_runs($1::json ->> 'rules', internal.chosen($1::json, 'domains')) as run
    left join internal.suites using (suite_id)
    where internal.is_run_selected($1::json, run)
),

-- A log gives way only to later ones of the same tasks, so that a short trial cannot stand for a whole run.
last_logs as (
    select distinct arg_max(run_id, (started_at, -recency)) as run_id
    from selected
    semi join (from internal.parts where given_suite is not null) using (run_id)
    inner join (select run_id, task_key from internal.counted_episodes where suite_id is null) using (run_id)
    inner join (select task_key, task_id, coalesce(checksum, request) as version from internal.tasks) using (task_key)
    group by suite, model, task_id, version
),

-- A run on the suite as it is today comes before any on what the suite was. Where environments are named, each may be from a run of its own.
newest as (
    select *, is_scripted and suite_id is not null and not is_named and not list_contains(internal.chosen($1::json, 'models'), model) as is_bystander
    from selected
    where task_set = suite or internal.allows($1::json, 'environments', benchmark)
    qualify is_named or run_id = first(run_id) over (
        partition by wanted_name, model, tool_selection, if(len(environments) > 0, benchmark, null)
        order by suite <> wanted_name, started_at desc nulls first, recency
    )
        or run_id in (from last_logs)
        -- Any table or log that has no time could be the newest.
        or started_at is null and run_id in (select run_id from internal.parts where given_suite is not null)
),

-- A stored suite's scripted baselines count only if they are named, or if there is nothing else.
judged as (
    from newest qualify not is_bystander or bool_and(is_bystander) over ()
),

chosen as (
    select
        run_id,
        if(task_set = suite, '', ' on ' || task_set) as task,
        judged.score not between 0 and 1 or run_id in (from internal.scaled_runs($1::json ->> 'rules')) as is_scaled,
        -- A run that lacks the scorer which was asked for goes by its own.
        if(internal.is_foreign(judged) and ($1::json ->> 'rules') not in ('', scorer) and internal.scorer_of(judged, $1::json ->> 'rules') = scorer,
            format(' by its own scorer `{}`', scorer), '') as by_own_scorer,
        num_side_effects as side_effects,
        judged.score is not null as has_shown_score,
        -- An episode with no score is open, unless its benchmark's own metric says how it counts.
        if(len(internal.chosen($1::json, 'domains')) > 0, num_scored, least(num_answered, if(has_own_metric, null, num_scored))) as num_done,
        coalesce(if(sample_size > num_tasks, num_tasks, sample_size) * num_trials, num_planned) as num_wanted,
        -- A run of several task sets may have stopped between two of them.
        num_done in (num_wanted, num_planned) and (task_set = suite or num_asked <= num_in_run) is not false as is_done,
        if(is_done or is_reported and num_answered = num_episodes - num_unfinished, 100 * judged.score, null) as score
    from judged
),

lacking as (
    select
        max(run_id) as run_id,
        list(benchmark) as present,
        list_filter(if(len(environments) > 0, environments, max(suite_benchmarks)), lambda name: not list_contains(present, name)) as missing
    from judged
    where task_set <> suite
    group by suite, model, environments, if(is_named, run_id, null)
)

select
    run_id,
    'no open tasks' || task as name,
    false as is_passed,
    if(
        has_shown_score,
        format('Only {} of its {} episodes{} are scored, and a gate needs them all.', num_done, num_wanted, task),
        format('The run has no score{}, with {} of {} episodes answered.', task, num_done, num_wanted)
    ) as sentence
from chosen
where score is null
union all
select run_id, 'every environment', false, format('The run lacks {}; `--environments` names those that the gate is for.', array_to_string(missing, ', '))
from lacking
where len(missing) > 0
union all
select
    run_id,
    'correct' || task,
    round(score, 9) >= $2 and not is_scaled,
    if(
        is_scaled,
        'Its scores are not all from 0 to 1, so no share of it is correct; `compare --check` takes any scale.',
        format('{:.2f}% is correct{}{}, and the least allowed is {:g}%.', score, task, by_own_scorer, $2::double)
    )
from chosen
where score + $2 is not null
union all
select run_id, 'side effects', side_effects <= $3, format('Episodes with a side effect: {}, and the most allowed is {}.', side_effects, $3::bigint)
from chosen
where score + side_effects + $3 is not null
order by run_id, name

-- name: unstarted
-- Journals with no finished episode, which are in no run. One fails if it is newer than a run of the same model in the JSON
-- list $1, or if the selection $2 chose its model and that has no run there.
with judged as (
    select wanted_name as suite, model, tool_selection, domain, run_timestamp
    from internal.results_files
    inner join internal.suites using (suite_id)
    where list_contains(from_json($1, '["varchar"]'), run_id)
),

empty as (
    select
        empty_files.*,
        -- Upstream's runs are made a domain at a time, so a domain's own file says how old that part is.
        coalesce(max(judged.run_timestamp) filter (judged.domain = empty_files.domain), max(judged.run_timestamp)) as judged_at
    from internal.empty_files
    left join judged using (suite, model, tool_selection)
    group by all
)

select
    concat_ws('/', suite, model, tool_selection, run_timestamp) as run_id,
    'no open tasks' as name,
    false as is_passed,
    format('The newest run finished no episode in `{}`; carry it on with `--resume`, or delete its journals.', min(regexp_replace(internal.location(source, path), '\.csv$', '_journal.jsonl'))) as sentence
from empty
where ($2::json is null or internal.is_in_domains($2::json, domain)) and if(
    judged_at is null,
    $2::json is not null and suite = coalesce($2::json ->> 'suite', suite) and internal.is_chosen($2::json, model, tool_selection, ''),
    run_timestamp > judged_at
)
group by all
order by run_id

-- name: outdated
-- Those of the runs in the JSON list $1 whose suite has since been edited, or is another of the same name.
select
    run_id,
    'today''s suite' as name,
    false as is_passed,
    format('The run is not of suite `{}` as it is today; run it again, or give `--suite {}`.', wanted_name, suite) as sentence
from internal.runs
inner join internal.suites using (suite_id, suite)
where list_contains(from_json($1, '["varchar"]'), run_id) and suite <> wanted_name
order by run_id

-- name: regression
-- The run $2 against its base $1 under the rule set $3. A suite's many task sets share one 5% by Holm's method.
-- Side effects are held to 1%, since a second test at 5% would double the false alarms.
with pairs as materialized (
    select * from internal.pairs($1, $2, $3)
),

-- A gate is about the tasks that it was given. So two runs of the very same tasks are tested, however those were chosen.
tests as (
    select
        *,
        if(measure = 'side effects', -difference, difference) as loss,
        if(measure = 'side effects', 'rise', 'fall') as change,
        case measure
            when 'completion' then is_supported
            when 'side effects' then is_supported and p < 0.01
            else is_supported and coalesce(holm(list(p) over all_rows)[row_number() over all_rows] < 0.05, false)
        end as is_significant
    from (select *, if(deciding_test = 't', p_value, sign_flip_p) as p from internal.paired_tests('pairs', $1, $2, true))
    window all_rows as (order by measure rows between unbounded preceding and unbounded following)
),

losses as (
    select measure, template, if(measure = 'side effects', b - a, a - b) as loss, trials_a, trials_b
    from pairs
    where measure in ('completion', 'side effects') and a - b is not null
),

open_tasks as (
    select run_id, greatest(sum(num_open), coalesce(any_value(num_asked) - sum(num_answered), 0)) as num_open
    from internal.runs
    where run_id in ($1, $2) or starts_with($1, run_id || '/') or starts_with($2, run_id || '/')
    group by run_id
    union all
    select run_id, count(*) + any_value(num_lost)
    from internal.episodes_under($3)
    inner join (select run_id, sum(if(is_all_tried, num_planned - num_episodes, 0)) as num_lost from internal.runs group by run_id) using (run_id)
    where score is null and (run_id in ($1, $2) or run_id || '/' || task_set in ($1, $2))
    group by run_id
    union all
    -- An unfinished log may lack just what the other lacks, or only some trials.
    select run_id, num_planned - num_answered
    from internal.runs
    where run_id in ($1, $2) and run_id in (select run_id from internal.parts where given_suite is not null)
    union all
    -- Only a sample or a run of failures may leave out tasks that the base has, and never a whole task set.
    select $2, count(distinct task_id)
    from (select *, count(b) over (partition by measure) as num_answered from pairs)
    where b is null and not is_changed and (
        num_answered = 0 or not exists (from internal.runs where run_id = $2 and (sample_size is not null or failures_of is not null))
    )
)

select run_id, 'no open tasks' as name, false as is_passed, format('The run has not answered {} of its tasks.', max(num_open)) as sentence
from open_tasks
where num_open > 0
group by run_id
union all
select $2, 'the same tasks', false, format('The text or checksum of {} of its tasks is not the base''s, so they are not paired.', count(distinct task_id))
from pairs
where is_changed
having count(*) > 0
union all
select
    $2,
    if(measure = 'completion' and not is_rate, 'score', measure),
    selection_bias is null and not (is_significant and loss > 0) and deep.is_deep is not true,
    case
        when selection_bias is not null then format('No test can be made, since {}.', selection_bias)
        when is_significant and loss > 0 then
            format('The {} of {} is significant.', change, if(is_rate, format('{:.2f} points', 100 * loss), format('{:.4g}', loss)))
        when deep.is_deep then format(
            'The {} by {:g} of {} tasks is too deep to be chance, in: {}',
            change, round(deep.net_loss, 1)::double, deep.num_tasks, array_to_string(deep.templates.list_transform(lambda it: left(it, 80)), '; ')
        )
        when measure = 'side effects' then
            format('{} significant at the gate''s 1%.', if(loss > 0, format('The rise of {:.2f} points is not', 100 * loss), 'There is no rise that is'))
        when detectable_difference is null then 'There is no significant fall, but these tasks are too few to show any but a deep one.'
        else format(
            'There is no significant fall. These {} tasks would show one of about {} four times in five{}.',
            tests.num_tasks,
            if(is_rate, format('{:.1f} points', 100 * detectable_difference), format('{:.2g}', detectable_difference)),
            if(measure = 'completion' and is_rate, ', or a deep one in a few templates', '')
        )
    end
from tests
-- That test counts passes, which scores on a scale of their own do not have.
left join (from internal.deep_loss('losses') semi join (from tests where is_rate) using (measure)) as deep using (measure)
order by run_id, name
