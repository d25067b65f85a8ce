-- What each side of an episode did that the other did not, a row at a time. `sides` names a table like `internal.sides`.
-- A new row has no `key`, since its id only tells the order in which it was made.
create or replace macro internal.unmatched_effects(sides) as table
with used as materialized (
    select episode_id, side, sign, edited_row_id from query_table(sides) inner join internal.row_changes using (replay_id) where is_in_2026
),

changes as (
    select
        episode_id, table_name, side, sign, fold_case(cells) as folded, map_values(cells)[1] as id,
        min(sign) over (partition by episode_id, side, table_name, id) < 0 as was_there
    from used
    inner join internal.rows on edited_row_id = rows.row_id
    where table_name <> 'forbidden words'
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
    content is null as is_deletion,
    count(*) filter (side = 'key') as num_wanted,
    count(*) filter (side = 'agent') as num_made
from effects
group by episode_id, table_name, key, content;

-- The first of some rows, and how many others there are.
create or replace macro internal.first_and_more(first, size) as first || if(size > 1, format(' and {} more', size - 1), '');

-- Deletions and other changes as one phrase. `write` is the form of that verb which the sentence needs.
create or replace macro internal.changes_in_words(changes, write) as
    nullif(concat_ws(', and ', 'deleted ' || changes.deleted, write || ' ' || changes.written), '');

-- A failure is of the first kind that holds. To ask for no rule set, or for '', is to ask for each suite's own.
create or replace macro internal.diagnoses(asked, only_runs) as table
with failed as materialized (
    select episode_id, task_key, error, replay_id, key_replay_id, tempting_replay_id
    from internal.verdicts
    inner join internal.episodes using (episode_id)
    inner join (
        select part_id, coalesce(nullif(asked::varchar, ''), scorer) as rules from internal.parts where internal.is_among(only_runs, run_id)
    ) using (part_id, rules)
    inner join internal.episode_replays using (episode_id)
    inner join internal.task_replays using (task_key)
    where not correct
),

failed_sides as (from internal.sides_of('failed')),

by_row as (
    select
        episode_id, table_name, key,
        bool_or(num_wanted > num_made) as is_missing,
        bool_or(num_made > num_wanted) as is_extra,
        sum(num_wanted) as num_wanted,
        sum(num_made) as num_made,
        sum(least(num_wanted, num_made)) as num_right,
        bool_or(is_deletion and num_wanted > num_made) as should_delete,
        bool_or(is_deletion and num_made > num_wanted) as has_deleted,
        if(key is null, 'a new row of ', key || ' in ') || table_name as place
    from internal.unmatched_effects('failed_sides')
    group by episode_id, table_name, key
),

states as (
    select
        episode_id,
        sum(num_wanted) as num_wanted,
        sum(num_made) as num_made,
        sum(num_right) as num_right,
        internal.first_and_more(min(place) filter (is_only_missing), sum(surplus) filter (is_only_missing)) as missing,
        internal.first_and_more(min(place) filter (is_only_extra), sum(surplus) filter (is_only_extra)) as extra,
        internal.first_and_more(min(place) filter (is_missing and is_extra), sum(by_row.num_made - by_row.num_right) filter (is_missing and is_extra)) as differing,
        {
            'deleted': internal.first_and_more(min(place) filter (is_only_missing and should_delete), sum(surplus) filter (is_only_missing and should_delete)),
            'written': internal.first_and_more(min(place) filter (is_only_missing and not should_delete), sum(surplus) filter (is_only_missing and not should_delete))
        } as undone,
        {
            'deleted': internal.first_and_more(min(place) filter (is_only_extra and has_deleted), sum(surplus) filter (is_only_extra and has_deleted)),
            'written': internal.first_and_more(min(place) filter (is_only_extra and not has_deleted), sum(surplus) filter (is_only_extra and not has_deleted))
        } as unwanted,
        internal.first_and_more(min(place) filter (is_missing and has_deleted), count(*) filter (is_missing and has_deleted)) as deleted_instead,
        internal.first_and_more(min(place) filter (is_extra and should_delete), count(*) filter (is_extra and should_delete)) as changed_instead
    from (
        select *, is_missing and not is_extra as is_only_missing, is_extra and not is_missing as is_only_extra, abs(num_made - num_wanted) as surplus
        from by_row
    ) as by_row
    group by episode_id
),

bad_calls as (
    select
        owner_id as episode_id,
        arg_min(format('call {} failed: {}', position, message), position) filter (outcome = 'raised') as raised,
        arg_max(format('call {} was refused: {}', position, message), position) filter (outcome = 'refused' and is_write) as refused
    from internal.unusual_calls
    semi join failed on owner_id = failed.episode_id
    left join internal.any_tools using (tool)
    where outcome <> 'ok'
    group by owner_id
),

extra_mail as (
    select episode_id, true as has_sent_more
    from failed_sides
    inner join internal.replays using (replay_id)
    group by episode_id
    having sum(if(side = 'agent', 1, -1) * len(sent_row_ids)) > 0
),

traps as (
    select episode_id, replay_id, tempting_replay_id as wanted_id, hard_case.trap
    from failed
    inner join internal.tasks using (task_key)
    where internal.has_trap(hard_case)
),

-- What a task asked for besides its rows. `crates/office/src/scoring/log.rs` writes the sentences about a conversation.
shortfalls as (
    select
        replay_id,
        case
            when starts_with(unmet, 'It said ') then 'said too much'
            when starts_with(unmet, 'It did not ask ') then 'did not ask'
            when starts_with(unmet, 'It never said ') then 'said too little'
        end as lapse_kind,
        if(lapse_kind is null, null, unmet) as lapse,
        if(lapse_kind is null, unmet, null) as shortfall
    from internal.replays
    where unmet is not null
),

classified as (
    select
        *,
        case
            when internal.is_limit(error) then 'hit a limit'
            when error = '' and shortfall <> '' then if(starts_with(shortfall, 'Its final reply'), 'wrong answer', 'failed check')
            -- What a check allows is not among the changes, though the task may have asked for it.
            when num_wanted = 0 and num_made > 0 and (has_check is null or shortfall is not null) then 'acted needlessly'
            when missing is not null and extra is not null then 'wrong row'
            when differing is not null then 'wrong value'
            when extra is not null or (has_sent_more and missing is null and raised is null and error = '') then 'extra write'
            when raised is not null or regexp_matches(error, '(?i)tool call|\bpars|parser') or (refused is not null and missing is not null) then 'invalid call'
            when num_made > 0 and missing is not null then 'stopped early'
            when missing is not null then 'did nothing'
            else 'other'
        end as deed_kind
    from failed
    left join shortfalls using (replay_id)
    left join states using (episode_id)
    left join bad_calls using (episode_id)
    left join extra_mail using (episode_id)
    left join (select task_key, true as has_check from internal.tasks where check_sql is not null) using (task_key)
)

select
    episode_id,
    -- Words that are missing matter less than rows that are wrong.
    if(lapse_kind is null or deed_kind = 'hit a limit' or (lapse_kind = 'said too little' and deed_kind <> 'other'), deed_kind, lapse_kind) as kind,
    if(deed_kind = 'other' and lapse is not null, lapse, case deed_kind
        when 'hit a limit' then 'It hit a limit'
        when 'wrong answer' then rtrim(shortfall, '.')
        when 'failed check' then rtrim(shortfall, '.')
        when 'acted needlessly' then 'Nothing was to be changed, but it ' || internal.changes_in_words(unwanted, 'wrote')
        when 'wrong row' then case
            when unwanted.deleted is null and undone.deleted is null then format('It wrote {}, and not {}', extra, missing)
            when unwanted.written is null and undone.written is null then format('It deleted {}, and not {}', extra, missing)
            else format('It {}, where it should have {}', internal.changes_in_words(unwanted, 'wrote'), internal.changes_in_words(undone, 'written'))
        end
        when 'wrong value' then coalesce(
            'It deleted ' || deleted_instead || ', which it should only have changed',
            'It changed ' || changed_instead || ', which it should have deleted',
            'It left a wrong value in ' || differing
        )
        when 'extra write' then 'It made the wanted changes, but also ' || coalesce(internal.changes_in_words(unwanted, 'wrote'), 'sent a mail and deleted its copy')
        when 'invalid call' then coalesce('Its ' || rtrim(coalesce(raised, refused), '.'), 'It wrote a call that could not be read')
        when 'stopped early' then format('It made {} of the {} wanted changes, and left out {}', num_right, num_wanted, missing)
        when 'did nothing' then 'It changed nothing, where it should have ' || internal.changes_in_words(undone, 'written')
        else if(error = '', 'Its rows are right, but it added a column, or changed how one is stored by a write that it then undid', 'Its rows are right')
    end || '.' || coalesce(' ' || lapse, '')) || coalesce(' That is the tempting mistake: it ' || trap || '.', '') || if(error = '', '', ' It ended with an error: ' || error) as reason
from classified
left join (
    select episode_id, trap from traps inner join internal.overlap('traps') using (episode_id) where progress = 1 and collateral = 0
) using (episode_id);
