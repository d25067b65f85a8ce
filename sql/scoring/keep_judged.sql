insert into internal.scores (episode_id, scorer, score, is_harmful, is_verdict)
select episode_id, $1, correct::double, unwanted_side_effects, true
from temp.judged
semi join (from internal.episodes where actions is not null) using (episode_id)
order by episode_id
