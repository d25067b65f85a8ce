-- Forgets the paths in the JSON list $2 of the source $1.
delete from internal.holdings
where source = $1 and path in (select unnest(from_json($2, '["varchar"]')))
