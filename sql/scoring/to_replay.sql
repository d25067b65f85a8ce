-- The answer keys and episodes with ids from $1 and below $2.
select key_id as attempt_id, suite_id, key_id, false as has_error, null::varchar as reply, coalesce(ground_truth_actions, []) as actions
from internal.tasks
where key_id >= $1 and key_id < $2
union all
-- A key's actions in reverse, under its negative id, show whether their order matters.
select -key_id, suite_id, -key_id, false, null, list_reverse(ground_truth_actions)
from internal.tasks
where key_id >= $1 and key_id < $2 and len(ground_truth_actions) > 1
union all
select internal.tempting_id(key_id), suite_id, internal.tempting_id(key_id), false, null, hard_case.tempting_actions
from internal.tasks
where key_id >= $1 and key_id < $2 and hard_case is not null
union all
select episode_id, suite_id, key_id, error <> '', if(expected_answers is null, null, final_answer), actions
from internal.episodes
inner join (select key_id, expected_answers from internal.tasks) using (key_id)
inner join internal.results_files using (file_id)
where episode_id >= $1 and episode_id < $2
