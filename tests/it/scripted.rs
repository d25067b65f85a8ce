//! An agent that follows a script in AgentBench's environments.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use workbench::agent::{Agent, Ending, Episode, Outage};
use workbench::{Options, RunOptions, Workspace};

use crate::support::Scratch;

struct Scripted<F>(F);

impl<F: Fn(&Episode) + Send + Sync + 'static> Agent for Scripted<F> {
    async fn solve(&self, episode: &Episode) -> Result<Ending, Outage> {
        (self.0)(episode);
        Ok(Ending::Answered(String::new()))
    }
}

/// On these tasks, or on all.
pub fn play(
    scratch: &Scratch,
    [suite, name]: [&str; 2],
    task_ids: &[String],
    script: impl Fn(&Episode) + Send + Sync + 'static,
) {
    let mut workspace =
        Workspace::open(scratch.root(), Options::default().without_built_in()).unwrap();
    let mut options = RunOptions::new(name);
    (options.suite, options.task_ids, options.workers) =
        (Some(suite.to_owned()), task_ids.to_vec(), 4);
    let outcome = workspace.run(Scripted(script), &options).unwrap();
    assert_eq!((outcome.num_open, outcome.stop), (0, None));
}

/// What each input gives, in the first task of a starter suite. Each group has an episode of its own.
pub fn observe(environment: &'static str, groups: &[&[&str]]) -> Vec<String> {
    let (scratch, seen) = (Scratch::bakery_without_runs(), Arc::new(Mutex::new(Vec::new())));
    for group in groups {
        let (inputs, seen) = (crate::support::strings(group), seen.clone());
        play(
            &scratch,
            [&format!("starter-{environment}"), "probe"],
            &[format!("{environment}-0")],
            move |episode| {
                seen.lock().unwrap().extend(inputs.iter().map(|input| act(episode, input)));
            },
        );
    }
    std::mem::take(&mut seen.lock().unwrap())
}

pub fn act(episode: &Episode, input: &str) -> String {
    printed(&episode.call(&episode.tools()[0].name, &json!({"input": input})).text)
}

pub fn submit(episode: &Episode, answer: Value) {
    episode.call(&episode.tools()[1].name, &json!({"answer": answer}));
}

/// An observation without the shell's heading.
pub fn printed(text: &str) -> String {
    text.replace("The shell printed:\n\n", "")
        .replace("The shell printed nothing.", "")
        .replace("\r\n", "\n")
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
