-- A row for the suite $1, or for each, with its findings.
with findings as (
    select
        suite,
        severity,
        finding,
        meaning,
        count(*) as num_tasks,
        list(concat_ws(': ', task_id, detail) order by task_id) as tasks
    from internal.audit_with($2::varchar)
    inner join internal.audit_checks using (finding, severity)
    group by all
),

-- Of a suite that is not stored, only the tasks that were played are known, and no key.
audited as (
    select suite, num_tasks, true as has_keys from suites
    union all
    select suite, count(distinct task_id), false from internal.counted_episodes where suite_id is null group by suite
)

select
    audited.suite,
    audited.num_tasks,
    has_keys,
    coalesce(sum(findings.num_tasks) filter (severity = 'fault'), 0)::bigint as num_faults,
    coalesce(list(findings order by severity, finding) filter (finding is not null), []) as findings
from audited
left join findings using (suite)
where suite = coalesce($1, suite)
group by all
order by has_keys desc, suite
