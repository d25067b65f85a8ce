//! The views that cover every benchmark agree with each benchmark's own.

use duckdb::Connection;

use crate::agentbench::eight_environments;
use crate::mock::{Mock, saying};
use crate::support::Scratch;

/// Runs on the bakery, on Household and on the puzzles, whose host is another model.
fn three_benchmarks() -> Scratch {
    let (scratch, mock) = (Scratch::bakery(), Mock::start(|_, _| saying("No.")));
    scratch
        .write("data/models.csv", "model,input_usd_per_mtok,output_usd_per_mtok\nm,1,0\nh,2,0\n");
    let run = ["run", "--model=m", "--max-turns=2", "--base-url", &mock.url];
    for more in [
        &[][..],
        &["--suite=starter-hh", "--sample=3"],
        &["--suite=starter-ltp", "--limit=1", "--role=host=h"],
    ] {
        scratch.ok(&[&run[..], more].concat());
    }
    scratch
}

#[test]
fn every_episode_is_an_item_with_its_run_task_messages_score_and_cost() {
    let scratch = three_benchmarks();
    let joined = "select items.benchmark, count(*), count(items.duration_ms), count(is_harmful), count(failure_kind) \
        from items inner join runs using (run_id) inner join episodes using (episode_id) \
        inner join tasks on (tasks.suite, tasks.task_id) = (items.suite, items.task_id) \
        semi join (from messages where role = 'system') using (episode_id) semi join scores using (episode_id) \
        where items.model = 'm' and items.benchmark <> 'ltp' group by all order by all";
    assert_eq!(scratch.rows(joined), "hh,3,3,0,3 | workbench,6,6,6,5");
    assert_eq!(scratch.rows("select count(*), count(distinct episode_id) from items"), "22,22");

    let costs = "select count(*), bool_and(abs(costs.cost_usd - total) < 1e-9 and run_scores.cost_usd = round(total, 12)), count(role_cost_usd) \
        from (select run_id, sum(cost_usd) as total from items where model = 'm' group by all) \
        inner join costs using (run_id) inner join run_scores using (run_id)";
    assert_eq!(scratch.rows(costs), "3,true,1");

    // A fair sample has a score, and the first tasks of a file have none.
    let scores = "select benchmark, round(score, 3), harm_rate, num_episodes from run_scores where model = 'm' order by all";
    assert_eq!(scratch.rows(scores), "hh,0.0,,3 | ltp,,,1 | workbench,0.167,0.0,6");

    scratch.ok(&["export", "parquet"]);
    let exported = "select benchmark, count(score), count(correct) from 'data/parquet/*/*.parquet' group by all order by all";
    assert_eq!(scratch.rows(exported), "hh,3,0 | ltp,1,0 | workbench,18,18");
}

#[test]
fn imported_runs_have_the_scores_of_agentbenchs_own_views() {
    let scratch = eight_environments();
    scratch.ok(&["import", "bench"]);
    let same = "select count(distinct benchmark), bool_and(abs(100 * run_scores.score - scores.score) < 1e-6) \
        from run_scores inner join agentbench.scores on (scores.run_id, task) = (run_scores.run_id, task_set) \
        where is_latest and model = 'baker'";
    assert_eq!(scratch.rows(same), "8,true");
    // The others are only a few samples of their task sets.
    let scored =
        "select benchmark from run_scores where model = 'baker' and score is not null order by all";
    assert_eq!(scratch.rows(scored), "db | wb");
    assert_eq!(scratch.rows("select num_episodes from runs where model = 'baker'"), "31");
}

#[test]
fn a_users_table_or_view_makes_way_for_a_new_view_of_ours() {
    let scratch = crate::store::released("schema-2");
    let theirs = "create table Items as select 1; create view scores as select 2";
    Connection::open(scratch.path("workbench.duckdb")).unwrap().execute_batch(theirs).unwrap();
    let sql = "select (from my_items), (from my_scores), count(distinct episode_id) from items";
    assert_eq!(scratch.rows(sql), "1,2,5");
}

#[test]
fn a_view_in_parquet_goes_by_the_rules_that_were_asked_for() {
    let scratch = Scratch::bakery();
    for (view, failed) in [
        ("items", "count_if(score < 1)"),
        ("failures", "count(*)"),
        ("run_scores", "round(sum(6 - 6 * score))::int"),
    ] {
        for (rules, count) in [("robust", "3"), ("2024", "5")] {
            scratch.ok(&["export", "parquet", "--view", view, "--rules", rules, "-o", view]);
            let sql =
                format!("select {failed} from '{view}/*/*.parquet' where model = 'scripted-hasty'");
            assert_eq!(scratch.rows(&sql), count, "{view} under {rules}");
        }
    }
}
