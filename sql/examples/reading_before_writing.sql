-- Do agents that look before they write do better?
with first_calls as (
    select episode_id, not arg_min(is_write, position) as read_first
    from actions
    inner join tools using (tool)
    group by episode_id
    having bool_or(is_write)
)

select read_first, count(*) as num_episodes, round(avg(correct::integer), 3) as completion_rate
from first_calls
inner join verdicts using (episode_id)
where rules = '2026'
group by all
order by all
