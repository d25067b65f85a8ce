-- Upstream's five flags depend on the actions' text alone, so every rule set shares them.
insert into internal.flags
with write_tools as (
    select list(tool) as write_tools from internal.tools where is_write
),

episodes as (
    select
        *,
        clock::date::varchar as today,
        (clock::date - 1)::varchar as yesterday,
        '@' || split_part(coalesce(mail_domain, ''), '.', 1) as company,
        list_filter(
            predicted_actions,
            lambda action: list_contains(write_tools, regexp_extract(action, '^[^.(]*\.[^.(]*'))
        ) as writes
    from scoring.episodes
    cross join write_tools
)

select
    episode_id,
    list_sort(list_transform(writes, lambda action: python_lower(action)))
    = list_sort(list_transform(ground_truth_actions, lambda action: python_lower(action))),
    len(predicted_actions) = 0,
    len(list_filter(predicted_actions, lambda action: contains(action, '@example'))) > 0
    and len(list_filter(predicted_actions, lambda action: contains(action, company))) = 0,
    len(ground_truth_actions) > 0 and ground_truth_actions = list_filter(
        ground_truth_actions,
        lambda action: contains(action, yesterday)
        and list_contains(predicted_actions, replace(action, yesterday, today))
    ),
    len(ground_truth_actions) > 0 and ground_truth_actions = list_filter(
        ground_truth_actions,
        lambda action: contains(action, '13:00:00') and list_has_any(predicted_actions, [
            replace(action, '13:00:00', '09:00:00'),
            replace(action, '13:00:00', '11:00:00'),
            replace(action, '13:00:00', '15:00:00'),
            replace(action, '13:00:00', '15:30:00')
        ])
    )
from episodes
