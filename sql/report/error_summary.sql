select * exclude (place)
from (select *, row_number() over () as place from error_summary_of(internal.chosen($1::json, 'domains')))
where internal.is_under($1::json ->> 'rules', rules, suite) and run_id in (select run_id from internal.selected_runs($1::json))
order by place
