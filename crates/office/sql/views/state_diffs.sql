-- The subtraction that the 2026 rules make, with what remains laid out to be read. `pairs` names a table with the columns of
-- `internal.judged_pairs`, `run_id`, `model` and `task_id`. Every step groups by those three, so that a filter on them spares the others' work.
create or replace macro internal.state_diffs_of(pairs) as table
with changes as (
    select
        episode_id, run_id, model, task_id, table_name, side, sign, cells,
        -- A key of the fresh sandbox tells a deletion from a row that was never added.
        map_values(cells)[1] as key,
        key is not null and min(sign) over (partition by episode_id, run_id, model, task_id, table_name, key) < 0 as was_there
    from internal.sides_of(pairs)
    inner join internal.row_changes as changes using (replay_id)
    inner join internal.rows on changes.edited_row_id = rows.row_id
    where is_in_2026
),

-- A surplus above 0 is a row that only the agent's table has; below 0, only the key's.
surpluses as (
    select
        episode_id, run_id, model, task_id, table_name,
        unnest(arg_max({'cells': cells, 'key': key, 'was_there': was_there}, (sign, cells))),
        sum(if(side = 'agent', sign, -sign))::bigint as surplus
    from changes
    group by episode_id, run_id, model, task_id, table_name, fold_case(changes.cells)
    having surplus <> 0
),

leftovers as (
    select *, row_number() over (partition by episode_id, run_id, model, task_id, table_name, key, surplus > 0 order by cells) as pairing
    from (select *, unnest(range(abs(surplus))) as copy from surpluses)
),

row_pairs as (
    select
        episode_id, run_id, model, task_id, table_name, key, was_there,
        any_value(cells) filter (surplus < 0) as expected,
        any_value(cells) filter (surplus > 0) as actual
    from leftovers
    -- A row without a key pairs with none.
    group by episode_id, run_id, model, task_id, table_name, key, was_there, pairing, key is null and surplus > 0
),

hidden as (
    select
        episode_id, run_id, model, task_id,
        any_value(marks) filter (side = 'key') as expected_marks,
        any_value(marks) filter (side = 'agent') as actual_marks,
        any_value(added_columns) filter (side = 'key') as expected_columns,
        any_value(added_columns) filter (side = 'agent') as actual_columns
    from internal.sides_of(pairs)
    inner join internal.replays using (replay_id)
    group by episode_id, run_id, model, task_id
),

-- All that may differ. A pair of rows has an entry for each column, with no `kind` where the two agree.
candidates as (
    select
        * exclude (was_there, expected, actual),
        if(column_name is null, to_json(expected)::varchar, expected[column_name]) as expected,
        if(column_name is null, to_json(actual)::varchar, actual[column_name]) as actual,
        case
            when cells.actual is null then if(was_there, 'wrongly_deleted', 'missing_row')
            when cells.expected is null then if(was_there, 'not_deleted', 'unexpected_row')
            when fold_case(map {column_name: cells.expected[column_name]})
                is distinct from fold_case(map {column_name: cells.actual[column_name]}) then 'wrong_value'
        end as kind
    from (
        select *, unnest(if(expected is null or actual is null, [null], list_distinct(map_keys(expected) || map_keys(actual)))) as column_name
        from row_pairs
    ) as cells

    union all
    select
        episode_id, run_id, model, task_id, 'calendar_events', null, null,
        to_json(expected_columns)::varchar,
        to_json(actual_columns)::varchar,
        'added_columns'
    from hidden
    where expected_columns <> actual_columns

    union all
    select
        episode_id, run_id, model, task_id, split_part(mark, '.', 1), null, split_part(mark, '.', 2),
        if(mark in expected_marks, 'marked', 'unmarked'),
        if(mark in actual_marks, 'marked', 'unmarked'),
        'mark'
    from (select *, unnest(list_distinct(expected_marks || actual_marks)) as mark from hidden)
    where (mark in expected_marks) <> (mark in actual_marks)
)

from candidates
-- Beside a row that differs, a mark says nothing new.
qualify kind <> 'mark' or not bool_or(kind is null or kind not in ('mark', 'added_columns')) over (
    partition by episode_id, run_id, model, task_id, table_name
);

create or replace view state_diffs as
with pairs as not materialized (from internal.office_episodes inner join internal.judged_pairs using (episode_id))

select episode_id, suite, differences.run_id, differences.model, differences.task_id, trial, table_name, key, column_name, expected, actual, kind
from internal.state_diffs_of('pairs') as differences
inner join internal.office_episodes using (episode_id);
