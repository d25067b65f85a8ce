-- Keeps the rows of `data/labels.csv`, and finds the episodes that they are about.

-- name: of_source
select * from internal.labels where source = $1

-- name: drop
delete from internal.labels where source = $1

-- name: run_names
select distinct run from internal.labels

-- name: match
-- The JSON list $1 has each name of a run, with the run that it stands for or the reason why there is none.
with names as (
    select unnest(
        from_json($1, '[{"run": "varchar", "run_id": "varchar", "task_set": "varchar", "problem": "varchar"}]'), recursive := true
    )
),

-- A task goes by its id, or by its task set and its index there.
episodes as (
    select episode_id, run_id, task_set, trial, unnest(list_distinct([task_id, task_set || '-' || sample_index])) as task_id
    from internal.counted_episodes
    where run_id in (select run_id from names)
),

matches as (
    select
        labels.source,
        labels.row_number,
        list(episodes.episode_id order by episodes.episode_id) as episode_ids,
        count(distinct episodes.task_set) as num_task_sets
    from internal.labels
    inner join names using (run)
    inner join episodes on episodes.run_id = names.run_id and episodes.task_id = labels.task_id
    where episodes.trial = coalesce(labels.trial, episodes.trial) and episodes.task_set = coalesce(names.task_set, episodes.task_set)
    group by labels.source, labels.row_number
),

outcomes as (
    select
        source,
        row_number,
        names.run_id,
        matches.episode_ids,
        case
            when run = '' then '`run` is empty'
            when task_id = '' then '`task_id` is empty'
            when label = '' then '`label` is empty'
            when names.problem is not null then names.problem || coalesce('; this row was about `' || labels.run_id || '`', '')
            -- A run's id changes when a later file joins it, but its episodes stay.
            when labels.run_id <> names.run_id and not list_has_any(labels.episode_ids, coalesce(matches.episode_ids, []))
                then format('this row was about `{}`, but `{}` now stands for `{}`; write the id of the one that you mean', labels.run_id, run, names.run_id)
            when matches.episode_ids is null
                then format('run `{}` has no {} of `{}`', names.run_id, coalesce('trial ' || trial, 'episode'), task_id)
            when num_task_sets > 1
                then format('several task sets of `{}` have a task `{}`; write `RUN/TASK_SET`', names.run_id, task_id)
        end as problem
    from internal.labels
    inner join names using (run)
    left join matches using (source, row_number)
)

update internal.labels
set
    problem = outcomes.problem,
    run_id = if(outcomes.problem is null, outcomes.run_id, labels.run_id),
    episode_ids = if(outcomes.problem is null, outcomes.episode_ids, labels.episode_ids)
from outcomes
where outcomes.source = labels.source and outcomes.row_number = labels.row_number

-- name: unmatched
-- The first $2 rows of the source $1 that match no episode.
select row_number, line, problem, count(*) over () as num_unmatched
from internal.current_labels
where source = $1 and problem is not null
order by row_number
limit $2
