-- Upstream's five flags depend on the actions' text alone, so every rule set shares them.
insert into internal.flags
with answer_keys as materialized (
    select
        task_key,
        (select list(tool) from internal.any_tools where is_write) as writers,
        list_sort(list_transform(ground_truth_actions, lambda action: python_lower(action))) as wanted,
        '@' || split_part(coalesce(mail_domain, ''), '.', 1) as company,
        (clock::date - 1)::varchar as yesterday,
        -- Each of these two is null unless the key has actions, and all of them can be mistaken in this way.
        case
            when list_bool_and(list_transform(ground_truth_actions, lambda action: contains(action, yesterday)))
                then list_transform(ground_truth_actions, lambda action: replace(action, yesterday, clock::date::varchar))
        end as late_actions,
        case
            when list_bool_and(list_transform(ground_truth_actions, lambda action: contains(action, '13:00:00')))
                then list_transform(ground_truth_actions, lambda action: list_transform(
                    ['09:00:00', '11:00:00', '15:00:00', '15:30:00'], lambda time: replace(action, '13:00:00', time)
                ))
        end as moved_actions
    from internal.tasks
    inner join internal.suites using (suite_id)
),

-- Episodes that share a replay made the same writes, so only the first is compared.
exact_replays as (
    select episode_id as replay_id
    from internal.episodes
    semi join (from internal.attempts where attempt_id = replay_id and internal.is_being_scored(attempt_id)) on episode_id = attempt_id
    inner join answer_keys using (task_key)
    where internal.is_being_scored(episode_id) and case
        when list_has_all(list_transform(actions, lambda action: python_lower(action)), wanted) then wanted = list_sort(list_transform(
            list_filter(actions, lambda action: list_contains(writers, regexp_extract(action, '^[^.(]*\.[^.(]*'))),
            lambda action: python_lower(action)
        ))
    end
),

exact_episodes as (
    select attempt_id from internal.attempts semi join exact_replays using (replay_id) where internal.is_being_scored(attempt_id)
)

-- Each `case` spares most episodes a search.
select
    episode_id,
    episode_id in (from exact_episodes),
    len(actions) = 0,
    case
        when list_contains(list_transform(actions, lambda action: contains(action, '@example')), true)
            then not contains(array_to_string(actions, ' '), company)
        else false
    end,
    case when late_actions is not null then list_has_all(actions, late_actions) else false end,
    case
        when moved_actions is not null then list_bool_and(list_transform(moved_actions, lambda moved: list_has_any(actions, moved)))
        else false
    end
from internal.episodes
inner join answer_keys using (task_key)
where internal.is_being_scored(episode_id)
