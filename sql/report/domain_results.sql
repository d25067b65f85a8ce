select domain_results.*
from domain_results
inner join internal.selected_runs($1::json) using (rules, run_id)
where internal.is_in_domains($1::json, domain)
order by place, domain_order(domain)
