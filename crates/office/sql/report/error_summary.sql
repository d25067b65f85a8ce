-- Of the runs in the JSON list $2, under the rule set and in the domains of the selection $1.
select * exclude (place)
from (select *, row_number() over () as place from error_summary_of(internal.chosen($1::json, 'domains')))
where internal.is_under($1::json ->> 'rules', rules, suite) and list_contains(from_json($2, '["varchar"]'), run_id)
order by place
