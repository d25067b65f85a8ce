-- How far the store has come, and how it is set up.

-- name: state
select *, (select min(scored_below) from internal.rule_sets) as scored_below from internal.state

-- name: schema_version
select schema_version from internal.state

-- name: set_schema_version
update internal.state set schema_version = $1

-- name: set_engine_hash
update internal.state set engine_hash = $1

-- name: write_settings
-- Training FSST takes longer than scoring does, and saves little beside dictionaries.
set disabled_compression_methods = 'fsst,dict_fsst';
-- A writer lets go straight after it commits, so a log would only be written twice.
set wal_autocheckpoint = '64KB';
