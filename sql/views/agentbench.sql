-- Each score is in percent, and is divided by the mean of the paper's first 27 models.
create or replace macro agentbench.overall_score(os, db, kg, dcg, ltp, hh, ws, wb) as
    (os / 10.8 + db / 13.0 + kg / 13.9 + dcg / 12.0 + ltp / 3.5 + hh / 13.0 + ws / 30.7 + wb / 11.6) / 8;

create or replace macro internal.bench_overall(release, os, db, kg, dcg, ltp, hh, ws, wb) as
    if(release = 'fc', (os + db + kg + hh + ws) / 5, agentbench.overall_score(os, db, kg, dcg, ltp, hh, ws, wb));

-- What one point in an environment adds to that.
create or replace macro internal.bench_weight(release, name) as internal.bench_overall(
    release, (name = 'os')::int, (name = 'db')::int, (name = 'kg')::int, (name = 'dcg')::int,
    (name = 'ltp')::int, (name = 'hh')::int, (name = 'ws')::int, (name = 'wb')::int
);

-- The starter suite has all eight environments, whichever release's protocol each is played in.
create or replace macro internal.bench_formula(suite, release) as if(suite = 'starter', 'v0.2', release);

-- v0.2 scores Database as the mean of three classes. Anything else has one.
create or replace macro internal.bench_class(release, environment, kind) as
    if(release = 'v0.2' and environment = 'db' and kind in ('INSERT', 'UPDATE', 'DELETE'), kind, 'SELECT');

create or replace macro internal.bench_environments(release) as
    if(release = 'fc', ['os', 'db', 'kg', 'hh', 'ws'], ['os', 'db', 'kg', 'dcg', 'ltp', 'hh', 'ws', 'wb']);

-- What an episode adds to its task set's score. FC's Web Shopping is a success rate, so a partial reward adds nothing.
create or replace macro internal.bench_score(release, environment, reward) as
    if(release = 'fc' and environment = 'ws', (reward >= 1)::double, reward);

-- These rows give FC's Web Shopping as a mean reward, so their overall scores do not compare with the others'.
create or replace macro internal.is_comparable(published_kind) as published_kind <> 'agent-trained';

create or replace macro internal.card_score(wins, games, damage, entries) as
    0.7 * wins / nullif(games, 0) + 0.3 * least(1, damage / (1600 * entries));

-- Only a whole word of a task set's name says what kind it is: `os-env_train` is for training, and `os-std-text` is not.
create or replace macro internal.bench_split(suite, task) as case
    when list_contains(regexp_split_to_array(lower(task), '[^a-z]+'), 'dev') then 'dev'
    when starts_with(suite, 'starter-') or list_has_any(regexp_split_to_array(lower(task), '[^a-z]+'), ['train', 'training', 'ext']) then 'other'
    else 'std'
end;

-- v0.2's shell tasks have their split in their index too.
create or replace macro internal.bench_task_id(task, sample_index) as
    task || '-' || if(ends_with(task, '-' || left(sample_index, 3)) and sample_index[4] = '-', sample_index[5:], sample_index);

-- What is left of a text whichever way a client spaced or quoted it.
create or replace macro internal.letters(text) as regexp_replace(lower(text), '[^\pL\pN]+', '', 'g');

create or replace view agentbench.published_scores as
select *, round(internal.bench_overall(release, os, db, kg, dcg, ltp, hh, ws, wb), 10) as overall_score
from internal.bench_published;

-- Of several files for one task set, the one that was imported last.
create or replace view agentbench.tasks as
select
    * exclude (file_id, label_number, definition),
    environment = 'db' and split = 'std' and sample_index in (select sample_index from internal.bench_flags) as is_flagged
from internal.bench_tasks
qualify file_id = max(file_id) over (partition by release, environment, split);

-- The journals of one run, such as its shards, are one set. Any other folder is its own.
create or replace macro internal.bench_parts() as table
select *, min(file_id) over (partition by run_id, task, if(layout = 'journal', null, file_id)) as set_id
from internal.bench_sets;

