-- What the user has noted about episodes.

-- name: of_episode
select label, note from labels where episode_id = $1 order by label, note

-- name: of_run
-- Of the run $1 under the rule set $2, on its task set $3 or on all.
select
    label,
    count(distinct episode_id) as num_episodes,
    count(distinct episode_id) filter (reward < 1) as num_failures,
    list_sort(list(distinct task_id))[:3] as example_ids
from labels
inner join (select episode_id, reward from internal.episodes_under($2)) using (episode_id)
where run_id = $1 and task_set = coalesce($3, task_set)
group by label
order by num_episodes desc, label
