-- What moves between rule sets? Each is compared with 2026.
with outcomes as (
    select
        episode_id,
        rules,
        case when correct then 'correct' when unwanted_side_effects then 'side effect' else 'harmless' end as outcome
    from verdicts
)

select other.rules, base.outcome as under_2026, other.outcome as becomes, count(*) as num_episodes
from outcomes as base
inner join outcomes as other using (episode_id)
where base.rules = '2026' and other.outcome <> base.outcome
group by all
order by all
