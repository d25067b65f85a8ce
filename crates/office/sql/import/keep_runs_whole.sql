-- If one file of a run no longer fits its edited suite, the files that did move go back to it.
with left_behind as (
    select *
    from internal.results_files
    where run_id in (
        select run_id from internal.results_files inner join internal.source_files on part_id = content_id
    ) and part_id not in (select content_id from internal.source_files where content_id is not null)
)

update internal.source_files
set content_id = left_behind.part_id
from left_behind
inner join internal.suites as old_suites using (suite_id)
inner join internal.results_files as moved using (content_hash, domain)
inner join internal.suites as new_suites on moved.suite_id = new_suites.suite_id
where source_files.content_id = moved.part_id
    and moved.run_id is null
    and old_suites.wanted_name = new_suites.wanted_name
    and old_suites.suite_id not in (select content_id from internal.source_files where content_id is not null)
