-- What each side of a failed episode did that the other did not, a row at a time. A new row has no `key`, since
-- its id only tells the order in which it was made.
create or replace macro internal.unmatched_effects(asked) as table
with changes as (
    select
        episode_id, table_name, side, sign, fold_case(cells) as folded, map_values(cells)[1] as id,
        min(sign) over (partition by episode_id, side, table_name, id) < 0 as was_there
    from scoring.row_changes as changes
    inner join internal.rows on changes.edited_row_id = rows.row_id
    semi join internal.failed_episodes(asked) using (episode_id)
    where edition = '2026'
),

effects as (
    select episode_id, table_name, side, id as key, any_value(folded) filter (sign > 0) as content
    from changes
    where was_there
    group by all
    having content is distinct from any_value(folded) filter (sign < 0)
    union all
    select episode_id, table_name, side, null, if(len(folded) > 1, folded[2:], folded) from changes where not was_there
)

select
    episode_id, table_name, key,
    count(*) filter (side = 'key') as num_wanted,
    count(*) filter (side = 'agent') as num_made
from effects
group by episode_id, table_name, key, content;

-- A failure under the rule set that is asked for is of the first kind that holds.
create or replace macro internal.episode_failures(asked) as table
with by_row as (
    select
        episode_id, table_name, key,
        bool_or(num_wanted > num_made) as is_missing,
        bool_or(num_made > num_wanted) as is_extra,
        sum(num_wanted) as num_wanted,
        sum(num_made) as num_made,
        sum(least(num_wanted, num_made)) as num_right,
        if(key is null, 'a new row of ', key || ' in ') || table_name as place
    from internal.unmatched_effects(asked)
    group by episode_id, table_name, key
),

states as (
    select
        episode_id,
        sum(num_wanted) as num_wanted,
        sum(num_made) as num_made,
        sum(num_right) as num_right,
        min(place) filter (is_missing and not is_extra) as missing,
        min(place) filter (is_extra and not is_missing) as extra,
        min(place) filter (is_missing and is_extra) as differing
    from by_row
    group by episode_id
),

bad_calls as (
    select
        attempt_id as episode_id,
        arg_min(format('call {} failed: {}', position, message), position) filter (outcome = 'raised') as raised,
        arg_max(format('call {} was refused: {}', position, message), position) filter (outcome = 'refused' and is_write) as refused
    from internal.calls
    left join internal.any_tools using (tool)
    where outcome <> 'ok'
    group by attempt_id
),

extra_mail as (
    select episode_id, true as has_sent_more from scoring.sent_mail group by episode_id having sum(if(side = 'agent', 1, -1)) > 0
),

classified as (
    select
        *,
        case
            when internal.is_limit(error) then 'hit a limit'
            when error = '' and shortfall <> '' then if(starts_with(shortfall, 'Its final reply'), 'wrong answer', 'failed check')
            when num_wanted = 0 and num_made > 0 then 'acted needlessly'
            when missing is not null and extra is not null then 'wrong row'
            when differing is not null then 'wrong value'
            when extra is not null or (has_sent_more and missing is null and raised is null and error = '') then 'extra write'
            when raised is not null or regexp_matches(error, '(?i)tool call|\bpars|parser') or (refused is not null and missing is not null) then 'invalid call'
            when num_made > 0 and missing is not null then 'stopped early'
            when missing is not null then 'did nothing'
            else 'other'
        end as kind
    from internal.office_episodes as episodes
    semi join internal.failed_episodes(asked) using (episode_id)
    inner join (select episode_id, error as shortfall from scoring.episodes) using (episode_id)
    left join states using (episode_id)
    left join bad_calls using (episode_id)
    left join extra_mail using (episode_id)
)

select
    episode_id, suite, run_id, model, task_id, trial, coalesce(base_template, task_id) as template, kind,
    case kind
        when 'hit a limit' then 'It hit a limit'
        when 'wrong answer' then rtrim(shortfall, '.')
        when 'failed check' then rtrim(shortfall, '.')
        when 'acted needlessly' then 'Nothing was to be changed, but it wrote ' || extra
        when 'wrong row' then format('It wrote {}, and not {}', extra, missing)
        when 'wrong value' then 'It left a wrong value in ' || differing
        when 'extra write' then 'It made the wanted changes, but also ' || coalesce('wrote ' || extra, 'sent a mail and deleted its copy')
        when 'invalid call' then coalesce('Its ' || rtrim(coalesce(raised, refused), '.'), 'It wrote a call that could not be read')
        when 'stopped early' then format('It made {} of the {} wanted changes, and left out {}', num_right, num_wanted, missing)
        when 'did nothing' then 'It changed nothing, where it should have written ' || missing
        else if(error = '', 'Its rows are right, but it added a column, or changed how one is stored by a write that it then undid', 'Its rows are right')
    end || '.' || coalesce(' That is the tempting mistake: it ' || trap || '.', '') || if(error = '', '', ' It ended with an error: ' || error) as reason
from classified
left join (select episode_id, trap from hard_episodes where is_trapped) using (episode_id);

create or replace macro internal.status_in_words(status) as case status
    when 'agent context limit' then 'Its conversation outgrew the model''s context window.'
    when 'agent validation failed' then 'It gave a reply in no form that the environment reads.'
    when 'agent invalid action' then 'It chose an action that the environment does not allow.'
    when 'task limit reached' then 'It used up its replies before it finished.'
    when 'task error' then 'The environment failed while it ran the task.'
    when 'server error' then 'The server that ran the task failed, through no fault of the agent''s.'
    when 'model error' then 'The model''s endpoint failed before the task was over.'
    when 'cancelled' then 'The run was stopped before the task was over.'
    else format('It ended with the status `{}`.', status)
end;

create or replace view internal.sample_failures as
select
    episode_id, suite, run_id, agent as model, task_id, trial, task as template,
    case
        when outcome_class in ('context limit', 'task limit') and status <> 'task error' then 'hit a limit'
        when outcome_class in ('invalid format', 'invalid action') then 'invalid call'
        when outcome_class <> 'completed' then 'other'
        when reward > 0 then 'partly right'
        else 'wrong value'
    end as kind,
    coalesce(
        if(layout = 'journal', result ->> 'cause', null),
        case
            when outcome_class <> 'completed' then internal.status_in_words(status)
            when graded.kind in ('INSERT', 'UPDATE', 'DELETE') then 'It left the table otherwise than the reference statement does.'
            when reward > 0 then format('It earned {:.2f} of the reward.', reward)
            when environment = 'hh' then 'It finished without meeting the goal.'
            when environment = 'ws' then 'It bought nothing that fits the instruction.'
            when environment = 'os' then 'Its answer, or the state that it left, did not pass the task''s check.'
            else 'It finished, but what it gave was not what was expected.'
        end
    ) as reason
from internal.bench_graded() as graded
where is_latest and reward < 1;

create or replace macro internal.failures_under(asked) as table
select * exclude (episode_id) from internal.episode_failures(asked)
union all
select * exclude (episode_id) from internal.sample_failures;

create or replace view failures as
select * from internal.failures_under(null);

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
