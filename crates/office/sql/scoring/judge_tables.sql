-- The database of a Judge, which holds one batch of episodes at a time.

-- Its plans are made once, while the tables are empty, so they must not rest on what the tables hold.
set disabled_optimizers = 'common_subplan,compressed_materialization,statistics_propagation,join_order,build_side_probe_side,join_filter_pushdown';
set threads = 1;
set enable_external_access = false;

create schema internal;
create schema scoring;

-- These three are as in the store, which is given the same batches.
create view internal.replays (
    replay_id,
    num_failed_actions,
    marks,
    added_columns,
    sent_row_ids,
    unmet,
    num_failed_actions_2024,
    added_columns_2024,
    row_order_2024
) as from held_rows('replays');

create view internal.row_changes (
    replay_id,
    is_in_2026,
    is_in_2024,
    sign,
    origin_row,
    row_id,
    edited_row_id,
    written_row_id
) as from held_rows('row_changes');

create view internal.rows (
    row_id,
    table_name,
    cells
) as from held_rows('rows');

-- In the store, the rest are the views of `views/judged.sql`.
create view internal.judged_episodes (
    episode_id,
    replay_id,
    key_replay_id,
    suite,
    domain,
    task_id,
    error,
    unmet,
    predicted_actions,
    ground_truth_actions,
    clock,
    mail_domain,
    final_answer
) as from held_rows('judged_episodes');

create view internal.judged_rows as from internal.rows;

create view internal.judged_pairs as select episode_id, replay_id, key_replay_id from internal.judged_episodes;
