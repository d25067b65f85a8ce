-- Which calls are refused or fail most often, and why?
select tool, outcome, count(*) as num_calls, min(message) as example
from actions
where outcome <> 'ok'
group by all
order by num_calls desc, tool, outcome
