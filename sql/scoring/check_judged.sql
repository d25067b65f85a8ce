-- The first way in which a rule set's answer is not one verdict for each episode.
with answers as (
    select
        episodes.episode_id,
        count(judged.episode_id) as num_rows,
        any_value(typeof(correct) <> 'BOOLEAN' or typeof(unwanted_side_effects) <> 'BOOLEAN') as is_mistyped,
        bool_or(correct is null or unwanted_side_effects is null) as has_null,
        bool_or(correct::varchar = 'true' and unwanted_side_effects::varchar = 'true') as is_both
    from internal.episodes
    left join temp.judged using (episode_id)
    where internal.is_being_scored(episodes.episode_id) and actions is not null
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
