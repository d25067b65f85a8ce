-- The database of a Judge, which holds one batch of episodes at a time.

-- Its plans are made once, while the tables are empty, so they must not rest on what the tables hold.
set disabled_optimizers = 'common_subplan,compressed_materialization,statistics_propagation,join_order,build_side_probe_side';
set threads = 1;
set enable_external_access = false;

create schema internal;
create schema scoring;

-- These three are as in the store, which is given the same batches.
create table internal.replays (
    replay_id bigint,
    num_failed_actions integer,
    marks varchar[],
    added_columns varchar[],
    sent_row_ids bigint[],
    unmet varchar,
    num_failed_actions_2024 integer,
    added_columns_2024 varchar[],
    row_order_2024 varchar[]
);

create table internal.row_changes (
    replay_id bigint,
    is_in_2026 boolean,
    is_in_2024 boolean,
    sign tinyint,
    origin_row integer,
    row_id bigint,
    edited_row_id bigint
);

create table internal.rows (
    row_id bigint,
    table_name varchar,
    cells map(varchar, varchar)
);

-- In the store, the rest are the views of `views/judged.sql`.
create table internal.judged_episodes (
    episode_id bigint,
    replay_id bigint,
    key_replay_id bigint,
    suite varchar,
    domain varchar,
    task_id varchar,
    error varchar,
    unmet varchar,
    predicted_actions varchar[],
    ground_truth_actions varchar[],
    clock timestamp,
    mail_domain varchar,
    final_answer varchar
);

create view internal.judged_rows as from internal.rows;

create view internal.judged_pairs as select episode_id, replay_id, key_replay_id from internal.judged_episodes;
