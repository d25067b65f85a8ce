//! A benchmark of one's own, guessing a number, and an agent that plays it by halving.
//!
//! `cargo run --example benchmark -- WORKSPACE`

use serde_json::json;
use workbench::agent::{Agent, Episode};
use workbench::benchmark::{
    Benchmark, Ending, Environment, Grade, Outage, Record, Reply, Services, Setup, TaskSet, Tasks,
    Turn,
};
use workbench::{Options, RunOptions, Workspace};

const RULES: &str = "I have a number from 1 to 100. Reply with one guess at a time.";

struct Guessing;

struct Game {
    secret: u32,
    turn: Turn,
}

impl Benchmark for Guessing {
    type Task = u32;
    type Environment = Game;

    fn name(&self) -> &'static str {
        "guessing"
    }

    fn task_sets(&self) -> Vec<TaskSet> {
        vec![TaskSet::new("guessing")]
    }

    fn load(&self, set: &TaskSet, _: &Setup<'_>) -> workbench::Result<Tasks<u32>> {
        let secrets = [50, 25, 81, 100].into_iter().enumerate();
        Ok(Tasks::new(secrets.map(|(index, secret)| set.task(index, RULES, secret)).collect(), 5))
    }

    async fn start(&self, secret: &u32, _: Services) -> Result<Game, Outage> {
        Ok(Game { secret: *secret, turn: Turn::of_texts([RULES]) })
    }
}

impl Environment for Game {
    fn turn(&self) -> &Turn {
        &self.turn
    }

    async fn step(&mut self, reply: Reply) -> Result<Option<Record>, Outage> {
        self.turn.hear(&reply);
        match reply.text.trim().parse::<u32>() {
            Ok(guess) if guess == self.secret => {
                return Ok(Some(Grade::new("completed", 1.0).into()));
            }
            Ok(guess) => self.turn.say(if guess < self.secret { "Higher" } else { "Lower" }),
            Err(_) => self.turn.say("That is no number"),
        }
        Ok(None)
    }
}

struct Halver;

impl Agent for Halver {
    async fn solve(&self, episode: &Episode) -> Result<Ending, Outage> {
        let (mut low, mut high) = (1, 100);
        loop {
            let guess = (low + high) / 2;
            match episode.call("reply", &json!({"text": guess.to_string()})).text.as_str() {
                "Higher" => low = guess + 1,
                "Lower" => high = guess - 1,
                _ => return Ok(Ending::Answered(guess.to_string())),
            }
        }
    }
}

fn main() -> anyhow::Result<()> {
    let root = std::env::args().nth(1).unwrap_or_else(|| ".".to_owned());
    let mut workspace = Workspace::open(root, Options::default().benchmark(Guessing))?;
    let mut options = RunOptions::new("scripted-halver");
    options.suite = Some("guessing".to_owned());
    workspace.run(Halver, &options)?;
    let sql = "select task_id, status, score from items order by all";
    for item in workspace.query(sql)?.records::<serde_json::Value>()? {
        println!("{item}");
    }
    Ok(())
}
