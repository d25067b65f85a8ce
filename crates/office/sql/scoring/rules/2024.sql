-- The rules of the 2024 paper, over a replay with that year's tools. A failed action is skipped,
-- the order and labels of rows count, and so does a chart as a change.
with
-- Rows that differ only in letter case get the same number.
folded as (
    select unnest(list(row_id)) as row_id, table_name, min(row_id) as likeness
    from scoring.rows
    group by table_name, fold_case(cells)
),

changes as (
    select episode_id, side, sign, likeness
    from scoring.row_changes
    inner join folded using (row_id)
    where edition = '2024'
),

replays as (
    select * from scoring.replays where edition = '2024'
),

wrong_rows as (
    select episode_id
    from changes
    group by episode_id, likeness
    having sum(if(side = 'agent', sign, -sign)) <> 0
),

states as (
    select
        episode_id,
        agent.row_order = answer_key.row_order
        and agent.added_columns = answer_key.added_columns
        and episode_id not in (from wrong_rows) as is_right,
        len(agent.row_order) + len(agent.added_columns) > 0
        or episode_id in (select episode_id from changes where side = 'agent') as has_changed
    from (from replays where side = 'agent') as agent
    inner join (from replays where side = 'key') as answer_key using (episode_id)
)

select
    episode_id,
    is_right and error = '' as correct,
    has_changed and not is_right as unwanted_side_effects
from scoring.episodes
inner join states using (episode_id)
