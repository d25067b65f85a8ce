-- Our rule sets read only an episode's replay and whether it had an error, so the others get the same verdicts.
reset variable is_sharing_verdicts;

insert into internal.verdicts
select rules, attempt_id, correct, unwanted_side_effects
from internal.attempts
inner join internal.verdicts on episode_id = replay_id
where internal.is_being_scored(attempt_id) and attempt_id <> replay_id
order by all;
