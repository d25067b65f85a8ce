-- Statements on the parts that came from other harnesses' logs and from tables.

-- name: renamings
-- Their suites that need another name, or can have their own back. The JSON list $1 has the built-in suites.
with taken as (
    select unnest([suite, wanted_name]) as name from internal.suites
    union
    select suite from internal.parts where given_suite is null and suite_id is null
    union
    select unnest(from_json($1, '["varchar"]'))
)

select distinct given_suite as given_name, suite as old_name, if(taken.name is null, '', 'imported-') || given_suite as new_name
from internal.parts
left join taken on taken.name = given_suite
where new_name <> old_name
order by all

-- name: rename_tasks
-- The suite that was given as $1 is called $2, and becomes $3.
update internal.tasks
set suite = $3, task_set = if(task_set = $2, $3, task_set)
where task_key in (select task_key from internal.episodes inner join internal.parts using (part_id) where given_suite = $1 and parts.suite = $2)

-- name: rename_parts
update internal.parts
set
    suite = $3,
    task_set = if(task_set = $2, $3, task_set),
    run_id = if(starts_with(run_id, $2 || '/'), $3 || run_id[length($2::varchar) + 1:], run_id)
where given_suite = $1 and suite = $2

-- name: outdate_files
-- The files of the run $1 are read again at their next import.
update internal.source_files set fingerprint = '' where content_id in (select content_id from internal.parts where run_id = $1)

-- name: outdate_content
-- What is left of those files is no longer a copy of them.
update internal.parts set content_hash = '' where content_id in (select content_id from internal.parts where run_id = $1)

-- name: drop_run
delete from internal.parts where run_id = $1

-- name: parts_of_run
select * from internal.parts where run_id = $1 and given_suite is not null and is_passed_over is not true order by part_id

-- name: episodes_of_part
-- In the form in which a reader gives them.
select
    episodes.* replace (coalesce(messages, []) as messages),
    struct_pack(task_id, cluster, sample_index, request, reference, checksum) as task,
    coalesce(given.scores, []) as scores
from internal.episodes
inner join internal.tasks using (task_key)
left join (
    select episode_id, list(struct_pack(scorer, score, is_harmful, cause) order by scorer) as scores
    from internal.scores
    semi join (from internal.episodes where part_id = $1) using (episode_id)
    group by episode_id
) as given using (episode_id)
where part_id = $1
order by episode_id
