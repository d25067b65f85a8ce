-- What a user can query, for the shell to list and complete.

-- name: tables
select if(schema_name = 'main', name, schema_name || '.' || name) as name, coalesce(comment, '') as "one row is"
from (
    select database_name, schema_name, view_name as name, comment from duckdb_views() where not internal
    union all
    select database_name, schema_name, table_name, comment from duckdb_tables()
)
where database_name in (current_database(), 'temp') and schema_name <> 'internal'
order by schema_name <> 'main', schema_name, name

-- name: columns
-- Of the view or table whose name stands in the braces. `describe` is asked, so that a wrong name is an error.
with comments as (
    select column_name, comment
    from duckdb_columns()
    where database_name in (current_database(), 'temp')
        and lower('{name}') in (lower(schema_name || '.' || table_name), if(schema_name = 'main', lower(table_name), null))
    qualify database_name = min(database_name) over ()
)

select column_name as "column", lower(column_type) as type, coalesce(comment, '') as meaning
from (select *, row_number() over () as place from (describe {name}))
left join comments using (column_name)
order by place

-- name: macros
select
    if(function_type = 'table_macro', 'rows', 'a value') as gives,
    format('{}({})', if(schema_name = 'main', function_name, schema_name || '.' || function_name), array_to_string(parameters, ', ')) as macro
from duckdb_functions()
where database_name in (current_database(), 'temp') and schema_name <> 'internal'
order by gives desc, macro

-- name: names
-- Each view, table and macro. A macro's name ends in its opening bracket.
select if(schema_name = 'main', name, schema_name || '.' || name) as name, is_table, columns
from (
    select database_name, schema_name, table_name as name, true as is_table, list(column_name) as columns from duckdb_columns() group by all
    union all
    select database_name, schema_name, function_name || '(', function_type = 'table_macro', [] from duckdb_functions()
)
where database_name in (current_database(), 'temp') and schema_name <> 'internal'
