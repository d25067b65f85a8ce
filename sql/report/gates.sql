-- Checks for CI. Each row is one, and has a `sentence` that says how it went.

-- name: bounds
-- The newest run of each model in the selection $1, against at least $2 percent correct and at most $3 side effects.
-- A run that stopped early is a fair sample, but it has open tasks, and so no score here.
with office as (
    select
        run_id, '' as task, side_effects, num_episodes,
        coalesce(asked.sample_size * num_trials, num_planned) as num_wanted,
        100 * coalesce(completion_rate, if(num_episodes = num_wanted, sample_rate, null)) as score,
        is_scripted and not list_contains(internal.chosen($1::json, 'models'), model) and not list_contains(internal.chosen($1::json, 'run_ids'), run_id) as is_bystander
    from internal.selected_runs($1::json)
    inner join (select run_id, recency from internal.runs) using (run_id)
    inner join (select suite, wanted_name from internal.suites) using (suite)
    left join internal.run_settings as asked using (run_id)
    -- A run on the suite as it is today comes before any on what the suite was.
    qualify len(internal.chosen($1::json, 'run_ids')) > 0
        or rank() over (partition by wanted_name, model, tool_selection order by suite <> wanted_name, recency) = 1
),

task_sets as (
    select *, sum(num_samples) over (partition by run_id) as num_in_run
    from internal.newest_tries
    where internal.is_bench_selected($1::json, suite, agent, run_id) and len(internal.chosen($1::json, 'domains')) = 0
),

-- Where environments are named, each may be from a run of its own.
newest as (
    select *
    from task_sets
    where internal.allows($1::json, 'environments', environment)
    qualify len(internal.chosen($1::json, 'run_ids')) > 0 or run_id = first(run_id) over (
        partition by suite, agent, if(len(internal.chosen($1::json, 'environments')) > 0, environment, null)
        order by run_started_at desc nulls first, run_id desc
    )
),

bench as (
    select
        run_id, ' on ' || task, null, num_samples - num_unfinished as num_done,
        coalesce(sample_size * (newest.settings ->> 'trials')::bigint, num_planned) as num_wanted,
        if(basis = 'overall.json' or num_done = num_wanted and (num_asked <= num_in_run) is not false, score, null),
        false
    from newest
    left join (select run_id, num_asked from internal.run_settings) using (run_id)
),

lacking as (
    select
        max(run_id) as run_id,
        list(environment) as present,
        list_filter(
            case
                when len(internal.chosen($1::json, 'environments')) > 0 then internal.chosen($1::json, 'environments')
                when suite in ('starter', 'agentbench-v0.2', 'agentbench-fc') then internal.bench_environments(if(suite = 'agentbench-fc', 'fc', 'v0.2'))
            end,
            lambda name: not list_contains(present, name)
        ) as missing
    from newest
    group by suite, agent, if(len(internal.chosen($1::json, 'run_ids')) > 0, run_id, null)
),

-- Scripted baselines count only if they are named, or if there is nothing else.
chosen as (
    select * from (from office union all from bench) qualify not is_bystander or bool_and(is_bystander) over ()
)

select run_id, 'no open tasks' || task as name, false as is_passed, format('The run has no score{}, with {} of {} episodes answered.', task, num_episodes, num_wanted) as sentence
from chosen
where score is null
union all
select run_id, 'every environment', false, format('The run lacks {}; `--environments` names those that the gate is for.', array_to_string(missing, ', '))
from lacking
where len(missing) > 0
union all
select run_id, 'correct' || task, round(score, 9) >= $2, format('{:.2f}% is correct{}, and the least allowed is {:g}%.', score, task, $2::double)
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
inner join internal.suites using (suite)
where list_contains(from_json($1, '["varchar"]'), run_id) and suite <> wanted_name
order by run_id

-- name: regression
-- The run $2 against its base $1 under the rule set $3. AgentBench's many task sets share one 5% by Holm's method.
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

sizes as (
    select run_id, num_episodes as num_done, 0 as num_lost from internal.office_runs
    union all
    -- Where a later try did worse than the one that counts, what it lacks is open.
    select run_id, sum(num_samples - num_unfinished), sum(if(is_latest, num_unfinished + num_lost, num_planned - num_samples + num_unfinished))
    from internal.newest_tries
    group by run_id
),

open_tasks as (
    select run_id, greatest(num_lost, coalesce(num_asked - num_done, 0)) as num_open
    from sizes
    left join internal.run_settings using (run_id)
    where run_id in ($1, $2) or starts_with($1, run_id || '/') or starts_with($2, run_id || '/')
    union all
    -- Only a sample or a run of failures may leave out tasks that the base has, and never a whole task set.
    select $2, count(distinct task_id)
    from (select *, count(b) over (partition by measure) as num_answered from pairs)
    where b is null and (
        num_answered = 0 or not exists (from internal.run_settings where run_id = $2 and (sample_size is not null or failures_of is not null))
    )
)

select run_id, 'no open tasks' as name, false as is_passed, format('The run has not answered {} of its tasks.', max(num_open)) as sentence
from open_tasks
where num_open > 0
group by run_id
union all
select
    $2,
    measure,
    selection_bias is null and not (is_significant and loss > 0) and deep.is_deep is not true,
    case
        when selection_bias is not null then format('No test can be made, since {}.', selection_bias)
        when is_significant and loss > 0 then format('The {} of {:.2f} points is significant.', change, 100 * loss)
        when deep.is_deep then format(
            'The {} by {:g} of {} tasks is too deep to be chance, in: {}',
            change, round(deep.net_loss, 1)::double, deep.num_tasks, array_to_string(deep.templates.list_transform(lambda it: left(it, 80)), '; ')
        )
        when measure = 'side effects' then
            format('{} significant at the gate''s 1%.', if(loss > 0, format('The rise of {:.2f} points is not', 100 * loss), 'There is no rise that is'))
        when detectable_difference is null then 'There is no significant fall, but these tasks are too few to show any but a deep one.'
        else format(
            'There is no significant fall. These {} tasks would show one of about {:.1f} points four times in five{}.',
            tests.num_tasks, 100 * detectable_difference, if(measure = 'completion', ', or a deep one in a few templates', '')
        )
    end
from tests
left join internal.deep_loss('losses') as deep using (measure)
order by run_id, name
