-- The scorer's short statements on the store.

-- name: forget_installed
delete from internal.tools;
delete from internal.rule_sets where source is null;
-- A user's rule set may read any view, and so is run again.
delete from internal.scores where is_verdict and scorer in (select rules from internal.rule_sets);
update internal.rule_sets set scored_below = 0;

-- name: forget_scores
delete from internal.episode_replays;
delete from internal.task_replays;
delete from internal.replays;
delete from internal.row_changes;
delete from internal.rows;
delete from internal.unusual_calls;
delete from internal.scores where is_verdict;
update internal.tasks set is_idle = null;
update internal.rule_sets set scored_below = 0;
update internal.state set replayed_below = 0;

-- name: set_key_error
update internal.tasks set key_error = $3 where suite_id = $1 and task_id = $2

-- name: set_fixed_characters
update internal.state set fixed_characters = $1

-- name: rule_sets
select * from internal.rule_sets order by rules

-- name: replayed_below
select replayed_below from internal.state

-- name: next_ids
select
    (select coalesce(max(replay_id) + 1, 0) from internal.replays) as replay_id,
    (select coalesce(max(row_id) + 1, 0) from internal.rows) as row_id

-- name: task_keys
-- Of the suite $1, or only of its lot $2 if it is a training set.
select task_key, task_id, coalesce(companies.domain, '') as sandbox_domain
from internal.tasks
left join internal.companies using (suite_id, domain)
where suite_id = $1 and lot is not distinct from $2::bigint
order by task_key

-- name: lots
-- Those that have a task or an episode with an id from $1. Any suite but a training set is one lot, without a number.
select distinct suite_id, lot
from (
    select suite_id, domain from internal.tasks where task_key >= $1::bigint
    union all
    select suite_id, domain from internal.parts semi join (from internal.episodes where episode_id >= $1::bigint) using (part_id)
)
left join internal.companies using (suite_id, domain)
where suite_id is not null
order by suite_id, lot

-- name: batches
-- Cuts the episodes with ids from $1 into ranges of at most $2 ids, each for one lot of one suite.
select suite_id, lot, min(first_id) as first_id, max(last_id) as last_id, sum(num_found)::bigint as num_episodes
from (
    select part_id, (episode_id - $1::bigint) // $2::bigint as stretch, min(episode_id) as first_id, max(episode_id) as last_id, count(*) as num_found
    from internal.episodes
    where episode_id >= $1::bigint
    group by part_id, stretch
)
inner join (select part_id, suite_id, domain from internal.parts where suite_id is not null) using (part_id)
left join internal.companies using (suite_id, domain)
group by suite_id, lot, stretch
order by first_id

-- name: episodes
-- Those with ids from $1 to $2. Their replies are left out unless $3.
select episode_id, task_key, coalesce(error, ''), if($3::boolean, final_answer, null), actions
from internal.episodes
where episode_id between $1 and $2

-- name: mark_replayed
update internal.state set replayed_below = next_id;
update internal.rule_sets set scored_below = (select next_id from internal.state) where source is null;

-- name: count_verdicts
select count(*) from internal.scores where episode_id >= $1 and is_verdict

-- name: lacks_verdicts
-- Counting is enough to notice a store that was left short, and costs a command next to nothing.
select
    (select min(scored_below) from internal.rule_sets) is not distinct from (select next_id from internal.state)
    and count(*) * (select count(*) from internal.rule_sets) <> (select count(*) from internal.scores where is_verdict)
from internal.episodes
semi join (from internal.parts where suite_id is not null) using (part_id)
