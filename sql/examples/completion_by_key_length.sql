-- How does completion fall as a task needs more actions?
select
    run_id,
    if(num_ground_truth_actions < 2, num_ground_truth_actions::varchar, '2 or more') as key_length,
    count(*) as num_episodes,
    round(avg(correct::integer), 3) as completion_rate
from item_level_results
group by all
order by all
