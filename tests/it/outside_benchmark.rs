//! A benchmark that is defined here, with only what the library offers to anyone.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use workbench::agent::{Agent, Episode};
use workbench::benchmark::{
    Benchmark, Data, Ending, Environment, Grade, Importing, Outage, Record, Reply, Services, Setup,
    TaskSet, Tasks, Turn,
};
use workbench::{InputError, Options, Resume, RunOptions, Stop, Transport, Workspace};

use crate::support::{Scratch, assert_has};

const REQUEST: &str = "Guess my number.";
/// The guess on which the game, by mistake, ends without a grade.
const UNGRADED: &str = "I leave it to you.";

/// A game of guessing a number in two tries. A `.secret` file adds a task to its three.
pub struct Guessing;

pub struct Game {
    secret: String,
    turn: Turn,
}

impl Benchmark for Guessing {
    type Task = String;
    type Environment = Game;

    fn name(&self) -> &'static str {
        "guessing"
    }

    fn task_sets(&self) -> Vec<TaskSet> {
        vec![TaskSet::new("numbers")]
    }

    fn load(&self, set: &TaskSet, setup: &Setup<'_>) -> workbench::Result<Tasks<String>> {
        let mut secrets = Vec::from(["7", "8", "9"].map(str::to_owned));
        secrets.extend(setup.assets("secret")?.into_values());
        let numbered = secrets.into_iter().enumerate();
        Ok(Tasks::new(numbered.map(|(at, secret)| set.task(at, REQUEST, secret)).collect(), 2))
    }

    async fn start(&self, secret: &String, _: Services) -> Result<Game, Outage> {
        Ok(Game { secret: secret.clone(), turn: Turn::of_texts([REQUEST]) })
    }

    fn data_files(&self, path: &Path, _: bool) -> Option<Vec<PathBuf>> {
        (path.extension()? == "secret").then(|| vec![path.to_owned()])
    }

    fn read_data(&self, path: &Path, _: &Importing<'_>) -> Result<Data, InputError> {
        let text = std::fs::read_to_string(path).map_err(|cause| InputError::new(path, cause))?;
        if text.parse::<u32>().is_err() {
            return Err(InputError::new(path, "a secret must be a number"));
        }
        let mut data = Data::default();
        data.assets.push(("secret".to_owned(), text));
        Ok(data)
    }
}

impl Environment for Game {
    fn turn(&self) -> &Turn {
        &self.turn
    }

    async fn step(&mut self, reply: Reply) -> Result<Option<Record>, Outage> {
        self.turn.hear(&reply);
        if reply.text == self.secret {
            return Ok(Some(Grade::new("completed", 1.0).into()));
        }
        if reply.text == UNGRADED {
            let ending = Ending::Answered(reply.text);
            return Ok(Some(Record::Actions { actions: Vec::new(), ending }));
        }
        self.turn.say("No.");
        Ok(None)
    }
}

/// An agent that always makes this one guess.
struct Guesser(&'static str);

impl Agent for Guesser {
    async fn solve(&self, episode: &Episode) -> Result<Ending, Outage> {
        episode.call_async("reply", &json!({"text": self.0})).await;
        Ok(Ending::Answered(String::new()))
    }
}

fn guessers_options() -> RunOptions {
    let mut options = RunOptions::new("scripted-guesser");
    options.suite = Some("numbers".to_owned());
    options
}

fn open(scratch: &Scratch) -> Workspace {
    Workspace::open(scratch.root(), Options::default().benchmark(Guessing)).unwrap()
}

fn rows(workspace: &mut Workspace, sql: &str) -> Vec<Value> {
    workspace.query(sql).unwrap().records().unwrap()
}

/// Serves the task over MCP to a client that makes one guess and leaves.
fn guess_once(workspace: &mut Workspace, task_id: &str, guess: &str) {
    let mut options = RunOptions::new("visitor");
    options.suite = Some("numbers".to_owned());
    options.task_ids = vec![task_id.to_owned()];
    let call = json!({"name": "reply", "arguments": {"text": guess}});
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call});
    let start_client = move |url: &str| {
        let url = url.to_owned();
        std::thread::spawn(move || {
            let http: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
            let request = http.post(&url).header("accept", "application/json, text/event-stream");
            // The server may close as soon as the episode has ended, so only the score tells how these went.
            let _ = request.content_type("application/json").send(body.to_string());
            let _ = http.delete(&url).call();
        });
    };
    let transport = Transport::Http("127.0.0.1:0".parse().unwrap());
    assert!(workspace.serve(&options, transport, start_client).unwrap().is_some());
}

