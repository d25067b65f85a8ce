-- The subtraction that the 2026 rules make, with what remains laid out to be read. It takes the names of two tables with the
-- columns of `scoring.row_changes` and `scoring.replays`, so that it can be made for only some episodes.
create or replace macro internal.state_diffs_of(changes_table, replays_table) as table
with changes as (
    select changes.episode_id, rows.table_name, changes.side, changes.sign, rows.cells
    from query_table(changes_table) as changes
    inner join internal.rows on changes.edited_row_id = rows.row_id
    where changes.edition = '2026'
),

-- A surplus above 0 is a row that only the agent's table has; below 0, only the key's.
surpluses as (
    select
        episode_id,
        table_name,
        arg_max(cells, (sign, cells)) as cells,
        sum(if(side = 'agent', sign, -sign))::bigint as surplus
    from changes
    group by episode_id, table_name, fold_case(changes.cells)
    having surplus <> 0
),

leftovers as (
    select
        * exclude (copy),
        map_values(cells)[1] as key,
        row_number() over (
            partition by episode_id, table_name, map_values(cells)[1], surplus > 0 order by cells
        ) as pairing
    from (select *, unnest(range(abs(surplus))) as copy from surpluses)
),

pairs as (
    select
        episode_id,
        table_name,
        key,
        expected.cells as expected,
        actual.cells as actual
    from (from leftovers where surplus < 0) as expected
    full join (from leftovers where surplus > 0) as actual
        using (episode_id, table_name, key, pairing)
),

paired_cells as (
    select *, unnest(list_distinct(map_keys(expected) || map_keys(actual))) as column_name
    from pairs
    where expected is not null and actual is not null
),

-- Keys of the fresh sandbox, which tell a deletion from a row that was never added.
fresh_keys as (
    select distinct episode_id, table_name, map_values(cells)[1] as key, true as was_there
    from changes
    where sign < 0
),

hidden as (
    select
        episode_id,
        any_value(marks) filter (side = 'key') as expected_marks,
        any_value(marks) filter (side = 'agent') as actual_marks,
        any_value(added_columns) filter (side = 'key') as expected_columns,
        any_value(added_columns) filter (side = 'agent') as actual_columns
    from query_table(replays_table)
    where edition = '2026'
    group by episode_id
),

marks as (
    select *, unnest(list_distinct(expected_marks || actual_marks)) as mark from hidden
),

differences as (
    select
        episode_id,
        table_name,
        key,
        null as column_name,
        to_json(expected)::varchar as expected,
        to_json(actual)::varchar as actual,
        case
            when actual is null then if(was_there, 'wrongly_deleted', 'missing_row')
            else if(was_there, 'not_deleted', 'unexpected_row')
        end as kind
    from pairs
    left join fresh_keys using (episode_id, table_name, key)
    where expected is null or actual is null

    union all
    select episode_id, table_name, key, column_name, expected[column_name], actual[column_name], 'wrong_value'
    from paired_cells
    where fold_case(map {column_name: expected[column_name]})
        is distinct from fold_case(map {column_name: actual[column_name]})

    union all
    select
        episode_id,
        'calendar_events',
        null,
        null,
        to_json(expected_columns)::varchar,
        to_json(actual_columns)::varchar,
        'added_columns'
    from hidden
    where expected_columns <> actual_columns

    union all
    select
        episode_id,
        split_part(mark, '.', 1),
        null,
        split_part(mark, '.', 2),
        if(mark in expected_marks, 'marked', 'unmarked'),
        if(mark in actual_marks, 'marked', 'unmarked'),
        'mark'
    from marks
    -- Beside a row that differs, a mark says nothing new.
    anti join surpluses
        on marks.episode_id = surpluses.episode_id and starts_with(marks.mark, surpluses.table_name)
    where (mark in expected_marks) <> (mark in actual_marks)
)

from differences;

create or replace view state_diffs as
select
    episode_id,
    episodes.suite,
    episodes.run_id,
    episodes.model,
    episodes.task_id,
    episodes.trial,
    differences.* exclude (episode_id)
from internal.state_diffs_of('scoring.row_changes', 'scoring.replays') as differences
inner join internal.office_episodes as episodes using (episode_id);
