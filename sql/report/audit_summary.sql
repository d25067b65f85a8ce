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
)

select
    suites.suite,
    suites.num_tasks,
    coalesce(sum(findings.num_tasks) filter (severity = 'fault'), 0)::bigint as num_faults,
    coalesce(list(findings order by severity, finding) filter (finding is not null), []) as findings
from suites
left join findings using (suite)
where suite = coalesce($1, suite)
group by all
order by suite
