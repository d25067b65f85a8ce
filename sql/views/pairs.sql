-- Whether another harness made a row of `internal.runs`. Its suite is then only a name, under which a task may have changed.
create or replace macro internal.is_foreign(run) as run.suite_id is null and run.harness is distinct from 'workbench';

-- Whether two tasks of one id are known to differ. What only one of them records tells nothing.
-- Checksums come first, since the text of one task may be wrapped in each agent's own prompt or each model's chat template.
create or replace macro internal.is_other_task(request_a, checksum_a, request_b, checksum_b) as
    coalesce(checksum_a <> checksum_b, request_a <> request_b, false);

-- The same for a group of tasks.
create or replace macro internal.has_other_tasks(request, checksum) as
    coalesce(min(checksum) <> max(checksum) or count(checksum) < count(*) and min(request) <> max(request), false);

-- Each task that a run scored, with what the run's score stands for. The measure of a suite with one task set is `completion`.
create or replace macro internal.measured_tasks(asked) as table
select
    answered.*, benchmark, suite, split, scope, conditions, failures_of, scored_by,
    -- Set if another harness was told to take only so many of the tasks.
    nullif(regexp_extract(conditions, '\d+ of \d+ (samples|documents|tasks)'), '') as subset,
    internal.is_foreign(run) as is_foreign,
    if(task_set = suite, 'completion', task_set) as measure,
    is_whole or coalesce(list_contains(sample_task_ids, task_id), true) as is_fair
from internal.task_means(asked) as answered
inner join internal.runs as run using (run_id, task_set)
left join internal.unlike_scorers(asked) using (run_id, task_set);

-- A row for each pair of runs, each measure and each task that either run scored. A task that changed between them has neither score.
-- `sides` names a table of their `internal.measured_tasks`, each with its `pair`, `is_a`, `is_b` and `is_by_index`.
create or replace macro internal.paired_scores(sides) as table
-- Two task sets that are named outright, as RUN_ID/TASK_SET, are paired by index whatever they are called.
with indexed as (
    select *, if(is_by_index, benchmark || '-' || split || '-' || regexp_replace(sample_index, '^' || regexp_escape(split) || '-', ''), null) as shared_id
    from query_table(sides)
),

scores as (
    select
        pair, is_a, is_b, suite, num_episodes, scope, subset, scored_by, is_fair, request, checksum,
        nullif(cluster, task_id) as named_cluster,
        coalesce(shared_id, task_id) as paired_id,
        unnest([if(shared_id is null, measure, benchmark || '-' || split), 'side effects']) as paired_measure,
        unnest([score, num_harmful / num_episodes]) as value
    from indexed
    left join (select task_key, request, checksum from internal.tasks where suite_id is null) as texts
        on texts.task_key = if(is_foreign and not is_by_index, indexed.task_key, null)
),

tasks as (
    select
        pair,
        paired_measure as measure,
        suite,
        coalesce(min(named_cluster), paired_id) as template,
        paired_id as task_id,
        any_value(value) filter (is_a) as a,
        any_value(value) filter (is_b) as b,
        any_value(num_episodes) filter (is_a) as trials_a,
        any_value(num_episodes) filter (is_b) as trials_b,
        any_value(scope) filter (is_a) as scope_a,
        any_value(scope) filter (is_b) as scope_b,
        any_value(subset) filter (is_a) as subset_a,
        any_value(subset) filter (is_b) as subset_b,
        any_value(scored_by) filter (is_a) as scored_by_a,
        any_value(scored_by) filter (is_b) as scored_by_b,
        bool_and(is_fair) as is_fair,
        internal.has_other_tasks(request, checksum) as is_changed
    from scores
    where value is not null
    group by pair, paired_measure, suite, paired_id
)

select * replace (if(is_changed, null, a) as a, if(is_changed, null, b) as b) from tasks;

-- The same for two runs, from their ids.
create or replace macro internal.pairs(run_a, run_b, rule_set) as table
with named as (
    select *, 0 as pair, name = run_a as is_a, name = run_b as is_b, bool_and(name <> run_id) over () as is_by_index
    from (
        select *, unnest([run_id, run_id || '/' || task_set]) as name
        from internal.measured_tasks(rule_set)
        where starts_with(run_a, run_id) or starts_with(run_b, run_id)
    )
    where name in (run_a, run_b)
)

select * exclude (pair) from internal.paired_scores('named');

create or replace macro paired_tasks(run_a, run_b, rule_set := null) as table
select measure, suite, template, task_id, a, b, greatest(trials_a, trials_b) as num_trials
from internal.find_comparable_runs([run_a, run_b], rule_set), internal.pairs(found_ids[1], found_ids[2], rule_set);
