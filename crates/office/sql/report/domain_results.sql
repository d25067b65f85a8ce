-- Of the runs in the JSON list $2, in its order.
select domain_results.*
from domain_results
where internal.is_under($1::json ->> 'rules', rules, suite) and list_contains(from_json($2, '["varchar"]'), run_id) and internal.is_in_domains($1::json, domain)
order by list_position(from_json($2, '["varchar"]'), run_id), domain_order(domain)
