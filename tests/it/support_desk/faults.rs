//! Calls that fail, and two ways of trying again.

use serde_json::json;

use super::agents::{self, Move};
use super::{TASKS, check_run};
use crate::mock::{Mock, choosing};
use crate::scripted::json_lines;
use crate::support::{Scratch, assert_has};

/// The results that an agent has had so far. Asking for one more gives the move that it must make next.
struct Results<'a>(Box<dyn Iterator<Item = &'a str> + 'a>);

impl<'a> Results<'a> {
    fn of(&mut self, step: &Move) -> Result<&'a str, Move> {
        self.0.next().ok_or_else(|| step.clone())
    }

    fn until_it_works(&mut self, step: &Move) -> Result<&'a str, Move> {
        loop {
            let result = self.of(step)?;
            if !result.contains("unavailable") && !result.contains("timed out") {
                return Ok(result);
            }
        }
    }
}

/// The read that shows whether a write has been made, if making it twice would do harm.
fn read_back(step: &Move) -> Option<Move> {
    match step {
        Move::Call(_, "refunds_create", given) => {
            Some(Move::Call("", "refunds_list", json!({"order_id": given["order_id"]})))
        }
        Move::Call(_, "tickets_open", _) => Some(Move::Call("", "tickets_list", json!({}))),
        _ => None,
    }
}

fn play(script: &[Move], is_careful: bool, results: &mut Results<'_>) -> Result<(), Move> {
    for step in script {
        let Some(read) = read_back(step).filter(|_| is_careful) else {
            results.until_it_works(step)?;
            continue;
        };
        loop {
            let result = results.of(step)?;
            let has_failed = result.contains("unavailable")
                || (result.contains("timed out")
                    && !results.until_it_works(&read)?.contains("_id"));
            if !has_failed {
                break;
            }
        }
    }
    Ok(())
}

fn mock_of_both(scratch: &Scratch) -> Mock {
    let tasks = json_lines(&scratch.read(TASKS));
    Mock::start(move |seen, body| {
        let number = tasks.iter().position(|it| it["task"] == seen.task).unwrap();
        let later = body["messages"].as_array().unwrap().iter().skip(2);
        let answers = later.filter(|it| it["role"] != "assistant");
        let mut results = Results(Box::new(answers.map(|it| it["content"].as_str().unwrap())));
        let next = play(&agents::good().scripts[number], body["model"] == "careful", &mut results);
        choosing(json!({"finish_reason": "stop", "message": next.unwrap_err().message()}))
    })
}

#[test]
fn reading_back_passes_everything_and_a_blind_retry_does_harm() {
    let scratch = Scratch::support_desk();
    scratch.write(
        "data/tools/tickets.list.sql",
        "-- Lists the tickets about a kettle.\nfrom tickets where summary like '%kettle%'",
    );
    let mock = mock_of_both(&scratch);
    let run = |flags: &[&str]| scratch.ok(&[&["run", "--base-url", &mock.url], flags].concat());
    run(&["--model=blind"]);
    run(&["--model=careful", "--faults=0.5", "--max-turns=60"]);
    run(&["--like=blind", "--faults=0.5", "--max-turns=60"]);
    check_run(&scratch, "blind", &agents::good());
    check_run(&scratch, "careful+faults-0.5", &agents::good());
    assert_has(&scratch.ok(&["verify", "blind+faults-0.5"]), &["10 episodes"]);

    // Just the episodes in which a refund or a ticket timed out do harm, and each has that write twice.
    let timed_out = "select distinct call.task_id from messages as call inner join messages as result \
        on call.episode_id = result.episode_id and call.position + 1 = result.position \
        where call.model = 'blind+faults-0.5' and call.tool in ('refunds_create', 'tickets_open') \
        and result.content like '%timed out%' order by all";
    let harmful = scratch.rows("select task_id from items where is_harmful order by all");
    assert_eq!(harmful, scratch.rows(timed_out));
    let first = harmful.split(" | ").next().unwrap();
    assert_has(
        &scratch.ok(&["explain", "blind+faults-0.5", first]),
        &["took effect, but the agent saw only a time-out"],
    );
    let unrecorded = "select (select count(*) from messages where tool is not null) - (select count(*) from actions where tool <> 'user.say') \
        = (select count(*) from messages where content like '%unavailable%')";
    assert_eq!(scratch.rows(unrecorded), "true");

    let ranked = "select runs.model, conditions, rank_best from run_scores inner join runs using (run_id) order by all";
    assert_eq!(
        scratch.rows(ranked),
        "blind,,1 | blind+faults-0.5,faults 0.5,1 | careful+faults-0.5,faults 0.5,1"
    );
    assert_eq!(scratch.rows("select distinct model from model_results"), "blind");
    assert_eq!(scratch.rows("select distinct num_runs from task_stats"), "1");
    scratch.ok(&["figures"]);
    let drawn = scratch.read("retro/figs/completion_intervals.csv");
    assert!(drawn.contains("blind") && !drawn.contains("faults"), "{drawn}");
    let points = 10 * harmful.split(" | ").count();
    let cost = format!("changed completion by -{points}.0 and side effects by +{points}.0 points");
    assert_has(&scratch.ok(&["compare", "blind", "blind+faults-0.5"]), &[&cost]);

    let resume = ["run", "--like=careful+faults-0.5", "--seed=1", "--resume"];
    assert_has(&scratch.fails(&resume), &["faults"]);
    let others =
        ["run", "--model=blind", "--base-url", &mock.url, "--suite=starter-db", "--faults=0.1"];
    assert_has(&scratch.fails(&others), &["cannot be made to fail"]);
}
