-- Short statements on what was read from files.

-- name: drop_models
delete from internal.models where source = $1

-- name: registry
select * from models

-- name: known_content
select content_id from internal.parts where content_hash = $1 and suite_id is null
union
select content_id from internal.datasets where content_hash = $1
