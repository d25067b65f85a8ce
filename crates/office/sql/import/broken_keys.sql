-- The suites of the source $1 that have answer keys which cannot be scored against.
select suites.suite, count(*) as num_broken_keys, arg_min(key_error, task_key) as first_error
from internal.tasks
inner join internal.suites using (suite_id)
where key_error is not null and suite_id in (select content_id from internal.source_files where source = $1)
group by suites.suite
order by suites.suite
