-- Short statements on what was read from files.

-- name: drop_models
delete from internal.models where source = $1

-- name: drop_rule_set
delete from internal.rule_sets where rules = $1

-- name: drop_payments
delete from internal.other_payments where source = $1 and path = $2

-- name: drop_empty_file
delete from internal.empty_files where source = $1 and path = $2

-- name: drop_traces
delete from internal.traces where source = $1 and path = $2

-- name: drop_verdicts
delete from internal.verdicts where rules = $1

-- name: known_files
select * from internal.results_files

-- name: registry
select * from models