create or replace macro internal.bench_attempts() as table
select samples.* replace (set_id as file_id)
from internal.bench_samples as samples
inner join internal.bench_parts() using (file_id, agent, task)
semi join (
    select max(file_id) as file_id, agent, task, sample_index, trial
    from internal.bench_samples
    inner join internal.bench_parts() using (file_id, agent, task)
    group by set_id, agent, task, sample_index, trial
) using (file_id, agent, task, sample_index, trial);

-- An agent's run is its best folder for each task set: the most complete, and then the latest.
create or replace macro internal.bench_runs() as table
with counts as (
    select
        file_id,
        agent,
        task,
        count(*) as num_samples,
        count(*) filter (status in ('running', 'cancelled', 'model error', 'server error', 'workflow error')) as num_unfinished,
        count(distinct trial) as num_trials,
        max(ended_at) as ended_at
    from internal.bench_attempts()
    group by all
),

sized as (
    select
        *,
        coalesce(replace(declared_split, 'starter', 'other'), task_file.split, internal.bench_split(suite, task)) as split,
        split <> 'std' or lower(task) not in (
            'os-std', 'dbbench-std', 'kg-std', 'cg-std', 'ltp-std', 'alfworld-std', 'webshop-std', 'm2w-std'
        ) as is_variant,
        -- The usual sizes, in the order of the environments, for where no task file was imported.
        (case
            when split = 'dev' then [26, 60, 20, 12, 20, 20, 80, 31]
            when split = 'std' then [144, 300, 150, 20, 50, if(release = 'fc', 109, 50), 200, 100]
        end)[list_position(internal.bench_environments('v0.2'), environment)] as usual_size
    from internal.bench_parts()
    left join counts using (file_id, agent, task)
    where file_id = set_id
),

planned as (
    select
        * exclude (num_samples),
        coalesce(num_samples, 0) as num_samples,
        greatest(coalesce(num_declared, coalesce(num_tasks, usual_size) * coalesce(num_trials, 1)), coalesce(sized.num_samples, 0) + num_lost) as num_planned
    from sized
    left join (
        select {'file_id': file_id, 'release': release, 'split': split} as task_file, count(*) as num_tasks from internal.bench_tasks group by all
    ) using (task_file)
)

select
    *,
    row_number() over (
        partition by run_id, task
        order by (num_samples - num_unfinished) / num_planned desc nulls last, ended_at desc nulls last, folder desc, file_id desc
    ) = 1 as is_latest,
    coalesce(flaw, case
        when environment is null then 'its environment is not one of AgentBench''s'
        when num_samples = 0 then 'no sample finished'
        when release = 'fc' or layout = 'journal' then null
        when environment = 'wb' then 'its outputs lack the targets, so it needs `overall.json`'
        when environment in ('db', 'kg') and task_file is null then format(
            if(has_other_tasks, 'it was asked other questions than the stored `{}` has; import the file that it ran on', 'import its task file, `{}`'),
            if(environment = 'db', if(split = 'dev', 'dbbench/dev.jsonl', 'dbbench/standard.jsonl'), if(split = 'dev', 'knowledgegraph/dev.json', 'knowledgegraph/std.json'))
        )
    end) as withheld
from planned;

-- Status is not success, so every reward comes from the result.
create or replace macro internal.bench_graded() as table
with labelled as (
    select
        runs.*,
        samples.* exclude (file_id, agent, task, ended_at),
        samples.ended_at as sample_ended_at,
        internal.bench_task_id(samples.task, samples.sample_index) as task_id,
        -- A recorded reward needs no task file, but another task's question must not be shown beside it.
        case
            when runs.release = 'v0.2' and runs.environment in ('db', 'kg') or runs.environment = 'hh' or len(messages) = 0 then true
            else contains(internal.letters(array_to_string([message.content for message in messages], ' ')), internal.letters(tasks.question))
        end as is_its_task,
        if(layout = 'journal', result ->> 'question', if(is_its_task, tasks.question, null)) as question,
        if(layout = 'journal', result ->> 'type', tasks.kind) as kind,
        if(is_its_task, tasks.definition, null) as definition,
        if(layout = 'journal', from_json(result -> 'expected', '["varchar"]'), if(is_its_task, tasks.labels, null)) as labels,
        tasks.label_number,
        runs.environment = 'db' and runs.split = 'std' and samples.sample_index in (select sample_index from internal.bench_flags) as is_flagged,
        coalesce(json_type(result) = 'OBJECT', false) as has_result,
        list_distinct(from_json(result -> 'predict', '["varchar"]')) as predicted,
        if(runs.environment = 'dcg', json_extract(result, '$.meta.*'), null) as games,
        [
            list_sum(list_transform(games, lambda game: try_cast(game ->> 'win_round' as double))),
            list_sum(list_transform(games, lambda game: try_cast(game ->> 'test_times' as double))),
            list_sum(list_transform(games, lambda game: try_cast(game ->> 'damage' as double))),
            len(games)
        ] as cards
    from internal.bench_attempts() as samples
    inner join internal.bench_runs() as runs using (file_id, agent, task)
    left join internal.bench_tasks as tasks
        on tasks.file_id = task_file.file_id and tasks.release = task_file.release and tasks.split = task_file.split
        and tasks.sample_index = samples.sample_index
)

