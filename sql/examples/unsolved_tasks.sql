-- Which tasks does nobody solve? These are hard, or their answer key is wrong.
select suite, task_id, count(*) as num_attempts, task
from item_level_results
group by all
having not bool_or(correct)
order by suite, task_id
