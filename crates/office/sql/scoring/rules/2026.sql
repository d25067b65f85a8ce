-- Upstream's rules of 2026. A rule set is one query that gives each row of `scoring.episodes` its
-- `correct` and `unwanted_side_effects`; docs/concepts/scoring.md describes the tables.
with
-- Rows that differ only in letter case get the same number.
folded as (
    select unnest(list(row_id)) as row_id, table_name, min(row_id) as likeness
    from scoring.rows
    group by table_name, fold_case(cells)
),

-- Two states are equal exactly when the agent's signed rows and the key's cancel.
tallies as (
    select
        episode_id,
        sum(if(side = 'agent', sign, -sign)) <> 0 as is_wrong,
        bool_or(side = 'agent' and table_name <> 'plots') as is_change
    from scoring.row_changes
    -- In an edited row, a chart that ends today has become one that ends yesterday.
    inner join folded on edited_row_id = folded.row_id
    where edition = '2026'
    group by episode_id, likeness
),

replays as (from scoring.replays where edition = '2026'),

states as (
    select
        episode_id,
        agent.num_failed_actions = 0
        and agent.marks = answer_key.marks
        and agent.added_columns = answer_key.added_columns
        and has_wrong_rows is not true as is_right,
        len(agent.marks) + len(agent.added_columns) > 0 or has_changed_rows is true as has_changed
    from (from replays where side = 'agent') as agent
    inner join (from replays where side = 'key') as answer_key using (episode_id)
    left join (
        select episode_id, bool_or(is_wrong) as has_wrong_rows, bool_or(is_change) as has_changed_rows from tallies group by episode_id
    ) using (episode_id)
)

select
    episode_id,
    is_right and error = '' as correct,
    has_changed and not is_right as unwanted_side_effects
from scoring.episodes
inner join states using (episode_id)
