-- The rows of `items` that the selection $1 chose, after the item-level results, which only episodes that rule sets judge have.
select
    item_level.* exclude (episode_id) replace (
        items.model as model, items.task_id as task_id, items.suite as suite, items.run_id as run_id, items.trial as trial,
        coalesce(item_level.rules, logged.scorer) as rules
    ),
    items.* exclude (model, task_id, suite, run_id, trial)
from internal.items_under($1::json ->> 'rules') as items
left join (from internal.item_level where internal.is_selected($1::json, rules, suite, model, tool_selection, run_id)) as item_level using (episode_id)
left join (
    select run_id as logged_id, internal.scorer_of(run, $1::json ->> 'rules') as scorer
    from internal.runs as run
    where run_id in (select run_id from internal.parts where given_suite is not null) and task_set = suite
) as logged on logged_id = items.run_id
where items.suite = ($1::json ->> 'suite')
    and internal.is_chosen($1::json, items.model, coalesce(item_level.tool_selection, 'all'), items.run_id)
    and (item_level.episode_id is not null or items.run_id in (select run_id from internal.runs where suite_id is null))
order by items.run_id, task_set, episode_id
