select count(*) > 0 as has_schema
from duckdb_schemas()
where database_name = current_database() and schema_name = 'internal'
