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
create or replace macro internal.diagnoses(asked) as table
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
        owner_id as episode_id,
        arg_min(format('call {} failed: {}', position, message), position) filter (outcome = 'raised') as raised,
        arg_max(format('call {} was refused: {}', position, message), position) filter (outcome = 'refused' and is_write) as refused
    from internal.unusual_calls
    left join internal.any_tools using (tool)
    where outcome <> 'ok'
    group by owner_id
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
    episode_id,
    kind,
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
