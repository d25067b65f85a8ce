-- Forgets each pair of a source and a path in the JSON list $1.
delete from internal.holdings
where [source, path] in (select unnest(from_json($1, '[["varchar"]]')))
