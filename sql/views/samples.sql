-- A run draws its tasks in an order in which every start is a fair sample. Its journals give each task's place in that order.
create or replace view internal.sample_places as
select run_id, entry.key as task_id, min(entry.value) as place
from (
    select run_id, unnest(map_entries(from_json(header -> 'sample_order', '"map(varchar, bigint)"'))) as entry
    from internal.run_headers
)
group by run_id, task_id;

-- The rows of `answered` that make a fair sample. It has a row for each `run_id`, `task_set` and `task_id`, with `num_episodes`.
-- A sample ends at the first task that is missing, since the slow tasks are the ones that an interrupt cuts off.
create or replace macro internal.fair_sample(answered) as table
with placed as (
    select
        tasks.*,
        count(*) over part as num_answered,
        -- A sample that records no places is fair once all of it is done.
        if(
            count(place) over part = 0,
            sample_size is not null and sum(num_episodes) over (partition by run_id) >= num_asked,
            place = row_number() over (part order by place)
        ) as is_drawn
    from query_table(answered) as tasks
    left join internal.sample_places using (run_id, task_id)
    left join internal.run_settings using (run_id)
    window part as (partition by run_id, task_set)
)

select * exclude (num_answered, is_drawn)
from placed
where is_drawn
-- With a gap early on, the little before it would not stand for the run.
qualify 2 * count(*) over (partition by run_id, task_set) >= num_answered;

-- Each task of each WorkBench run that does not have all of its suite's episodes.
create or replace view internal.partly_answered as
with partial_files as (
    select file_id, run_id
    from internal.results_files
    inner join (select suite_id, count(*) as num_tasks from internal.tasks group by suite_id) using (suite_id)
    window run as (partition by run_id)
    qualify sum(num_episodes) over run < num_tasks * max(num_trials) over run
)

select run_id, '' as task_set, task_id, suite_id, domain, key_id, count(*) as num_episodes
from internal.episodes
inner join partial_files using (file_id)
inner join internal.tasks using (key_id)
group by all;

create or replace view internal.sampled_tasks as
select * from internal.fair_sample('internal.partly_answered');
