-- Gives the statements that rename a user's tables and views, where this release has views of the same names. Ours have comments.
select format('alter {} main."{}" rename to my_{}', kind, name, lower(name))
from (
    select 'table' as kind, table_name as name, database_name, schema_name from duckdb_tables()
    union all
    select 'view', view_name, database_name, schema_name from duckdb_views() where comment is null
)
where database_name = current_database() and schema_name = 'main' and lower(name) in ('items', 'scores', 'run_scores', 'task_stats', 'labels', 'unmatched_labels')
