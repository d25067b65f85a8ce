-- What a Judge adds to give rewards. Each `$1` is the text of a select.

-- name: with_keys
create view internal.with_keys as
select episode_id, replay_id, key_replay_id as wanted_id from internal.judged_pairs

-- name: parts
create view parts as
select
    episode_id,
    correct,
    unwanted_side_effects as side_effect,
    -- Where a check or an answer is all that is asked, or is not met, matching the key's rows is not the whole way.
    case
        when correct then 1
        when num_wanted = 0 then 0
        else progress * num_wanted / (num_wanted + (unmet is not null)::integer)
    end::double as progress,
    collateral,
    len(predicted_actions) as num_actions,
    task_id,
    error
from query($1)
inner join internal.overlap('internal.with_keys') using (episode_id)
inner join scoring.episodes using (episode_id)
inner join (select episode_id, unmet from internal.judged_episodes) using (episode_id)

-- name: plain
select episode_id::bigint, correct::double, correct, side_effect, progress from parts

-- name: shaped
select episode_id::bigint, shaped.reward::double, parts.correct, parts.side_effect, parts.progress
from parts
inner join query($1) as shaped using (episode_id)
