-- Checks for CI. Each row is one, and has a `sentence` that says how it went.

-- name: bounds
-- The newest run of each model in the selection $1, against at least $2 percent correct and at most $3 side effects.
with office as (
    select
        run_id, '' as task, side_effects, num_episodes, coalesce(sample_size * num_trials, num_planned) as num_planned,
        100 * coalesce(completion_rate, sample_rate) as score,
        is_scripted and not list_contains(internal.chosen($1::json, 'models'), model) and not list_contains(internal.chosen($1::json, 'run_ids'), run_id) as is_bystander
    from internal.selected_runs($1::json)
    inner join (select run_id, recency from internal.runs) using (run_id)
    qualify len(internal.chosen($1::json, 'run_ids')) > 0 or recency = min(recency) over (partition by suite, model, tool_selection)
),

bench as (
    select
        run_id, ' on ' || task, null, num_samples - num_unfinished as num_done,
        coalesce(sample_size * (settings ->> 'trials')::bigint, num_planned) as num_wanted,
        if(basis = 'overall.json' or num_done = num_wanted and num_asked <= sum(num_samples) over (partition by run_id) is not false, score, null),
        false
    from agentbench.scores
    left join (select run_id, num_asked from internal.run_settings) using (run_id)
    where is_latest and internal.is_bench_selected($1::json, suite, agent, run_id) and len(internal.chosen($1::json, 'domains')) = 0
    qualify len(internal.chosen($1::json, 'run_ids')) > 0 or ended_at is not distinct from max(ended_at) over (partition by suite, agent, task)
),

-- Scripted baselines count only if they are named, or if there is nothing else.
chosen as (
    select * from (from office union all from bench) qualify not is_bystander or bool_and(is_bystander) over ()
)

select run_id, 'no open tasks' || task as name, false as is_passed, format('The run has no score{}, with {} of {} episodes answered.', task, num_episodes, num_planned) as sentence
from chosen
where score is null
union all
select run_id, 'correct' || task, round(score, 9) >= $2, format('{:.2f}% is correct{}, and the least allowed is {:g}%.', score, task, $2::double)
from chosen
where score + $2 is not null
union all
select run_id, 'side effects', side_effects <= $3, format('Episodes with a side effect: {}, and the most allowed is {}.', side_effects, $3::bigint)
from chosen
where score + side_effects + $3 is not null
order by run_id, name

-- name: regression
-- The run $2 against its base $1 under the rule set $3. AgentBench's many task sets share one 5% by Holm's method.
-- Side effects are held to 1%, since a second test at 5% would double the false alarms.
with tests as (
    select
        *,
        if(measure = 'side effects', -difference, difference) as loss,
        if(measure = 'side effects', 'rise', 'fall') as change,
        case measure
            when 'completion' then is_supported
            when 'side effects' then is_supported and p < 0.01
            else coalesce(holm(list(p) over all_rows)[row_number() over all_rows] < 0.05, false)
        end as is_significant
    from (select *, if(deciding_test = 't', p_value, sign_flip_p) as p from compare_runs($1, $2, rule_set := $3))
    window all_rows as (order by measure rows between unbounded preceding and unbounded following)
),

sizes as (
    select run_id, num_episodes as num_done, 0 as num_lost from runs
    union all
    select run_id, sum(num_samples - num_unfinished), sum(num_unfinished + num_lost) from agentbench.scores where is_latest group by run_id
),

open_tasks as (
    select run_id, greatest(num_lost, coalesce(num_asked - num_done, 0)) as num_open
    from sizes
    left join internal.run_settings using (run_id)
    where run_id in ($1, $2)
    union all
    -- Only a sample or a run of failures may leave out tasks that the base has, and never a whole task set.
    select $2, count(distinct task_id)
    from (select *, count(b) over (partition by measure) as num_answered from paired_tasks($1, $2, rule_set := $3))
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
    selection_bias is null and not (is_significant and loss > 0),
    case
        when selection_bias is not null then format('No test can be made, since {}.', selection_bias)
        when is_significant and loss > 0 then format('The {} of {:.2f} points is significant.', change, 100 * loss)
        when measure = 'side effects' then
            format('{} significant at the gate''s 1%, which takes eight templates or more.', if(loss > 0, format('The rise of {:.2f} points is not', 100 * loss), 'There is no rise that is'))
        when detectable_difference is null then 'There is no significant fall, but these tasks are too few to show one.'
        else format(
            'There is no significant fall. These {} tasks would show one of about {:.1f} points four times in five, if it touched six {} or more.',
            num_tasks, 100 * detectable_difference, if(measure = 'completion', 'templates', 'of them')
        )
    end
from tests
order by run_id, name
