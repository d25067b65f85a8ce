-- Under the rule set $1, for the run group $2 or for all.
select *
from model_results_of($2::varchar)
where rules = $1
order by suite, report_order nulls last, model, domain_order(domain)
