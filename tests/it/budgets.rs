//! `costs` is what was billed, and a budget is a ceiling, through faults, kills and resumes.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use crate::mock::{Mock, Reply, failing, saying};
use crate::run::{built_in_without_runs, spawn, wait_until};
use crate::support::{Scratch, assert_has};

/// So that a token in costs a hundredth of a cent.
fn priced(price: u32) -> String {
    format!("model,input_usd_per_mtok,output_usd_per_mtok\nm,{price},0\nother,{},0\n", 3 * price)
}

/// An endpoint that keeps a bill. Its episodes differ in length, and some of its replies are paid for and of no use.
struct Provider {
    mock: Mock,
    books: Arc<Mutex<Books>>,
}

#[derive(Default)]
struct Books {
    billed_usd: f64,
    num_requests: usize,
    /// The tasks that `m` was given, and those that `other` was.
    tasks: [HashSet<String>; 2],
    /// From this request on, none is answered or billed.
    hangs_from: Option<usize>,
}

impl Provider {
    fn start(seed: u64) -> Self {
        let books = Arc::new(Mutex::new(Books::default()));
        let (kept, dice) = (books.clone(), Mutex::new(fastrand::Rng::with_seed(seed)));
        let mock = Mock::start(move |seen, body| {
            let mut books = kept.lock().unwrap();
            books.num_requests += 1;
            books.tasks[usize::from(body["model"] != "m")].insert(seen.task.clone());
            if books.hangs_from.is_some_and(|first| books.num_requests >= first) {
                drop(books);
                std::thread::sleep(Duration::from_secs(60));
                return Reply::Disconnect;
            }
            let (roll, tokens) = (dice.lock().unwrap().u8(..100), 5000 + 400 * seen.turn);
            let search = json!([{"id": "c", "type": "function", "function": {"name": "email_search_emails", "arguments": "{}"}}]);
            let (reason, message) = match roll {
                ..5 => return Reply::Http(503, "retry-after: 0\r\n".to_owned(), "{}".to_owned()),
                5..15 => ("tool_calls", json!({"content": null})),
                15..20 => ("error", json!({"content": "Half a"})),
                20..70 => ("tool_calls", json!({"content": null, "tool_calls": search})),
                _ => ("stop", json!({"content": "Done."})),
            };
            books.billed_usd += tokens as f64 * if body["model"] == "m" { 1e-4 } else { 3e-4 };
            let usage = json!({"prompt_tokens": tokens, "completion_tokens": 10});
            failing(
                200,
                json!({"choices": [{"finish_reason": reason, "message": message}], "usage": usage}),
            )
        });
        Provider { mock, books }
    }

    fn billed_usd(&self) -> f64 {
        self.books.lock().unwrap().billed_usd
    }
}

fn shown_usd(scratch: &Scratch) -> f64 {
    scratch.rows("select coalesce(sum(cost_usd), 0) from costs").parse().unwrap()
}

#[test]
fn costs_are_what_was_billed_and_a_budget_holds_through_faults_kills_and_resumes() {
    for seed in if crate::support::is_thorough() { 0..30 } else { 0..3 } {
        let (scratch, provider) = (built_in_without_runs(), Provider::start(seed));
        let mut dice = fastrand::Rng::with_seed(seed);
        scratch.write("data/models.csv", priced(100));
        let budget = f64::from(dice.u32(150..400));
        let limit = format!("--total-budget={budget}");
        let models = [&["m"][..], &["m", "other"]][dice.usize(..2)];
        let usual =
            ["run", "--resume", "--max-attempts=2", &limit, "--base-url", &provider.mock.url];
        let run = [&usual[..], &["--model"], models].concat();
        for _ in 0..2 {
            let first = provider.books.lock().unwrap().num_requests + dice.usize(2..40);
            provider.books.lock().unwrap().hangs_from = Some(first);
            let mut child = spawn(&scratch, &run);
            // Once all that was billed is on record, no reply is in flight.
            wait_until(|| {
                provider.books.lock().unwrap().num_requests >= first
                    && (shown_usd(&scratch) - provider.billed_usd()).abs() < 1e-6
            });
            child.kill().and_then(|()| child.wait()).unwrap();
            provider.books.lock().unwrap().hangs_from = None;
        }
        assert_has(&scratch.says(&run), &["the budget is spent"]);
        let billed = provider.billed_usd();
        assert!((shown_usd(&scratch) - billed).abs() < 1e-6, "seed {seed}: {billed}");
        assert!((0.9..1.05).contains(&(billed / budget)), "seed {seed}: {billed} of {budget}");
        assert_eq!(scratch.rows("select sum(open_cost_usd) > 0 from costs"), "true", "seed {seed}");
        let [first, second] = &provider.books.lock().unwrap().tasks;
        assert!(
            models.len() == 1 || first.symmetric_difference(second).count() <= 1,
            "seed {seed}"
        );
    }
}

#[test]
fn a_small_budget_holds_with_sixteen_workers_and_most_of_it_is_spent() {
    let (scratch, provider) = (built_in_without_runs(), Provider::start(7));
    scratch.write("data/models.csv", priced(100));
    scratch.ok(&["run", "--model=m", "--budget=20", "--base-url", &provider.mock.url]);
    assert!((19.0..21.0).contains(&provider.billed_usd()), "{}", provider.billed_usd());
}

