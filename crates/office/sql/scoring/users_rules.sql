-- Runs a user's rule set in the store, on one batch of episodes at a time.

-- name: batches
-- Cuts the episodes with ids from $1 into ranges of at most $2 ids.
select min(episode_id) as first_id, max(episode_id) as last_id
from internal.episode_replays
where episode_id >= $1::bigint
group by (episode_id - $1::bigint) // $2::bigint
order by first_id

-- name: set_first_id
set variable first_judged_id = $1::bigint

-- name: set_last_id
set variable last_judged_id = $1::bigint

-- name: show_all
reset variable first_judged_id;
reset variable last_judged_id;

-- name: judge
-- `query` takes one select and nothing else, so the rule set $1 cannot write.
create or replace temporary table judged as
select episode_id::bigint as episode_id, correct, unwanted_side_effects
from query($1)
where episode_id::bigint between getvariable('first_judged_id') and getvariable('last_judged_id')

-- name: first_fault
-- The first way in which the rule set's answer is not one verdict for each episode.
with answers as (
    select
        episode_id,
        count(judged.episode_id) as num_rows,
        any_value(typeof(correct) <> 'BOOLEAN' or typeof(unwanted_side_effects) <> 'BOOLEAN') as is_mistyped,
        bool_or(correct is null or unwanted_side_effects is null) as has_null,
        bool_or(correct::varchar = 'true' and unwanted_side_effects::varchar = 'true') as is_both
    from internal.judged_pairs
    left join temp.judged using (episode_id)
    group by all
)

select
    case
        when is_mistyped then '`correct` and `unwanted_side_effects` must be booleans'
        when num_rows <> 1 then format('it gives {} rows for episode {}, not 1', num_rows, episode_id)
        when has_null then format('it gives a null for episode {}', episode_id)
        when is_both then format('it calls episode {} both correct and harmful', episode_id)
    end as fault
from answers
where fault is not null
order by episode_id
limit 1

-- name: keep
-- It must never be run on no episodes. In DuckDB 1.5 a sorted insert of no rows can leave an empty row group, and until
-- the next checkpoint a scan then sees nothing that was added after it.
insert into internal.scores (episode_id, scorer, score, is_harmful, is_verdict)
select episode_id, $1, correct::double, unwanted_side_effects, true
from temp.judged
semi join internal.judged_pairs using (episode_id)
order by episode_id

-- name: mark_scored
update internal.rule_sets set scored_below = (select next_id from internal.state) where rules = $1
