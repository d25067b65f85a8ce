-- Reads and adds the companies of training sets.

-- name: all
select suite_id, domain, company_hash from internal.companies

-- name: add
-- A lot has 32 companies.
insert into internal.companies
select $1::bigint, $2::varchar, $3::varchar, $4::varchar, count(*) // 32, $5::varchar::timestamp, $6::varchar, $7::blob, $8::blob
from internal.companies
where suite_id = $1::bigint

-- name: packed_sandbox
select packed_sandbox from internal.companies where suite_id = $1 and domain = $2

-- name: packed_tasks
select packed_tasks from internal.companies where suite_id = $1 and domain = $2

-- name: tasks
select *, request as task from internal.tasks where suite_id = $1 and domain = $2 order by task_key

-- name: task_ids
select task_id from internal.tasks where suite_id = $1 and domain = $2

-- name: domains
-- Those of the suite $1, or only of its lot $2.
select domain from internal.companies where suite_id = $1 and lot = coalesce($2::bigint, lot) order by domain

-- name: of_part
select suite_id, domain, company, company_hash
from internal.companies
semi join (select suite_id, domain from internal.parts where part_id = $1) using (suite_id, domain)

-- name: sets_of_run
select distinct suite_id from internal.parts where instance = $1 and suite_id is not null
