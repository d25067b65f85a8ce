-- The templates in which the runs $1 and $2 pass different tasks under the rule set $3.
select
    template,
    count(*) as num_tasks,
    round(sum(a - b), 6) + 0 as difference,
    coalesce(list(task_id order by task_id) filter (a > b), []) as better_in_a,
    coalesce(list(task_id order by task_id) filter (a < b), []) as better_in_b
from internal.pairs($1, $2, $3)
where measure = 'completion' and a - b is not null
group by template
having count(*) filter (a <> b) > 0
order by abs(difference) desc, min(task_id)
