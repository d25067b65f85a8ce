-- How many of the episodes being scored lack exactly one row of flags and one verdict under each of our rule sets.
with found as (
    select episode_id, rules from internal.verdicts where internal.is_being_scored(episode_id)
    union all
    select episode_id, '' from internal.flags where internal.is_being_scored(episode_id)
),

wanted as (
    select episode_id, unnest((select list(rules) || [''] from internal.rule_sets where source is null)) as rules
    from internal.episodes
    where internal.is_being_scored(episode_id)
)

select count(distinct episode_id)
from (
    select episode_id
    from (select *, 1 as balance from found union all select *, -1 from wanted)
    group by episode_id, rules
    having sum(balance) <> 0
)
