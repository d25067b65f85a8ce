-- Forms a run on a task set from the parts that name it. Each reader's own scripts have named them by now.
delete from internal.repeated_episodes;
delete from internal.run_metrics;
delete from internal.runs;

-- A stored suite's copies have been merged a file at a time, so only the other parts' episodes are looked at.
insert into internal.repeated_episodes
select episode_id
from internal.episodes
inner join (
    from internal.parts
    where suite_id is null and is_passed_over is not true
    qualify count(*) over (partition by run_id, task_set) > 1
) as parts using (part_id)
inner join internal.tasks using (task_key)
qualify part_id < max(part_id) over (partition by run_id, parts.task_set, task_id, trial);

insert into internal.runs by name
with endings as (
    select
        part_id,
        count(repeated.episode_id) as num_repeated,
        count(*) filter (internal.is_unfinished(status) and repeated.episode_id is null) as num_unfinished,
        count(*) filter (status in ('running', 'cancelled') and repeated.episode_id is null) as num_stopped,
        max(ended_at) as ended_at
    from internal.episodes
    left join internal.repeated_episodes as repeated using (episode_id)
    where status is not null or ended_at is not null or repeated.episode_id is not null
    group by part_id
),

-- The parts that count are one try together, and each that is passed over is another.
tries as (
    select
        run_id,
        task_set,
        if(is_passed_over, part_id, null) as passed_over_id,
        min(benchmark) as benchmark,
        min(suite_id) as suite_id,
        min(suite) as suite,
        min(split) as split,
        min(model) as model,
        min(tool_selection) as tool_selection,
        min(priced_as) as priced_as,
        max(harness) as harness,
        bool_or(is_scripted) as is_scripted,
        arg_min_null(conditions, part_id) as conditions,
        min(suite_benchmarks) as suite_benchmarks,
        min(scorer) as scorer,
        max(run_key) as run_key,
        max(coalesce(run_timestamp, strftime(coalesce(started_at, ended_at), '%Y-%m-%d_%H-%M-%S'))) as run_timestamp,
        max(coalesce(started_at, ended_at)) as started_at,
        min(recency) as recency,
        greatest(max(num_trials), 1) as num_trials,
        max(num_planned) as num_declared,
        sum(num_episodes - coalesce(num_repeated, 0)) as num_episodes,
        coalesce(sum(num_unfinished), 0) as num_unfinished,
        coalesce(sum(num_stopped), 0) as num_stopped,
        -- A part whose episodes are all in a later one is a copy, and has lost the same ones.
        coalesce(sum(num_lost) filter (num_repeated is distinct from parts.num_episodes), 0) as num_lost
    from internal.parts
    left join endings using (part_id)
    group by run_id, task_set, passed_over_id
),

planned as (
    select *, coalesce(suite_size * num_trials, greatest(num_declared, num_episodes + num_lost)) as num_planned
    from tries
    left join (select suite_id, count(*) as suite_size from internal.tasks where suite_id is not null group by suite_id) using (suite_id)
),

newest_tries as (
    select distinct on (run_id, task_set)
        run_id,
        task_set,
        started_at,
        num_episodes - num_unfinished as num_answered,
        -- Where a later try did worse than the one that counts, all that it lacks is open.
        if(passed_over_id is null, num_unfinished + num_lost, num_planned - num_answered) as num_open
    from planned
    order by run_id, task_set, run_key desc, passed_over_id nulls first
),

times as (
    select
        run_id,
        max(run_timestamp) as latest,
        if(count(newest_tries.started_at) = count(*), max(newest_tries.started_at), null) as started_at,
        coalesce(min(recency), row_number() over (partition by suite, model, tool_selection order by latest desc nulls last, run_id desc)) as recency
    from tries
    inner join newest_tries using (run_id, task_set)
    where passed_over_id is null
    group by run_id, suite, model, tool_selection
),

headers as materialized (
    select run_id, part_id, instance, json_extract(header, ['settings', 'num_asked', 'prices']) as fields from internal.run_headers
),

asked as (
    select
        run_id,
        -- The tools' declarations are long, and stay in the journal.
        json_merge_patch(arg_min(fields[1], part_id), '{"tools": null}') as settings,
        max(try_cast(fields[1] ->> '$.sample.size' as bigint)) as sample_size,
        any_value(fields[1] ->> 'failures_of') as failures_of,
        -- Each shard was asked for its own share.
        sum(num_asked) as num_asked
    from (
        -- A run that was carried on with more tasks says so in the journals of those tasks.
        select distinct on (run_id, instance) *, try_cast(fields[2] as bigint) as num_asked from headers order by num_asked desc, part_id
    )
    group by run_id
),

