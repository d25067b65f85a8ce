-- The record of what each source held when it was last read.

-- name: drop
-- Forgets each pair of a source and a path in the JSON list $1.
delete from internal.source_files
where [source, path] in (select unnest(from_json($1, '[["varchar"]]')))

-- name: set_problem
update internal.source_files set problem = $3 where source = $1 and path = $2

-- name: has_source
select true from internal.source_files where source = $1

-- name: sources
select * from sources order by source, path
