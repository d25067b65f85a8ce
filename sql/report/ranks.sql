-- Ranks runs among those that are shown with them.

-- name: shown
-- The task sets in the JSON list $1, each as `RUN_ID/TASK_SET`, under the rule set $2.
with entrants as (
    from internal.leaderboard_entrants
    -- A run on only some domains would be ranked apart, which a shared table could not show.
    where list_contains(from_json($1, '["varchar"]'), run_id || '/' || task_set) and scope = 'all' and failures_of is null
)

select * from internal.ranks('entrants', $2::varchar, []::varchar[])

-- name: shown_in_domains
-- The same on the domains in the JSON list $3. A run is ranked if it has all of those, whatever else it lacks.
with entrants as (
    select run_id, task_set, hash(suite, conditions, failures_of) as field
    from internal.scored_runs($2::varchar, from_json($3, '["varchar"]'))
    where list_contains(from_json($1, '["varchar"]'), run_id || '/' || task_set) and num_scored = num_planned and not is_scripted
)

select * from internal.ranks('entrants', $2::varchar, from_json($3, '["varchar"]'))

-- name: named
-- The runs in the JSON list $1, under the rule set $2.
select $2 as rules, * from internal.ranked_runs(from_json($1, '["varchar"]'), $2::varchar)

-- name: changed_tasks
-- How many tasks are not the same in all of the runs in the JSON list $1.
select count(*)
from (
    select task_id
    from internal.measured_tasks(null) as answered
    inner join (select task_key, request, checksum from internal.tasks) using (task_key)
    where is_foreign and list_has_any(from_json($1, '["varchar"]'), [run_id, run_id || '/' || task_set])
    group by task_set, task_id
    having internal.has_other_tasks(request, checksum)
)