select
    *,
    case
        when withheld is not null then null
        when release = 'fc' or layout = 'journal' then recorded_reward
        when environment in ('os', 'hh') then coalesce((result ->> 'result') in ('true', '1', '1.0'), false)::double
        when environment = 'ws' then try_cast(result ->> 'reward' as double)
        when environment = 'ltp' then try_cast(result ->> 'progress' as double)
        when environment = 'dcg' then internal.card_score(cards[1], cards[2], cards[3], cards[4])
        when labels is null then null
        when environment = 'kg'
            then coalesce(2 * len(list_intersect(predicted, labels)) / nullif(len(predicted) + len(list_distinct(labels)), 0), 0)
        when environment = 'db' and has_result then coalesce(case
            when kind in ('INSERT', 'UPDATE', 'DELETE') then (result ->> 'answer') = labels[1]
            when answer_number is not null and label_number is not null then answer_number = label_number
            else list_count(answer_items) = len(answer_items) and list_has_all(answer_items, labels) and list_has_all(labels, answer_items)
        end, false)::double
    end as reward,
    internal.bench_score(release, environment, reward) as score,
    -- AgentRL's client leaves the other statuses out of its mean.
    reward is not null and (layout <> 'agentrl' or status in (
        'completed', 'unknown', 'agent validation failed', 'agent invalid action', 'task limit reached'
    )) as is_scored,
    case status
        when 'completed' then 'completed'
        when 'agent context limit' then 'context limit'
        when 'agent validation failed' then 'invalid format'
        when 'agent invalid action' then 'invalid action'
        else if(status in ('task limit reached', 'unknown', 'task error'), 'task limit', 'not finished')
    end as outcome_class
from labelled;

create or replace view agentbench.samples as
select
    suite, run_id, folder, is_latest, agent, task, environment, sample_index, task_id, trial,
    status, outcome_class, reward, is_scored, is_flagged, question, labels, result, sample_ended_at as ended_at, score
from internal.bench_graded();

create or replace view agentbench.messages as
select
    suite, folder, agent, task, sample_index, trial,
    generate_subscripts(messages, 1) as position, unnest(messages, max_depth := 2)
from internal.bench_attempts()
inner join internal.bench_sets using (file_id, agent, task);

create or replace macro internal.bench_scores() as table
with variants as (
    select *, internal.bench_class(release, environment, kind) as class
    from internal.bench_graded()
    cross join (values (false), (true)) as variants (is_without_flagged)
    where is_scored and not (is_without_flagged and is_flagged)
),

metrics as (
    select
        file_id,
        agent,
        task,
        is_without_flagged,
        if((release, environment) = ('v0.2', 'kg') and any_value(layout) <> 'journal', any_value(num_planned), count(*)) as num_scored,
        sum(reward) as reward_sum,
        sum(score) as score_sum,
        case if(release = 'v0.2', environment, 'mean')
            -- Upstream gives a class with no samples 0. A run of ours may only not have reached it yet.
            when 'db' then if(any_value(layout) = 'journal' and count(distinct class) < 3, reward_sum / num_scored, (
                coalesce(avg(reward) filter (class = 'SELECT'), 0)
                + coalesce(avg(reward) filter (class = 'INSERT'), 0)
                + coalesce(avg(reward) filter (class = 'UPDATE'), 0)
            ) / 3)
            when 'dcg' then internal.card_score(sum(cards[1]), sum(cards[2]), sum(cards[3]), sum(cards[4]))
            else score_sum / num_scored
        end as metric
    from variants
    group by file_id, agent, task, is_without_flagged, release, environment
),

