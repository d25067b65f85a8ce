-- What a benchmark can tell of a failure beyond its status and its score's cause. One that can tell more replaces this.
create or replace macro internal.diagnoses(asked, only_runs) as table
select null::bigint as episode_id, null::varchar as kind, null::varchar as reason where false;

-- Diagnoses are costly, and no filter on the result reaches them. `only_runs` spares those of other runs.
create or replace macro internal.failures_under(asked, only_runs := []::varchar[]) as table
select
    episode_id, suite, run_id, model, task_id, trial,
    if(task_set = suite, cluster, task_set) as template,
    coalesce(diagnoses.kind, case
        when status in ('agent context limit', 'task limit reached', 'unknown') then 'hit a limit'
        when status in ('agent validation failed', 'agent invalid action') or is_empty_call then 'invalid call'
        when status <> 'completed' then 'other'
        when reward > 0 then 'partly right'
        else 'wrong value'
    end) as kind,
    coalesce(diagnoses.reason, cause, case
        when status <> 'completed' then internal.status_in_words(status)
        when reward > 0 then format('It earned {:.2f} of the reward.', reward)
        else 'It finished, but what it gave was not what was expected.'
    end) as reason
from internal.episodes_under(asked)
left join internal.diagnoses(asked, only_runs) as diagnoses using (episode_id)
-- An environment that breaks on a call with no arguments records that as its own error.
left join (
    select episode_id, internal.has_no_arguments(messages[-1]) as is_empty_call from internal.episodes where status = 'task error'
) using (episode_id)
where reward < 1 and internal.is_among(only_runs, run_id) and run_id not in (from internal.scaled_runs(asked));

create or replace view failures as
select * exclude (episode_id) from internal.failures_under(null);

create or replace macro internal.failure_kinds_under(asked) as table
select
    suite, run_id, model, kind,
    count(*) as num_failures,
    count(*) / sum(count(*)) over (partition by run_id) as share,
    list_sort(list(distinct task_id))[:3] as example_ids
from internal.failures_under(asked)
group by suite, run_id, model, kind;

create or replace view failure_kinds as
select * from internal.failure_kinds_under(null);
