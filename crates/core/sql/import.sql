-- What both the import and its readers ask of the store.

-- name: source_files
-- Those of the sources in the JSON list $1.
select * from internal.source_files where source in (select unnest(from_json($1, '["varchar"]'))) order by path

-- name: drop_payments
delete from internal.other_payments where source = $1 and path = $2