-- A task's trials are averaged first, since they are not independent.
errors as (
    select file_id, agent, task, sum(size) as num_tasks_scored, sqrt(sum(variance / size)) / count(*) as standard_error
    from (
        select file_id, agent, task, count(*) as size, coalesce(var_samp(mean), 0) as variance
        from (select file_id, agent, task, class, sample_index, avg(score) as mean from variants where not is_without_flagged group by all)
        group by file_id, agent, task, class
    )
    group by all
),

reported as (
    select
        *,
        try_cast(case environment
            when 'os' then overall ->> '$.custom.overall.acc'
            when 'db' then overall ->> '$.custom.overall_cat_accuracy'
            when 'dcg' then coalesce(overall ->> '$.custom.score', overall ->> '$.custom.win_rate')
            when 'hh' then overall ->> '$.custom.overall.success_rate'
            when 'ws' then if(release = 'fc', null, overall ->> '$.custom.reward')
            when 'wb' then overall ->> '$.custom.step_sr'
            else if(environment is null, null, overall ->> '$.custom.main')
        end as double) * if(environment = 'wb', 1, 100) as reported_score
    from internal.bench_runs()
),

-- Where its own count of the same samples differs from ours, it had other labels than the stored file has.
whole as (
    select metrics.*
    from metrics
    inner join reported using (file_id, agent, task)
    where not is_without_flagged and not coalesce(
        release = 'v0.2' and environment in ('db', 'kg') and try_cast(overall ->> 'total' as bigint) = num_samples and abs(100 * metric - reported_score) > 0.05,
        false
    )
)

select
    suite, run_id, folder, is_latest, release, layout, agent, task, environment, split,
    round(coalesce(100 * whole.metric, reported_score), 10) as score,
    case when whole.metric is not null then 'samples' when reported_score is not null then 'overall.json' end as basis,
    coalesce(whole.num_scored, 0) as num_scored,
    round(whole.reward_sum, 10) as reward_sum,
    -- Those two metrics are no mean of rewards.
    if(release = 'v0.2' and environment in ('db', 'dcg'), null, round(100 * whole.score_sum / num_planned, 10)) as full_score,
    if(environment = 'db' and split = 'std' and whole.metric is not null and exists (from internal.bench_flags), round(100 * clean.metric, 10), null) as unflagged_score,
    reported_score,
    num_samples, num_planned, coalesce(num_unfinished, 0) as num_unfinished, num_error_rows, num_lost, num_torn_lines, num_repeats, num_unread_traces, ended_at, overall,
    is_variant,
    conditions,
    case when whole.metric is null then coalesce(withheld, if(
        reported_score is null, 'no sample has a reward', 'the stored task file gives another score than its `overall.json`'
    )) end as withheld,
    100 * wilson(least(greatest(score / 100, 0), 1), size, -1.959964) as score_low,
    100 * wilson(least(greatest(score / 100, 0), 1), size, 1.959964) as score_high,
    -- The mean of 600 games against each opponent, on upstream's engine.
    if(environment = 'dcg', 43.5::double, null) as random_score,
    coalesce(num_unlike_mysql, 0) as num_unlike_mysql,
    if(header ->> '$.settings.sample' is null, null, least(try_cast(header ->> '$.settings.sample.size' as bigint), try_cast(header ->> 'num_tasks' as bigint))) as sample_size,
    json_merge_patch(header::json -> 'settings', coalesce(header::json -> 'part_settings', '{}'), '{"tools": null}') as settings,
    if(release = 'fc' and environment = 'ws', round(100 * whole.reward_sum / whole.num_scored, 10), null) as mean_reward
from reported
left join whole using (file_id, agent, task)
left join (from metrics where is_without_flagged) as clean using (file_id, agent, task)
left join errors using (file_id, agent, task)
left join (
    select file_id, agent, task, count(*) as num_unlike_mysql from variants
    where not is_without_flagged and json_array_length(result, '$.unlike_mysql') > 0
    group by all
) using (file_id, agent, task)
cross join (
    select case
        when whole.metric is not null then internal.effective_size(whole.metric, round(standard_error, 12), num_tasks_scored)
        when reported_score is not null then nullif(num_planned, 0)
    end as size
);

