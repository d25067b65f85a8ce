-- Which templates are hardest, over all runs?
select suite, base_template, count(*) as num_episodes, round(avg(correct::integer), 3) as completion_rate
from verdicts
where rules = '2026'
group by all
order by completion_rate, suite, base_template
limit 10
