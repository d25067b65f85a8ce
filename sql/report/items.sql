-- The item-level results under the rule set $1, of the suite $2 or of all, in upstream's order.
select * exclude (episode_id)
from internal.items
where rules = $1 and suite = coalesce($2, suite)
order by
    list_position(['revisited_2026', 'original_2024', 'other'], run_group),
    model,
    tool_selection,
    suite,
    run_id,
    domain_order(domain),
    episode_id