create or replace view agentbench.scores as
select * from internal.bench_scores();

-- What a gate judges of each run's task set: the try that started last, even if an earlier one got further. A time is null
-- where other people's outputs have no finished sample to tell it.
create or replace view internal.newest_tries as
select scores.*, coalesce(started_at, if(bool_and(ended_at is not null) over run, max(ended_at) over run, null)) as run_started_at
from (
    select * from agentbench.scores qualify row_number() over (partition by run_id, task order by folder desc, is_latest desc) = 1
) as scores
left join (
    select
        run_id,
        max(greatest(try_cast(header ->> 'started_at' as timestamp), try_strptime(header ->> 'ordered_at', '%Y-%m-%d_%H-%M-%S'))) as started_at
    from internal.run_headers
    group by run_id
) using (run_id)
window run as (partition by run_id);

create or replace view agentbench.outcomes as
select
    suite, run_id, folder, is_latest, agent, task, outcome_class,
    count(*) as num_samples,
    count(*) / sum(count(*)) over (partition by run_id, folder, task) as share,
    count(*) filter (status = 'task error') / sum(count(*)) over (partition by run_id, folder, task) as task_error_share
from agentbench.samples
group by suite, run_id, folder, is_latest, agent, task, outcome_class;

-- The interval adds up the environments' own by their weights (the method of variance estimates recovery).
create or replace view agentbench.overall as
with chosen as (
    select *, internal.bench_formula(suite, release) as formula, internal.bench_weight(formula, environment) as weight
    from agentbench.scores
    where is_latest and (num_samples > 0 or score is not null) and list_contains(internal.bench_environments('v0.2'), environment)
        and (suite = 'starter' or (split = 'std' and suite = 'agentbench-' || release))
    qualify row_number() over (partition by run_id, environment order by is_variant, num_samples desc, task) = 1
),

agents as (
    select
        suite,
        run_id,
        formula as release,
        agent,
        map(list(environment), list(score)) as scores,
        any_value(unflagged_score) as unflagged_db,
        bool_and(num_samples - num_unfinished = num_planned or basis is not distinct from 'overall.json') as is_complete,
        coalesce(list(environment order by environment) filter (is_variant and suite <> 'starter'), []) as variants,
        bool_or(layout = 'journal') as is_own,
        string_agg(environment || ': ' || conditions, '; ' order by list_position(internal.bench_environments('v0.2'), environment)) as conditions,
        sqrt(sum((weight * (score - score_low)) ** 2)) as below,
        sqrt(sum((weight * (score_high - score)) ** 2)) as above
    from chosen
    group by all
),

wide as (
    select
        *,
        scores['os'] as os, scores['db'] as db, scores['kg'] as kg, scores['dcg'] as dcg,
        scores['ltp'] as ltp, scores['hh'] as hh, scores['ws'] as ws, scores['wb'] as wb,
        list_filter(internal.bench_environments(release), lambda name: scores[name] is null) as missing,
        if(variants = [] and (is_complete or not is_own), internal.bench_overall(release, os, db, kg, dcg, ltp, hh, ws, wb), null) as overall_score,
        if(overall_score is null, null, internal.bench_overall(release, os, unflagged_db, kg, dcg, ltp, hh, ws, wb)) as unflagged_overall_score
    from agents
)

select
    * exclude (scores, unflagged_db, variants, is_own, conditions, below, above),
    -- Our own runs have other prompts than the published ones had.
    if(is_complete and overall_score is not null and not is_own, 1 + (
        select count(*) from internal.bench_published as published
        where published.release = wide.release and internal.is_comparable(kind) and published_overall > round(overall_score, 2)
    ), null) as published_rank,
    variants,
    greatest(0, overall_score - below) + 0 * overall_score as overall_low,
    overall_score + above as overall_high,
    is_own,
    conditions
from wide;

create or replace view internal.named_runs as
select run_id, suite, model, false as is_agentbench, tool_selection from internal.runs
union
select run_id, suite, agent, true, 'all' from internal.bench_sets;
