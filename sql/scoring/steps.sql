-- The short steps of scoring.

-- name: begin_judging
create or replace temporary table judged as from internal.verdicts limit 0;

-- A table of replays, for both sides of some episodes. The sides are joined apart, since their ids lie far apart and a
-- scan skips what is outside one range.
create or replace temporary macro to_judge(name, episodes) as table
select replay_id as episode_id, 'agent' as side, * exclude (replay_id)
from query_table(name)
semi join query_table(episodes) on replay_id = episode_id
where internal.is_being_scored(replay_id)
union all
select episode_id, 'key', replayed.* exclude (replay_id)
from query_table(episodes)
inner join (from query_table(name) semi join (select distinct task_key from query_table(episodes)) on replay_id = task_key) as replayed on replay_id = task_key;

-- name: checked_tasks
select *, request as task from internal.tasks where check_sql is not null or expected_answers is not null

-- name: end_judging
drop table temp.judged;
drop macro table temp.to_judge;

-- name: has_episodes
select true from internal.episodes where internal.is_being_scored(episode_id) and actions is not null limit 1

-- name: judge_state_diffs
select kind, table_name, key, column_name, expected, actual from state_diffs order by table_name, key, kind, column_name, expected, actual

-- name: judge_shortfall
select error from scoring.episodes

-- name: mark_replayed
update internal.state set replayed_below = next_id;
update internal.rule_sets set scored_below = (select next_id from internal.state) where source is null;

-- name: mark_scored
update internal.rule_sets set scored_below = $2 where rules = $1

-- name: narrow
-- Narrows the `scoring` views to the ids from $1 and below $2.
set variable scored_ids = [$1::bigint, $2::bigint]

-- name: next_call_id
select coalesce(max(call_id) + 1, 0) from internal.distinct_calls

-- name: next_row_id
select coalesce(max(row_id) + 1, 0) from internal.rows

-- name: rule_sets
select * from internal.rule_sets order by rules

-- name: set_key_error
update internal.tasks set key_error = $3 where suite_id = $1 and task_id = $2

-- name: widen
reset variable scored_ids

-- name: judge_verdicts
select episode_id::bigint as episode_id, correct, unwanted_side_effects from query($1)
