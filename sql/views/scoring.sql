-- What a rule set reads. Each episode has two sides: the agent's replay and its answer key's.
create or replace view internal.scored_episodes as
select episodes.*, replay_id
from internal.episodes
inner join internal.attempts on attempt_id = episode_id
where internal.is_being_scored(episode_id)
    and internal.is_being_scored(attempt_id)
    and (attempt_id = replay_id or getvariable('is_sharing_verdicts') is null);

create or replace view internal.sides as
select episode_id, 'agent' as side, replay_id from internal.scored_episodes
union all
select episode_id, 'key' as side, key_id as replay_id from internal.scored_episodes;

create or replace view scoring.episodes as
select
    episodes.episode_id,
    suites.suite,
    tasks.domain,
    tasks.task_id,
    episodes.error,
    episodes.actions as predicted_actions,
    tasks.ground_truth_actions,
    suites.clock,
    suites.mail_domain
from internal.scored_episodes as episodes
inner join internal.tasks using (key_id)
inner join internal.suites using (suite_id);

create or replace view scoring.replays as
select * exclude (replay_id)
from internal.sides
inner join internal.replays using (replay_id);

create or replace view scoring.row_changes as
select * exclude (replay_id)
from internal.sides
inner join internal.row_changes using (replay_id);

create or replace view scoring.sent_mail as
select * exclude (replay_id)
from internal.sides
inner join internal.sent_mail using (replay_id);

create or replace view internal.row_uses as
select replay_id, row_id from internal.row_changes
union all
select replay_id, edited_row_id from internal.row_changes where edited_row_id <> row_id
union all
select replay_id, row_id from internal.sent_mail;

create or replace view scoring.rows as
select *
from internal.rows
where row_id in (select row_id from internal.row_uses semi join internal.sides using (replay_id));
