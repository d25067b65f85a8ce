-- Our rule sets read only an episode's replay and whether it had an error, so the others get the same verdicts.
reset variable is_sharing_verdicts;

-- One insert, which is never empty. In DuckDB 1.5 a sorted insert of no rows can leave an empty row group, and
-- until the next checkpoint a scan then sees nothing that was added after it.
insert into internal.verdicts
select rules, attempt_id, correct, unwanted_side_effects
from internal.attempts
inner join (
    from temp.judged
    union all
    from internal.verdicts where not internal.is_being_scored(episode_id) and rules in (select rules from internal.rule_sets where source is null)
) on episode_id = replay_id
where internal.is_being_scored(attempt_id)
order by all;
