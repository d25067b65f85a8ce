-- The item-level results that the selection $1 chose, in upstream's order.
select * exclude (episode_id)
from internal.item_level
where internal.is_selected($1::json, rules, suite, model, tool_selection, run_id)
order by
    list_position(['revisited_2026', 'original_2024', 'other'], run_group),
    model,
    tool_selection,
    suite,
    run_id,
    domain_order(domain),
    episode_id
