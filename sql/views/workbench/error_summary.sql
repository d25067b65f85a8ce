-- Each measure counts some of a run's episodes out of others.
create or replace macro error_summary_of(domains) as table
with measures as (
    select
        rules,
        suite,
        run_id,
        unnest([
            {'position': 1, 'measure': 'correct, key has no action', 'hit': if(num_ground_truth_actions = 0, correct, null)},
            (2, 'correct, key has 1 or more', if(num_ground_truth_actions >= 1, correct, null)),
            (3, 'correct, key has 2 or more', if(num_ground_truth_actions >= 2, correct, null)),
            (4, 'exact_match', exact_match),
            (5, 'correct without exact_match', correct and not exact_match),
            (6, 'failed with no_actions', not correct and no_actions),
            (7, 'wrong_email', wrong_email),
            (8, 'end_date_minor_error', end_date_minor_error),
            (9, 'meeting_start_time_error', meeting_start_time_error),
            (10, 'ended in an error', error <> ''),
            (11, 'context window exceeded', error = 'Context window exceeded')
        ], max_depth := 2)
    from internal.item_level
    where len(domains) = 0 or list_contains(domains, domain)
)

select
    rules,
    suite,
    run_id,
    measure,
    count(*) filter (hit) as num_episodes,
    count(hit) as out_of,
    avg(hit::integer) as share
from measures
group by rules, suite, run_id, position, measure
order by rules, suite, run_id, position;

create or replace view error_summary as
select * from error_summary_of([]::varchar[]);
