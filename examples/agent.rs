//! An agent in Rust that knows one trick: deleting a colleague's latest mail.
//!
//! `cargo run --example agent -- WORKSPACE`

use serde_json::{Value, json};
use workbench::agent::{Agent, Ending, Episode, Outage};
use workbench::{Options, RunOptions, Workspace};

struct Tidier;

impl Agent for Tidier {
    async fn solve(&self, episode: &Episode) -> Result<Ending, Outage> {
        let words = episode.task().request.split(|it: char| !it.is_alphabetic());
        for name in words.filter(|word| word.len() > 2 && word.starts_with(char::is_uppercase)) {
            let found =
                episode.call("email.search_emails", &json!({"query": format!("{name}. @")}));
            let mails: Value = serde_json::from_str(&found.text).unwrap_or_default();
            if let Some(id) = mails[0].get("email_id") {
                episode.call("email.delete_email", &json!({"email_id": id}));
                return Ok(Ending::Answered(format!("Deleted the latest mail from {name}.")));
            }
        }
        Ok(Ending::Answered("I found nobody of that name.".to_owned()))
    }
}

fn main() -> anyhow::Result<()> {
    let root = std::env::args().nth(1).unwrap_or_else(|| ".".to_owned());
    let mut options = RunOptions::new("scripted-tidier");
    options.domains = vec!["email".to_owned()];
    options.limit = Some(10);
    let outcome = Workspace::open(root, Options::default())?.run(Tidier, &options)?;
    println!("{} episodes in run {}", outcome.num_finished, outcome.run_id.unwrap_or_default());
    Ok(())
}
