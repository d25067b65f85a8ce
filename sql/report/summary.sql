-- Of the models that the selection $1 chose, for the run group $2 or for all.
select *
from model_results_of($2::varchar)
where internal.is_under($1::json ->> 'rules', rules, suite) and suite = coalesce($1::json ->> 'suite', suite)
    and model in (select model from internal.runs where internal.is_chosen($1::json, model, tool_selection, run_id))
order by suite, report_order nulls last, model, domain_order(domain)
