-- Upstream's five flags depend on the actions' text alone, so every rule set shares them.
insert into internal.flags
with writes as (
    select episode_id, list(python_lower(action)) as writes
    from (select episode_id, unnest(predicted_actions) as action from scoring.episodes)
    where regexp_extract(action, '^[^.(]*\.[^.(]*') in (select tool from internal.tools where is_write)
    group by episode_id
),

episodes as (
    select
        *,
        clock::date::varchar as today,
        (clock::date - 1)::varchar as yesterday,
        '@' || split_part(coalesce(mail_domain, ''), '.', 1) as company,
        coalesce(list_aggregate(predicted_actions, 'string_agg', ' '), '') as predicted_text
    from scoring.episodes
    left join writes using (episode_id)
)

-- Each `case` is false for an empty key, and spares most episodes the search.
select
    episode_id,
    list_sort(coalesce(writes, []))
    = list_sort(list_transform(ground_truth_actions, lambda action: python_lower(action))),
    len(predicted_actions) = 0,
    contains(predicted_text, '@example') and not contains(predicted_text, company),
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
from episodes
