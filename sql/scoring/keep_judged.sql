insert into internal.verdicts
select $1, judged.*
from temp.judged
semi join internal.episodes using (episode_id)
order by episode_id
