-- Upstream's five flags depend on the actions' text alone, so every rule set shares them.
create or replace temporary table flagged as
with writes as (
    select episode_id, list(python_lower(action)) as writes
    from (select episode_id, unnest(actions) as action from internal.scored_episodes where episode_id = replay_id)
    where regexp_extract(action, '^[^.(]*\.[^.(]*') in (select tool from internal.any_tools where is_write)
    group by episode_id
),

-- Episodes that share a replay made the same writes.
matches as (
    select
        replay_id,
        list_sort(coalesce(writes, [])) = list_sort(list_transform(ground_truth_actions, lambda action: python_lower(action))) as exact_match
    from internal.scored_episodes
    inner join internal.tasks using (key_id)
    left join writes using (episode_id)
    where episode_id = replay_id
    union all
    select episode_id, exact_match from internal.flags
),

episodes as (
    select
        *,
        actions as predicted_actions,
        clock::date::varchar as today,
        (clock::date - 1)::varchar as yesterday,
        '@' || split_part(coalesce(mail_domain, ''), '.', 1) as company,
        len(list_filter(actions, lambda action: contains(action, '@example'))) > 0 as has_example
    from internal.scored_episodes
    inner join internal.tasks using (key_id)
    inner join internal.suites using (suite_id)
    inner join matches using (replay_id)
)

-- Each `case` is false for an empty key, and spares most episodes the search.
select
    episode_id,
    exact_match,
    len(predicted_actions) = 0,
    if(has_example, not contains(array_to_string(predicted_actions, ' '), company), false),
    case
        when contains(ground_truth_actions[1], yesterday) then ground_truth_actions = list_filter(
            ground_truth_actions,
            lambda action: contains(action, yesterday)
            and list_contains(predicted_actions, replace(action, yesterday, today))
        )
        else false
    end,
    case
        when contains(ground_truth_actions[1], '13:00:00') then ground_truth_actions = list_filter(
            ground_truth_actions,
            lambda action: contains(action, '13:00:00') and list_has_any(predicted_actions, [
                replace(action, '13:00:00', '09:00:00'),
                replace(action, '13:00:00', '11:00:00'),
                replace(action, '13:00:00', '15:00:00'),
                replace(action, '13:00:00', '15:30:00')
            ])
        )
        else false
    end
from episodes;

-- In a step of its own, since in DuckDB 1.5 an insert that reads its table can see the rows that it adds.
insert into internal.flags from temp.flagged;
drop table temp.flagged;
