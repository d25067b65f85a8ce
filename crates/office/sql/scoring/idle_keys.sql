-- Notes which newly replayed answer keys of the suite $1 leave the sandbox as it was, as the 2026 rules see it. Their replays have
-- ids from $2, and their rows from $3.
with changes as (
    select replay_id, sign, edited_row_id as row_id from internal.row_changes where replay_id >= $2 and is_in_2026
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
    inner join (from internal.rows where row_id >= $3) using (row_id)
    group by replay_id, table_name, fold_case(cells)
    having sum(sign) <> 0
    union all
    select replay_id from internal.replays where replay_id >= $2 and (len(marks) + len(added_columns) > 0 or unmet is not null)
)

update internal.tasks
set is_idle = key_error is null and task_key not in (select task_key from internal.task_replays where key_replay_id in (from busy))
where suite_id = $1 and task_key in (select task_key from internal.task_replays where key_replay_id >= $2)
