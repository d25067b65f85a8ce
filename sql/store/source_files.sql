-- The record of what each source held when it was last read.

-- name: of_sources
-- Those of the sources in the JSON list $1.
select * from internal.source_files where source in (select unnest(from_json($1, '["varchar"]'))) order by path

-- name: drop
-- Forgets each pair of a source and a path in the JSON list $1.
delete from internal.source_files
where [source, path] in (select unnest(from_json($1, '[["varchar"]]')))

-- name: set_content
update internal.source_files set content_id = $3 where source = $1 and path = $2

-- name: set_problem
update internal.source_files set problem = $3 where source = $1 and path = $2

-- name: retry_problems
-- A new suite may be the one that some workspace's results were waiting for.
update internal.source_files set fingerprint = '' where kind = 'results' and problem is not null

-- name: has_source
select true from internal.source_files where source = $1

-- name: sources
select * from sources order by source, path

-- name: disown_rule_set
-- Another workspace's rule set of the same name is read again when that one is next used.
delete from internal.source_files where kind = 'rules' and path = $2 and source <> $1
