-- What each replay did whose id is in the table `chosen`, a row at a time. A new row is known without its id, which only
-- tells the order in which it was made.
create or replace macro internal.effects_of(chosen) as table
with changes as (
    select replay_id, table_name, origin_row, sign, cells
    from (from internal.row_changes semi join query_table(chosen) using (replay_id))
    inner join internal.rows on edited_row_id = rows.row_id
    where is_in_2026
)

select replay_id, table_name, origin_row, max(sign) < 0 as is_deleted, arg_max(cells, sign) as cells, fold_case(arg_max(cells, sign)) as content
from changes
where origin_row is not null
group by replay_id, table_name, origin_row
union all
select replay_id, table_name, null, false, cells, fold_case(cells)[least(cardinality(cells), 2)::integer:] from changes where origin_row is null;

-- Compares the two replays of each row of `pairs`, which has `episode_id`, `replay_id` and `wanted_id`.
create or replace macro internal.overlap(pairs) as table
with compared as (
    select episode_id, unnest([replay_id, wanted_id]) as replay_id, unnest([false, true]) as is_wanted from query_table(pairs)
),

tallies as (
    select episode_id, count_if(is_wanted) as num_wanted, count_if(not is_wanted) as num_made
    from compared
    inner join internal.effects_of('compared') using (replay_id)
    group by episode_id, table_name, origin_row, is_deleted, content
)

select
    episode_id,
    coalesce(sum(least(num_wanted, num_made)) / nullif(sum(num_wanted), 0), 1) as progress,
    coalesce(sum(greatest(num_made - num_wanted, 0)), 0)::bigint as collateral,
    coalesce(sum(num_wanted), 0)::bigint as num_wanted
from query_table(pairs)
left join tallies using (episode_id)
group by episode_id;
