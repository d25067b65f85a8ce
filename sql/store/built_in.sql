-- Whether the store needs the built-in source $1, leaving the suites of the workspace $2 aside.
select
    min(fingerprint) filter (source = $1) as stored_version,
    count(*) filter (kind in ('suite', 'samples') and source not in ($1, $2)) > 0 as has_other_suite,
    count(*) filter (
        source <> $1 and files.suite_id in (select content_id from internal.source_files where source = $1)
        and part_id not in (select content_id from internal.source_files where source = $1)
    ) > 0 as has_other_runs
from internal.source_files
left join internal.parts as files on source_files.content_id = part_id
