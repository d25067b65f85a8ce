-- The store's episodes and rows, as the `scoring` views take them. A Judge has its own under the same names.

-- Each episode's replay and its answer key's. While a user's rule set runs, the two variables narrow this to a batch.
create or replace view internal.judged_pairs as
select episode_id, replay_id, key_replay_id
from internal.episode_replays
inner join internal.episodes using (episode_id)
inner join internal.task_replays using (task_key)
where episode_id >= coalesce(getvariable('first_judged_id')::bigint, 0)
    and episode_id <= coalesce(getvariable('last_judged_id')::bigint, 9223372036854775807);

-- The company that each task is set in. In a training set, each domain has its own.
create or replace view internal.task_companies as
select task_key, coalesce(companies.clock, suites.clock) as clock, coalesce(companies.mail_domain, suites.mail_domain) as mail_domain
from internal.tasks
inner join internal.suites using (suite_id)
left join internal.companies using (suite_id, domain);

create or replace view internal.judged_episodes as
select
    episode_id,
    replay_id,
    key_replay_id,
    suites.suite,
    tasks.domain,
    tasks.task_id,
    episodes.error,
    unmet,
    episodes.actions as predicted_actions,
    tasks.ground_truth_actions,
    task_companies.clock,
    task_companies.mail_domain,
    episodes.final_answer
from internal.judged_pairs
left join (select replay_id, unmet from internal.replays where unmet is not null) using (replay_id)
inner join internal.episodes using (episode_id)
inner join internal.tasks using (task_key)
inner join internal.task_companies using (task_key)
inner join internal.suites using (suite_id);

create or replace view internal.row_uses as
select replay_id, unnest([row_id, edited_row_id]) as row_id from internal.row_changes
union all
select replay_id, written_row_id from internal.row_changes where written_row_id is not null
union all
select replay_id, unnest(sent_row_ids) from internal.replays;

create or replace view internal.judged_rows as
select *
from internal.rows
where row_id in (
    select row_id
    from internal.row_uses
    semi join (select unnest([replay_id, key_replay_id]) as replay_id from internal.judged_pairs) using (replay_id)
);
