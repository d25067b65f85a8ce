-- At least how many of the episodes being scored lack exactly one row of flags and one verdict under each of our
-- rule sets. A count and a sum of hashes stand for each set of ids.
with found as (
    select rules, count(*) as num_found, sum(hash(episode_id)) as found_sum
    from (select rules, episode_id from internal.verdicts union all select '', episode_id from internal.flags)
    where internal.is_being_scored(episode_id)
    group by rules
),

wanted as (
    select count(*) as num_wanted, sum(hash(episode_id)) as wanted_sum
    from internal.episodes
    where internal.is_being_scored(episode_id) and actions is not null
)

select max(greatest(abs(num_wanted - coalesce(num_found, 0)), (found_sum is distinct from wanted_sum)::bigint))
from (select rules from internal.rule_sets where source is null union all select '')
left join found using (rules)
cross join wanted
