-- Where do final states go wrong?
select table_name, kind, column_name, count(distinct episode_id) as num_episodes
from state_diffs
group by all
order by num_episodes desc, table_name, kind, column_name
