//! The built-in registry's prices, retirement dates and APIs. Agents are made here but never run, so nothing is sent.

use std::sync::mpsc;

use serde_json::{Value, json};
use workbench::agent::{Agent, Api, ModelOptions};
use workbench::{Event, Options, Workspace};

use crate::support::Scratch;

/// The model on its own provider, with a made-up key.
fn direct(model: &str) -> ModelOptions {
    let mut options = ModelOptions::new(model);
    options.api_key_env = Some("MADE_UP_KEY".to_owned());
    options
}

fn with_made_up_key() -> Scratch {
    let scratch = Scratch::bakery_without_runs();
    scratch.write(".env", "MADE_UP_KEY=made-up\n");
    scratch
}

#[test]
fn only_models_that_have_no_listed_cached_price_lack_one() {
    let lacking = "select model from models where not coalesce(cached_read_usd_per_mtok < input_usd_per_mtok, false) order by model";
    assert_eq!(
        Scratch::bakery_without_runs().rows(lacking),
        "claude-2 | gpt-3.5 | gpt-4 | gpt-4-turbo | llama2-70b | mistral-medium-3-5 | mixtral-8x7b | qwen-3.5-flash"
    );
}

#[test]
fn a_retired_model_is_mentioned_once_and_only_on_its_own_provider() {
    let scratch = with_made_up_key();
    scratch.write("data/models.csv", "model,retirement_date\no3,2199-01-01\ngpt-5.4,2020-02-03\n");
    let (sender, notices) = mpsc::channel();
    let options = Options::default().observer(move |event| {
        if let Event::Notice(text) = event {
            sender.send(text).unwrap();
        }
    });
    let workspace = Workspace::open(scratch.root(), options).unwrap();
    let mut elsewhere = direct("gpt-4");
    elsewhere.base_url = Some("http://127.0.0.1:0/v1".to_owned());
    for model in [direct("gpt-5.4"), direct("gpt-5.4"), direct("o3"), direct("gpt-5.5"), elsewhere]
    {
        workspace.model_agent(model).unwrap();
    }
    let said: Vec<String> = notices.try_iter().filter(|it| it.contains("retirement")).collect();
    assert_eq!(
        said,
        ["`gpt-5.4` had its retirement date on 2020-02-03, so `openai` may refuse its requests"]
    );
    drop(workspace);
    assert_eq!(
        scratch.rows("select retirement_date from models where model = 'gpt-4'"),
        "2026-10-23"
    );
}

#[test]
fn the_gpt_5_4_family_gets_the_responses_api_only_with_a_reasoning_effort() {
    let scratch = with_made_up_key();
    let workspace = Workspace::open(scratch.root(), Options::default()).unwrap();
    // Chat Completions is recorded as no `api` at all.
    let api_of = |options: &ModelOptions| -> Option<Value> {
        workspace.model_agent(options.clone()).unwrap().settings().get("api").cloned()
    };
    for model in ["gpt-5.4", "gpt-5.4-mini", "gpt-5.4-nano"] {
        let mut options = direct(model);
        assert_eq!(api_of(&options), None);
        options.reasoning_effort = Some("high".to_owned());
        assert_eq!(api_of(&options), Some(json!("responses")));
        options.api = Some(Api::Chat);
        assert_eq!(api_of(&options), None);
        options.api = None;
        options.base_url = Some("http://127.0.0.1:0/v1".to_owned());
        assert_eq!(api_of(&options), None);
    }
}
