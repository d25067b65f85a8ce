-- Notes which of the new answer keys leave the sandbox as it was, as the 2026 rules see it.
with changes as (
    select replay_id, sign, edited_row_id as row_id
    from internal.row_changes
    semi join internal.tasks on replay_id = task_key and is_idle is null
    where edition = '2026'
),

-- Only rows that are both added and removed could cancel.
balanced as (
    select replay_id from changes group by replay_id having sum(sign) = 0
),

busy as (
    select replay_id from changes anti join balanced using (replay_id)
    union all
    select replay_id
    from changes
    semi join balanced using (replay_id)
    inner join internal.rows using (row_id)
    group by replay_id, table_name, fold_case(cells)
    having sum(sign) <> 0
    union all
    select replay_id from internal.replays where edition = '2026' and (len(marks) + len(added_columns) > 0 or unmet is not null)
)

update internal.tasks
set is_idle = key_error is null and task_key not in (from busy)
where is_idle is null and suite_id is not null