/// What `play` prints when it is given this input.
fn play(scratch: &Scratch, arguments: &[&str], input: &str) -> String {
    let root = scratch.arg("");
    let line = ["-C", root.as_str(), "play"].into_iter().chain(arguments.iter().copied());
    let options = Options::default().benchmark(Guessing);
    let mut output: Vec<u8> = Vec::new();
    assert_eq!(workbench::cli::run_with(options, line, input.as_bytes(), &mut output), 0);
    String::from_utf8(output).unwrap()
}

#[test]
fn a_person_and_a_program_can_play_it() {
    let scratch = Scratch::bakery_without_runs();
    let shown = play(&scratch, &["numbers-1"], "7\n\n8\n\n");
    assert_has(&shown, &[REQUEST, "No.", "status `completed`, reward 1"]);

    let wrong_twice = "{\"content\": \"7\"}\n".repeat(2);
    let printed = play(&scratch, &["numbers-1", "--format=jsonl"], &wrong_twice);
    let last: Value = serde_json::from_str(printed.lines().last().unwrap()).unwrap();
    assert_eq!(last["status"], "task limit reached");
    assert_eq!(last["reward"], 0.0);
}

#[test]
fn it_reports_a_bad_data_file_and_plays_a_good_one() {
    let scratch = Scratch::bakery_without_runs();
    scratch.write("bad.secret", "twelve");
    scratch.write("good.secret", "12");
    let mut workspace = open(&scratch);
    let problem = workspace.import(scratch.path("bad.secret"), None).unwrap_err();
    assert_has(&problem.to_string(), &["bad.secret", "a secret must be a number"]);

    workspace.import(scratch.path("good.secret"), None).unwrap();
    guess_once(&mut workspace, "numbers-3", "12");
    assert_eq!(rows(&mut workspace, "select score from items"), [json!({"score": 1.0})]);
}

#[test]
fn it_is_filed_under_its_own_name_and_in_no_view_of_agentbenchs() {
    let scratch = Scratch::bakery_without_runs();
    let mut workspace = open(&scratch);
    let sql = "select view_name from duckdb_views() where schema_name = 'agentbench' order by all";
    let views = rows(&mut workspace, sql);
    assert!(views.contains(&json!({"view_name": "samples"})));
    // Some of them have published numbers from the start.
    let sizes = |workspace: &mut Workspace| -> Vec<Vec<Value>> {
        let names = views.iter().map(|it| it["view_name"].as_str().unwrap());
        let count = |name| format!("select count(*) as \"{name}\" from agentbench.{name}");
        names.map(|name| rows(workspace, &count(name))).collect()
    };
    let before = sizes(&mut workspace);

    guess_once(&mut workspace, "numbers-0", "7");
    assert_eq!(
        rows(&mut workspace, "select benchmark, suite, task_id from items"),
        [json!({"benchmark": "guessing", "suite": "numbers", "task_id": "numbers-0"})]
    );
    assert_eq!(sizes(&mut workspace), before);
}

#[test]
fn a_run_that_an_earlier_release_filed_under_agentbench_is_resumed_there() {
    let scratch = Scratch::bakery_without_runs();
    let mut workspace = open(&scratch);
    let mut options = guessers_options();
    options.limit = Some(1);
    let begun = workspace.run(Guesser("7"), &options).unwrap();
    std::fs::rename(scratch.path("data/runs"), scratch.path("data/agentbench")).unwrap();

    options.limit = None;
    options.resume = Some(Resume::Latest);
    let resumed = workspace.run(Guesser("7"), &options).unwrap();
    assert_eq!((resumed.run_id, resumed.num_finished), (begun.run_id, 3));
    assert!(!scratch.path("data/runs").exists());
}

#[test]
fn an_episode_without_a_grade_stops_the_run_and_stays_open() {
    let scratch = Scratch::bakery_without_runs();
    let outcome = open(&scratch).run(Guesser(UNGRADED), &guessers_options()).unwrap();
    assert_eq!((outcome.num_finished, outcome.num_open), (0, 3));
    let Some(Stop::Outage(cause)) = outcome.stop else { panic!("the run went on") };
    assert_has(&cause, &["`Record::Actions`", "no scorer"]);
}