/// From a task's place and a turn, the tokens of the reply and whether the episode goes on.
type Shape = fn(usize, usize) -> (u32, bool);

/// Runs the built-in suite at $10 for a million tokens out, and returns the share of the budget that was billed. Long replies
/// are slow, as real ones are.
fn share_spent(scratch: &Scratch, budget: f64, reply: Shape) -> f64 {
    scratch.write("data/models.csv", "model,input_usd_per_mtok,output_usd_per_mtok\nm,0,10\n");
    let places = Mutex::new(indexmap::IndexSet::new());
    let mock = Mock::start(move |seen, _| {
        let place = places.lock().unwrap().insert_full(seen.task.clone()).0;
        let (tokens, goes_on) = reply(place, seen.turn);
        std::thread::sleep(Duration::from_micros(10 * u64::from(tokens)));
        let search = json!([{"id": "c", "type": "function", "function": {"name": "email_search_emails", "arguments": "{}"}}]);
        let message =
            if goes_on { json!({"tool_calls": search}) } else { json!({"content": "Done."}) };
        let usage = json!({"prompt_tokens": 5000 + 400 * seen.turn, "completion_tokens": tokens});
        failing(
            200,
            json!({"choices": [{"finish_reason": "stop", "message": message}], "usage": usage}),
        )
    });
    let limit = format!("--total-budget={budget}");
    scratch.ok(&["run", "--model=m", "--resume", &limit, "--base-url", &mock.url]);
    shown_usd(scratch) / budget
}

#[test]
fn a_budget_holds_when_dear_replies_are_slow_or_come_late_and_one_freak_does_not_end_it() {
    let shapes: [Shape; 3] = [
        |place, _| (if place % 5 == 4 { 30_000 } else { 300 }, false),
        |place, _| (if place < 40 { 500 } else { 20_000 }, false),
        |place, _| (if place == 3 { 110_000 } else { 700 }, false),
    ];
    for shape in shapes {
        let share = share_spent(&built_in_without_runs(), 2.0, shape);
        assert!((0.74..1.05).contains(&share), "{share}");
    }
}

#[test]
fn long_episodes_are_finished_and_not_cut_off_for_short_ones() {
    let scratch = built_in_without_runs();
    share_spent(&scratch, 3.0, |place, turn| (800, turn < if place % 3 == 2 { 15 } else { 1 }));
    let sql = "select coalesce(open_cost_usd, 0) < 0.3, sample_rate is not null from costs inner join leaderboard using (run_id) where rules = '2026'";
    assert_eq!(scratch.rows(sql), "true,true");
}

#[test]
fn repeating_a_command_does_not_pass_its_total_budget() {
    let scratch = built_in_without_runs();
    let shares = [(); 2].map(|()| share_spent(&scratch, 1.85, |_, _| (30_000, false)));
    assert_eq!(shares, [1.8 / 1.85; 2]);
}

#[test]
fn a_run_keeps_the_prices_of_its_day_and_an_unreadable_registry_prices_nothing() {
    let (scratch, mock) = (Scratch::bakery_without_runs(), Mock::start(|_, _| saying("Done.")));
    let run = |more: &[&str]| {
        scratch.ok(&[&["run", "--model=m", "--base-url", &mock.url], more].concat())
    };
    scratch.write("data/models.csv", priced(100));
    run(&["--limit=2"]);
    scratch.write("data/models.csv", priced(200));
    assert_eq!(scratch.rows("select cost_usd, input_usd_per_mtok from costs"), "1.0,100.0");
    run(&["--resume"]);
    assert_eq!(shown_usd(&scratch), 5.0);

    let line = json!({"task_id": "calendar-000", "function_calls": Value::Array(vec![]), "input_tokens": 1000, "output_tokens": 0});
    scratch.write("theirs.jsonl", line.to_string());
    scratch.ok(&["import", "theirs.jsonl", "--model=gpt-5.5"]);
    scratch.write("data/models.csv", "model,input_usd_per_mtok\ngpt-5.5,dear\n");
    assert_eq!(
        scratch.rows("select model, cost_usd from costs order by model"),
        "gpt-5.5, | m,5.0"
    );
}

#[test]
fn a_run_that_finished_nothing_shows_what_it_paid_and_so_does_its_host() {
    let scratch = Scratch::bakery_without_runs();
    scratch.write("data/models.csv", priced(100));
    let mock = Mock::start(|_, body| match body["model"].as_str() {
        Some("m") if body["tools"].is_null() => saying("Was it night?"),
        _ => crate::mock::choosing(json!({"finish_reason": "error", "message": {"content": ""}})),
    });
    let run = ["run", "--model=m", "--max-attempts=1", "--limit=1", "--base-url", &mock.url];
    scratch.fails(&run);
    scratch.fails(&[&run[..], &["--suite=starter-ltp", "--role=host=other"]].concat());
    let sql = "select suite, num_episodes, cost_usd, open_cost_usd from costs order by suite";
    assert_eq!(scratch.rows(sql), "bakery,0,0.5,0.5 | starter-ltp,0,2.0,2.0");
}
