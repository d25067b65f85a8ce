select if(table_schema = 'main', table_name, table_schema || '.' || table_name) as name
from information_schema.tables
where table_catalog = 'workbench' and table_schema <> 'internal'
order by table_schema <> 'main', table_schema, table_name
