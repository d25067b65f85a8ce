-- Gives the statements that make a view `own.NAME` for each table that a suite brings. Namesakes share one.
with own_columns as (
    select table_name, column_name, min(place) as place
    from (select table_name, unnest(columns) as column_name, generate_subscripts(columns, 1) as place from internal.own_tables)
    group by all
),

quoted as (
    select
        'own."' || replace(table_name, '"', '""') || '"' as view_name,
        replace(table_name, '''', '''''') as name,
        string_agg(
            format('cells[''{}''] as "{}"', replace(column_name, '''', ''''''), replace(column_name, '"', '""')), ', ' order by place, column_name
        ) as cells,
        list(replace(column_name, '"', '""')) as column_names
    from own_columns
    group by table_name
)

select format(
    'create schema if not exists own; '
    || 'create or replace view {0} as select suite, {1} from sandbox.own_rows where table_name = ''{2}''; '
    || 'comment on view {0} is ''A row of a suite''''s own table, in a fresh sandbox.''; '
    || 'comment on column {0}.suite is ''The suite that has the row.''; {3}',
    view_name, cells, name,
    array_to_string([format('comment on column {}."{}" is ''As text, from the suite''''s file.''', view_name, it) for it in column_names], '; ')
)
from quoted