priced as (
    select run_id, list_distinct(flatten(list(from_json(fields[3], '[{
        "model": "varchar", "input_usd_per_mtok": "double", "output_usd_per_mtok": "double",
        "cached_read_usd_per_mtok": "double", "cache_write_usd_per_mtok": "double"
    }]')))) as prices
    from headers
    group by run_id
),

given_scorers as (
    select run_id, task_set, list(distinct scores.scorer order by scores.scorer) as scorers
    from internal.scores
    inner join internal.episodes using (episode_id)
    inner join internal.parts using (part_id)
    where is_verdict is not true and is_passed_over is not true
    group by run_id, task_set
)

select
    planned.* exclude (passed_over_id, run_key, run_timestamp, started_at, recency, num_declared, num_stopped, num_lost, suite_size),
    num_planned // num_trials as num_tasks,
    num_answered,
    num_open,
    latest as run_timestamp,
    times.started_at,
    times.recency,
    asked.* exclude (run_id),
    prices,
    scorers,
    num_episodes - num_stopped + num_lost >= num_planned as is_all_tried,
    -- Any other run's scope is found below.
    if(is_all_tried, 'all', null) as scope,
    is_all_tried as is_whole
from planned
inner join newest_tries using (run_id, task_set)
inner join times using (run_id)
left join asked using (run_id)
left join priced using (run_id)
left join given_scorers using (run_id, task_set)
where passed_over_id is null
order by run_id, task_set;

with answered as materialized (
    select run_id, task_set, suite_id, domain, task_id, count(*) as num_episodes
    from internal.counted_episodes
    semi join (from internal.runs where scope is null) using (run_id, task_set)
    left join (select episode_id, scorer, score from internal.scores where is_verdict is not true) using (episode_id, scorer)
    where suite_id is not null or score is not null
    group by all
),

domain_sizes as (
    select suite_id, domain, count(*) as domain_size, count(*) over (partition by suite_id) as num_domains
    from internal.tasks
    where suite_id is not null
    group by suite_id, domain
),

coverage as (
    select
        run_id,
        task_set,
        bool_and(num_done >= coalesce(domain_size, num_tasks)) as is_whole,
        if(count(*) = coalesce(any_value(num_domains), 1), 'all', string_agg(domain, ', ' order by domain)) as answered_scope,
        -- A small sample of the whole suite may miss a domain.
        coalesce(any_value(json_array_length(settings, '$.sample.domains')), 0) = 0 as is_drawn_from_all
    from (select run_id, task_set, domain, count(*) as num_done from answered group by all)
    inner join internal.runs using (run_id, task_set)
    left join domain_sizes using (suite_id, domain)
    group by run_id, task_set
),

-- A sample ends at the first task that is missing, since the slow tasks are the ones that an interrupt cuts off.
placed as (
    select
        run_id,
        task_set,
        task_id,
        count(*) over of_set as num_done,
        -- A sample that records no places is fair once all of it is done.
        if(
            count(place) over of_set = 0,
            sample_size is not null and sum(answered.num_episodes) over (partition by run_id) >= num_asked,
            place = row_number() over (of_set order by place)
        ) as is_drawn
    from answered
    inner join internal.runs using (run_id, task_set)
    left join internal.sample_places using (run_id, task_id)
    window of_set as (partition by run_id, task_set)
),

samples as (
    select run_id, task_set, list(task_id order by task_id) as task_ids
    from placed
    where is_drawn
    group by run_id, task_set
    -- With a gap early on, the little before it would not stand for the run.
    having 2 * count(*) >= any_value(num_done)
)

update internal.runs
set
    scope = case
        when coverage.is_whole then answered_scope
        when task_ids is not null then if(is_drawn_from_all, 'all', answered_scope)
    end,
    is_whole = coverage.is_whole,
    sample_task_ids = task_ids
from coverage
left join samples using (run_id, task_set)
where runs.run_id = coverage.run_id and runs.task_set = coverage.task_set;

-- A log's tasks need not all have the same number of trials. And a scorer that is asked for counts for every run of a suite
-- or for none, so that a run which lacks it is never ranked by another.
with logged as materialized (
    from internal.runs semi join (from internal.parts where given_suite is not null) using (run_id, task_set)
),

played as (
    select run_id, task_set, count(distinct task_id) as num_played
    from internal.counted_episodes
    semi join logged using (run_id, task_set)
    group by run_id, task_set
),

offered as (
    select suite, task_set, list_sort(list_distinct(flatten(list(scorers)))) as all_scorers from logged group by suite, task_set
)

update internal.runs
set num_tasks = greatest(runs.num_tasks, num_played), scorers = all_scorers
from played
inner join offered using (task_set)
where runs.run_id = played.run_id and runs.task_set = played.task_set and runs.suite = offered.suite;

-- These harnesses do not say how many tasks there are in all. A run that lacks over a tenth of the largest one's was given only a part.
update internal.runs
set conditions = concat_ws('; ', conditions, format('{} of {} tasks', num_tasks, most))
from (select suite as its_suite, harness as its_harness, max(num_tasks) as most from internal.runs group by all)
where suite = its_suite and harness = its_harness and harness in ('harbor', 'tau-bench', 'tau2', 'nemo-gym')
    and is_all_tried and num_tasks < 0.9 * most;
