-- Those of the sources in the JSON list $1.
select * from internal.holdings where source in (select unnest(from_json($1, '["varchar"]'))) order by path
