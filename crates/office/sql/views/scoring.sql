-- What a rule set reads, in the store and in a Judge alike.

-- Each episode has two sides: the agent's replay and its answer key's.
create or replace macro internal.sides_of(pairs) as table
select * exclude (replay_id, key_replay_id), unnest(['agent', 'key']) as side, unnest([replay_id, key_replay_id]) as replay_id
from query_table(pairs);

create or replace view internal.sides as
from internal.sides_of('internal.judged_pairs');

create or replace view scoring.episodes as
select
    episode_id,
    suite,
    domain,
    task_id,
    coalesce(nullif(error, ''), unmet, '') as error,
    predicted_actions,
    ground_truth_actions,
    clock,
    mail_domain,
    final_answer
from internal.judged_episodes;

-- Here and in `row_changes`, a filter on `edition` drops one half of the union from the plan.
create or replace view scoring.replays as
select episode_id, side, editions.* exclude (replay_id)
from internal.sides
inner join (
    select replay_id, '2026' as edition, num_failed_actions, marks, added_columns, null::varchar[] as row_order, unmet
    from internal.replays
    union all
    select replay_id, '2024', num_failed_actions_2024, [], added_columns_2024, row_order_2024, null
    from internal.replays
) as editions using (replay_id);

create or replace view scoring.row_changes as
select episode_id, side, editions.* exclude (replay_id)
from internal.sides
inner join (
    select replay_id, '2026' as edition, sign, origin_row, row_id, edited_row_id from internal.row_changes where is_in_2026
    union all
    select replay_id, '2024', sign, origin_row, row_id, row_id from internal.row_changes where is_in_2024
) as editions using (replay_id);

create or replace view scoring.sent_mail as
select episode_id, side, row_id
from internal.sides
inner join (select replay_id, unnest(sent_row_ids) as row_id from internal.replays) using (replay_id);

create or replace view scoring.rows as
from internal.judged_rows;
