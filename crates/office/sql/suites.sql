-- Reads and renames stored suites.

-- name: suites
select
    suite_id,
    suite,
    wanted_name,
    suite_hash,
    requests_hash,
    internal.upstream_version(suite_hash) as upstream_version,
    clock,
    mail_domain,
    max_turns,
    time_limit_s,
    rules,
    suite_id in (select suite_id from internal.companies) as is_training_set,
    suite_id in (select content_id from internal.source_files where content_id is not null) as has_source
from internal.suites
order by suite_id

-- name: tasks
select *, request as task from internal.tasks where suite_id = $1 order by task_key

-- name: answer_keys
-- Of the suite $1, or only of its domain $2.
select
    task_key, domain, task_id, request as task, key_error, ground_truth_actions, expected_answers, check_sql,
    to_json((simulated_user, must_say, must_not_say, ignore_columns))::varchar as other_demands
from internal.tasks
where suite_id = $1 and domain = coalesce($2::varchar, domain)
order by task_key

-- name: sandbox_rows
select * from internal.sandbox_rows where suite_id = $1 order by position

-- name: own
select own from internal.suites where suite_id = $1 and own is not null

-- name: with_policy_or_user
select suite from internal.suites where (own ->> 'policy') is not null or (own ->> 'has_user') is not null

-- name: set_rules
-- The workspace's manifest ($3) decides. An imported copy of the same suite only fills a gap.
update internal.suites set rules = $2 where suite_id = $1 and ($3 or rules is null)

-- name: default_rules
-- Of the suite $1, or of all.
select distinct default_rules from internal.suite_rules where suite = coalesce($1, suite)

-- name: claim_name
update internal.suites
set suite = wanted_name
where suite_id = $1 and wanted_name not in (select suite from internal.suites)

-- name: give_up_name
-- A suite that was edited stays only for the runs that no longer fit it, under a longer name.
update internal.suites set suite = wanted_name || '-' || left(suite_hash, 8) where suite_id = $1
