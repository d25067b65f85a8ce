-- Runs our three rule sets, each given as its name and its query. They read `to_judge_rows` for `scoring.rows`, and so
-- on, which are made once for all three. They read only an episode's replay and whether it had an error, so only the
-- episodes that have a replay of their own are here.
insert into temp.judged
with to_judge_episodes as materialized (
    select episode_id, task_key, coalesce(nullif(error, ''), unmet, '') as error, clock
    from internal.episodes
    semi join (from internal.attempts where attempt_id = replay_id and internal.is_being_scored(attempt_id)) on episode_id = attempt_id
    left join (select replay_id, unmet from internal.replays where unmet is not null and internal.is_being_scored(replay_id)) on episode_id = replay_id
    inner join internal.tasks using (task_key)
    inner join internal.suites using (suite_id)
    where internal.is_being_scored(episode_id)
),

to_judge_replays as materialized (from to_judge('internal.replays', 'to_judge_episodes')),
to_judge_row_changes as materialized (from to_judge('internal.row_changes', 'to_judge_episodes')),
to_judge_sent_mail as materialized (from to_judge('internal.sent_mail', 'to_judge_episodes')),

to_judge_rows as materialized (
    from internal.rows
    semi join (
        select row_id from to_judge_row_changes
        union
        select edited_row_id from to_judge_row_changes where edited_row_id <> row_id
        union
        select row_id from to_judge_sent_mail
    ) using (row_id)
)

select $1::varchar as rules, episode_id, correct, unwanted_side_effects from query($2)
union all
select $3, episode_id, correct, unwanted_side_effects from query($4)
union all
select $5, episode_id, correct, unwanted_side_effects from query($6)
