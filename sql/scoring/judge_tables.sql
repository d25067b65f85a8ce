-- The `scoring` views of a Judge, which holds only the episodes at hand. Episode N's replay has the id 2N, and that
-- of its answer key 2N + 1.

-- Its plans are made once, while the tables are empty, so they must not rest on what the tables hold.
set disabled_optimizers = 'common_subplan,compressed_materialization,statistics_propagation';
set threads = 1;
set enable_external_access = false;

create table internal.judged_episodes (
    episode_id bigint,
    suite varchar,
    domain varchar,
    task_id varchar,
    error varchar,
    predicted_actions varchar[],
    ground_truth_actions varchar[],
    clock timestamp,
    mail_domain varchar,
    final_answer varchar,
    unmet varchar
);

create macro internal.of_both_sides(name) as table
select replay_id // 2 as episode_id, if(replay_id % 2 = 0, 'agent', 'key') as side, * exclude (replay_id) from query_table(name);

create view scoring.episodes as
select * exclude (unmet) replace (coalesce(nullif(error, ''), unmet, '') as error)
from internal.judged_episodes;
create view scoring.replays as from internal.of_both_sides('internal.replays');
create view scoring.row_changes as from internal.of_both_sides('internal.row_changes');
create view scoring.sent_mail as from internal.of_both_sides('internal.sent_mail');
create view scoring.rows as from internal.rows;

-- For `state_diffs`.
create view internal.office_episodes as select *, null as run_id, null as model, 1 as trial from scoring.episodes;
