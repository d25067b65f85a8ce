create or replace macro internal.is_run_name(name, run_id, model, task_set) as
    model = name and task_set is null or contains('/' || run_id || '/', '/' || name || '/');

-- The runs that each of `names` can stand for, on one suite or on any: an id, a model, whole parts of an id, or the start of a log's own id.
-- One task set of a run counts only if no whole run fits. Every command and every macro finds its runs here.
create or replace macro internal.runs_named(names, only_suite) as table
select *
from (
    select
        run_id, suite, model, list(distinct benchmark order by benchmark) as benchmarks,
        suite_id is not null as has_rule_sets, bool_or(task_set <> suite) as has_task_sets, null as task_set
    from internal.runs
    group by all
    union all
    select run_id || '/' || task_set, suite, model, [benchmark], suite_id is not null, true, task_set from internal.runs where task_set <> suite
)
cross join (select distinct unnest(names::varchar[]) as given_name)
where suite = coalesce(only_suite, suite) and (
    internal.is_run_name(given_name, run_id, model, task_set)
    or not has_rule_sets and not has_task_sets and len(given_name) >= 4 and (
        starts_with(split_part(run_id, '/', -1), given_name) or starts_with(split_part(split_part(run_id, '/', -1), '_', -1), given_name)
    )
)
qualify rank() over (
    partition by given_name
    order by internal.is_run_name(given_name, run_id, model, task_set) desc, task_set is not null, run_id = given_name desc, model = given_name desc
) = 1;

-- One row, with the id and the suite of each name's run in the names' order. It is an error unless each fits exactly one run.
create or replace macro internal.find_runs(names) as table
select coalesce(list(found_id order by place), []) as found_ids, coalesce(list(found_suite order by place), []) as found_suites
from (
    select
        place,
        min(suite) as found_suite,
        case count(run_id)
            when 1 then min(run_id)
            when 0 then error(format('there is no run or model `{}`; the view `runs` lists them', coalesce(given_name, 'null')))
            else error(format(
                '`{}` could be any of {} runs, such as `{}` and `{}`; give enough of one to tell', given_name, count(run_id), min(run_id), max(run_id)
            ))
        end as found_id
    from (select unnest(names::varchar[]) as given_name, generate_subscripts(names::varchar[], 1) as place)
    left join internal.runs_named(names, null) using (given_name)
    group by place, given_name
);

-- The same for runs that are to be set side by side under a scorer. They must be of one suite, and the scorer must exist.
create or replace macro internal.find_comparable_runs(names, asked) as table
select case
    when list_unique(found_suites) > 1
        then error(format('the runs are on the suites `{}`, so they share no task', array_to_string(list_sort(list_distinct(found_suites)), '` and `')))
    when asked::varchar <> '' and asked::varchar not in (select rules from internal.rule_sets union all select unnest(scorers) from internal.runs)
        then error(format('there is no rule set `{}`', asked))
    else found_ids
end as found_ids
from internal.find_runs(names);
