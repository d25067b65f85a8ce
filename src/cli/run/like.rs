//! `run --like`: takes from an earlier run whatever the flags do not give.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use serde::Deserialize;
use serde_json::{Map, Value};
use workbench_agent::secrets::STAND_IN;
use workbench_agent::{Api, Loop};
use workbench_office::Prompts;

use super::Run;
use crate::cli::messages;
use crate::{ToolSelection, Workspace};

/// A journal's first line.
#[derive(Deserialize)]
struct Header {
    model_name: String,
    tool_selection: String,
    settings: Settings,
    #[serde(default)]
    seed: u64,
    prompts: Option<Prompts>,
    base_url: Option<String>,
    api_key_env: Option<String>,
    /// Each `--header`'s name and variable.
    #[serde(default)]
    header_variables: Vec<(String, String)>,
    benchmark: Option<String>,
    #[serde(default)]
    part_settings: Value,
    #[serde(default)]
    conditions: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    model: Option<String>,
    provider: Option<String>,
    agent_command: Option<String>,
    #[serde(rename = "loop")]
    agent_loop: Option<String>,
    api: Option<Api>,
    reasoning_effort: Option<String>,
    request_fields: Map<String, Value>,
    max_turns: Option<u32>,
    trials: Option<u16>,
    time_limit_s: Option<f64>,
    max_calls: Option<u16>,
    split: Option<String>,
    sample: Option<Sample>,
    host: Value,
}

#[derive(Deserialize)]
struct Sample {
    size: u32,
    domains: Vec<String>,
}

/// Returns that run's prompts.
pub fn fill_in(flags: &mut Run, workspace: &Workspace, name: &str) -> Result<Prompts> {
    let run = workspace.reports().find_run(name, flags.conditions.suite.as_deref())?;
    let recorded = workspace.reports().headers(&run)?;
    let headers = recorded
        .iter()
        .map(|it| serde_json::from_str::<Header>(&it.header))
        .collect::<Result<Vec<_>, _>>();
    let mut headers = headers.ok().filter(|it| !it.is_empty()).with_context(|| {
        format!("run `{}` was not made by `run`, so its settings are not known", run.run_id)
    })?;
    let is_ours = recorded
        .iter()
        .all(|it| crate::run::journals::was_written_in(workspace.root(), &it.source, &it.path));

    let (scope, surroundings) = (&mut flags.scope, &mut flags.surroundings);
    if scope.environments.is_empty() && headers.iter().all(|it| !it.part_settings.is_null()) {
        scope.environments = headers.iter().filter_map(|it| it.benchmark.clone()).collect();
    }
    let host = headers
        .iter()
        .flat_map(|it| [&it.part_settings["host"], &it.settings.host])
        .find_map(|it| it["model"].as_str());
    surroundings.role.splice(..0, host.map(|model| ("host".to_owned(), model.to_owned())));
    surroundings.shuffle_fish |=
        headers.iter().flat_map(|it| &it.conditions).any(|it| it.contains("shuffled"));
    let Header {
        model_name,
        tool_selection,
        settings,
        seed,
        prompts,
        base_url,
        api_key_env,
        header_variables,
        ..
    } = headers.swap_remove(0);
    surroundings.seed.get_or_insert(seed);
    fill(&mut scope.trials, settings.trials);
    fill(&mut scope.split, settings.split);
    if let Some(Sample { size, domains }) = settings
        .sample
        .filter(|_| scope.limit.is_none() && scope.tasks.is_empty() && scope.failures_of.is_none())
    {
        scope.sample.get_or_insert(size);
        if scope.domains.is_empty() {
            scope.domains = domains;
        }
    }
    let conditions = &mut flags.conditions;
    conditions.suite = Some(run.suite);
    fill(&mut conditions.tool_selection, ToolSelection::from_str(&tool_selection, true).ok());
    let time_limit = settings.time_limit_s.and_then(|it| Duration::try_from_secs_f64(it).ok());
    fill(&mut conditions.time_limit, time_limit);
    fill(&mut conditions.max_calls, settings.max_calls);

    let endpoint = &mut flags.endpoint;
    fill(
        &mut endpoint.agent_loop,
        settings.agent_loop.and_then(|it| Loop::from_str(&it, true).ok()),
    );
    fill(&mut endpoint.reasoning_effort, settings.reasoning_effort);
    let max_turns = settings.max_turns.filter(|it| *it != workbench_agent::model::USUAL_MAX_TURNS);
    fill(&mut endpoint.max_turns, max_turns);
    for (name, value) in settings.request_fields.into_iter().rev() {
        if endpoint.request_field.iter().any(|given| given.0 == name) {
            continue;
        }
        if value.to_string().contains(STAND_IN) {
            messages::notice(format!("its request field `{name}` held a key, and is left out"));
        } else {
            endpoint.request_field.insert(0, (name, value));
        }
    }
    if flags.models.is_empty() && flags.agent_cmd.is_none() {
        // With other prompts, a name such as `model+careful` would mislead.
        if flags.prompts.is_empty() || settings.model.is_none() {
            flags.name.get_or_insert(model_name);
        }
        flags.models.extend(settings.model);
        endpoint.api.get_or_insert(settings.api.unwrap_or(Api::Chat));
        if flags.models.is_empty() {
            let Some(command) = settings.agent_command.filter(|_| is_ours) else {
                bail!(
                    "run `{}` was not made in this workspace by a model or a command, so nothing of it is executed; give `--agent-cmd` or `--model`",
                    run.run_id
                )
            };
            require_no_key(&command, "--agent-cmd")?;
            messages::notice(format!("its command is `{command}`"));
            flags.agent_cmd = Some(command);
        }
    }
    if endpoint.base_url.is_none()
        && settings.provider.as_deref() == Some("custom")
        && flags.agent_cmd.is_none()
    {
        if !is_ours {
            bail!(
                "run `{}` was imported, so its endpoint and key are not taken from it; give `--base-url`",
                run.run_id
            );
        }
        require_no_key(base_url.as_deref().unwrap_or_default(), "--base-url")?;
        endpoint.base_url = base_url;
        fill(&mut endpoint.api_key_env, api_key_env);
        if endpoint.header.is_empty() {
            endpoint.header = header_variables;
        }
    } else if endpoint.header.is_empty() && !header_variables.is_empty() {
        messages::notice("its headers go only to its own `--base-url`, and are left out");
    }
    if flags.prompts.is_empty() {
        require_no_key(&serde_json::to_string(&prompts)?, "--prompts")?;
    }
    if prompts.is_none() {
        messages::warning(
            "that run did not record its prompts in a form that can be used again, so ours are used, unless `--prompts` is given",
        );
    }
    Ok(prompts.unwrap_or_default())
}

fn fill<T>(flag: &mut Option<T>, recorded: Option<T>) {
    if flag.is_none() {
        *flag = recorded;
    }
}

fn require_no_key(recorded: &str, flag: &str) -> Result<()> {
    if recorded.contains(STAND_IN) {
        bail!("a key was blanked out of that run's `{flag}`, so give that flag again");
    }
    Ok(())
}
