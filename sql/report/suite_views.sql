select if(schema_name = 'main', table_name, schema_name || '.' || table_name) as name
from duckdb_columns()
where database_name = 'workbench' and schema_name <> 'internal' and column_name = 'suite'
order by schema_name, table_name
