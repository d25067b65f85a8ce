-- Upstream's rules of 2026. A rule set is one query that gives each row of `scoring.episodes` its
-- `correct` and `unwanted_side_effects`; docs/concepts/scoring.md describes the tables.
with
-- Rows that differ only in letter case get the same number.
folded as (
    select unnest(list(row_id)) as row_id, table_name, min(row_id) as likeness
    from scoring.rows
    group by table_name, fold_case(cells)
),

-- What each side left: its signed rows, and one more for its marks and added columns.
effects as (
    select episode_id, side, sign, likeness, null::varchar[][] as hidden, table_name <> 'plots' as is_change, false as has_failed
    from scoring.row_changes
    -- In an edited row, a chart that ends today has become one that ends yesterday.
    inner join folded on edited_row_id = folded.row_id
    where edition = '2026'
    union all
    select episode_id, side, 1, null, [marks, added_columns], len(marks) + len(added_columns) > 0, num_failed_actions > 0
    from scoring.replays
    where edition = '2026'
),

-- Two states are equal exactly when the agent's effects and the key's cancel.
tallies as (
    select
        episode_id,
        sum(if(side = 'agent', sign, -sign)) <> 0 or bool_or(side = 'agent' and has_failed) as is_wrong,
        bool_or(side = 'agent' and is_change) as is_change
    from effects
    group by episode_id, likeness, hidden
),

states as (
    select episode_id, not bool_or(is_wrong) as is_right, bool_or(is_change) as has_changed from tallies group by episode_id
)

select
    episode_id,
    is_right and error = '' as correct,
    has_changed and not is_right as unwanted_side_effects
from scoring.episodes
inner join states using (episode_id)
