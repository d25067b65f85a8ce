-- What a Judge asks of its tables. `$1` is the text of a rule set.

-- name: verdicts
select episode_id::bigint as episode_id, correct, unwanted_side_effects from query($1)

-- name: office_episodes
-- It stands in for the store's view, from which `state_diffs` names each episode.
create or replace view internal.office_episodes as select *, null as run_id, null as model, 1 as trial from scoring.episodes;

-- name: state_diffs
select kind, table_name, key, column_name, expected, actual from state_diffs order by table_name, key, kind, column_name, expected, actual

-- name: shortfall
select error from scoring.episodes
