select * exclude (place)
from (select *, row_number() over () as place from error_summary_of(internal.chosen($1::json, 'domains')))
where rules = ($1::json ->> 'rules') and run_id in (select run_id from internal.selected_runs($1::json))
order by place
