-- name: no_rows
select * from query_table($1) limit 0

-- name: next_id
select next_id from internal.state

-- name: take_ids
update internal.state set next_id = next_id + $1

-- name: lower_memory_limit
set memory_limit = '350MB'

-- name: reset_memory_limit
reset memory_limit
