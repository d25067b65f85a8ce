-- The texts that `search` reads in the run $1, on its task set $2 or on all, and of the roles in the JSON list $3.
-- If $4, they are only of the episodes that failed under the rule set $5. The caller cuts each `excerpt` to its match.
with episodes as (
    select episode_id, task_set, task_id, trial, actions, final_answer, coalesce(len(messages), 0) as num_messages
    from internal.episodes_under($5)
    where run_id = $1 and task_set = coalesce($2, task_set) and (not $4 or reward < 1)
),

-- Some results files keep no transcript, or only its two ends. Then the actions and the final answer stand in for it.
stand_ins as (
    select episode_id, list_append(coalesce(actions, []), if(num_messages = 0, final_answer, null)) as texts
    from episodes
    where num_messages <= 2
),

texts as (
    select episode_id, position, role, concat_ws(' ', tool, content) as text from messages where run_id = $1
    union all by name
    select episode_id, generate_subscripts(texts, 1) as step, 'assistant' as role, unnest(texts) as text from stand_ins
)

select $1::varchar as run_id, task_set, task_id, trial, episode_id, position, role, text as excerpt
from texts
inner join episodes using (episode_id)
where text <> '' and internal.is_among(from_json($3, '["varchar"]'), role)
order by task_set, regexp_replace(task_id, '\d+$', ''), len(task_id), task_id, trial, position, step
