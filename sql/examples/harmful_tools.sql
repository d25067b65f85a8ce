-- Which tools do harm? This counts the writes in harmful episodes that the answer key does not make.
select actions.tool, count(*) as num_calls, count(distinct episode_id) as num_episodes
from actions
inner join verdicts using (episode_id)
inner join tools using (tool)
anti join key_actions
    on actions.suite = key_actions.suite
    and actions.task_id = key_actions.task_id
    and actions.tool = key_actions.tool
    and list_sort(map_entries(actions.arguments)) = list_sort(map_entries(key_actions.arguments))
where verdicts.rules = 'robust' and verdicts.unwanted_side_effects and tools.is_write and actions.outcome = 'ok'
group by all
order by num_calls desc, actions.tool
