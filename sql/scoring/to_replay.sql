-- The answer keys and episodes with ids from $1 and below $2.
select task_key as attempt_id, suite_id, task_key, false as has_error, null::varchar as reply, coalesce(ground_truth_actions, []) as actions
from internal.tasks
where task_key >= $1 and task_key < $2 and suite_id is not null
union all
-- A key's actions in reverse, under its negative id, show whether their order matters.
select -task_key, suite_id, -task_key, false, null, list_reverse(ground_truth_actions)
from internal.tasks
where task_key >= $1 and task_key < $2 and len(ground_truth_actions) > 1
union all
select internal.tempting_id(task_key), suite_id, internal.tempting_id(task_key), false, null, hard_case.tempting_actions
from internal.tasks
where task_key >= $1 and task_key < $2 and hard_case is not null
union all
select episode_id, suite_id, task_key, error <> '', if(expected_answers is null, null, final_answer), actions
from internal.episodes
inner join (select task_key, expected_answers from internal.tasks) using (task_key)
inner join internal.results_files using (part_id)
where episode_id >= $1 and episode_id < $2
