-- Gives each episode the verdict, under the rule set $1, of the first that has its replay.

-- It is never empty. In DuckDB 1.5 a sorted insert of no rows can leave an empty row group, and
-- until the next checkpoint a scan then sees nothing that was added after it.
insert into internal.scores (episode_id, scorer, score, is_harmful, is_verdict)
select attempt_id, rules, correct::double, unwanted_side_effects, true
from internal.attempts
inner join temp.judged on episode_id = replay_id
where rules = $1 and internal.is_being_scored(attempt_id)
order by attempt_id
