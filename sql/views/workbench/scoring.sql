-- What a rule set reads. Each episode has two sides: the agent's replay and its answer key's.
create or replace view internal.scored_episodes as
select episodes.*, replay_id
from internal.episodes
inner join internal.attempts on attempt_id = episode_id
where internal.is_being_scored(episode_id) and internal.is_being_scored(attempt_id);

-- The sides are joined apart, since their ids lie far apart and a scan skips what is outside one range.
create or replace macro internal.of_both_sides(name) as table
select episode_id, 'agent' as side, replayed.* exclude (replay_id)
from internal.scored_episodes
inner join query_table(name) as replayed using (replay_id)
union all
select episode_id, 'key', replayed.* exclude (replay_id)
from internal.scored_episodes
inner join query_table(name) as replayed on replayed.replay_id = task_key;

create or replace view scoring.episodes as
select
    episodes.episode_id,
    suites.suite,
    tasks.domain,
    tasks.task_id,
    coalesce(nullif(episodes.error, ''), unmet, '') as error,
    episodes.actions as predicted_actions,
    tasks.ground_truth_actions,
    suites.clock,
    suites.mail_domain,
    episodes.final_answer
from internal.scored_episodes as episodes
left join (select replay_id, unmet from internal.replays where unmet is not null) using (replay_id)
inner join internal.tasks using (task_key)
inner join internal.suites using (suite_id);

create or replace view scoring.replays as
select * from internal.of_both_sides('internal.replays');

create or replace view scoring.row_changes as
select * from internal.of_both_sides('internal.row_changes');

create or replace view scoring.sent_mail as
select * from internal.of_both_sides('internal.sent_mail');

create or replace view internal.row_uses as
select replay_id, unnest([row_id, edited_row_id]) as row_id from internal.row_changes
union all
select replay_id, row_id from internal.sent_mail;

create or replace view scoring.rows as
select *
from internal.rows
where row_id in (
    select row_id from internal.row_uses semi join internal.scored_episodes using (replay_id)
    union all
    select row_id from internal.row_uses semi join internal.scored_episodes on row_uses.replay_id = task_key
);
