//! `run --like`: takes from an earlier run whatever the flags do not give.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use workbench_agent::{Api, Loop};
use workbench_core::episode::{Registry, RunSpec, upgrade};
use workbench_core::redaction::REDACTED;

use super::Run;
use super::flags::Scope;
use crate::Workspace;
use crate::agent::Prompts;
use crate::cli::messages;
use crate::run::journals::was_written_in;

/// What the earlier run had that cannot be put into a flag.
#[derive(Default)]
pub struct Inherited {
    pub prompts: Prompts,
    pub parameters: BTreeMap<String, String>,
}

/// What a model or a command records among a run's settings.
#[derive(Default, Deserialize)]
#[serde(default)]
struct AgentSettings {
    model: Option<String>,
    provider: Option<String>,
    agent_command: Option<String>,
    #[serde(rename = "loop")]
    agent_loop: Option<String>,
    api: Option<Api>,
    reasoning_effort: Option<String>,
    request_fields: Map<String, Value>,
}

/// What a model records of its endpoint among a run's details.
#[derive(Default, Deserialize)]
#[serde(default)]
struct EndpointDetails {
    base_url: Option<String>,
    api_key_env: Option<String>,
    /// Each `--header`'s name and variable.
    header_variables: Vec<(String, String)>,
}

/// Sets the flags that were not given as the named run had them.
pub fn fill_in(flags: &mut Run, workspace: &Workspace, name: &str) -> Result<Inherited> {
    let run = workspace.reports().find_run(name, flags.episode_args.suite.as_deref())?;
    let files = workspace.reports().headers(&run)?;
    let unknown =
        || format!("run `{}` was not made by `run`, so its settings are not known", run.run_id);
    let specs: Option<Vec<RunSpec>> = files.iter().map(|it| RunSpec::of_json(&it.header)).collect();
    let specs = specs.with_context(unknown)?;
    let spec = specs.first().with_context(unknown)?;
    let agent: AgentSettings =
        serde_json::from_value(json!(spec.settings)).with_context(unknown)?;
    let details: EndpointDetails =
        serde_json::from_value(json!(spec.details)).with_context(unknown)?;
    let prompts: Option<Prompts> =
        serde_json::from_value(json!(spec.prompts)).with_context(unknown)?;
    let is_ours = files.iter().all(|it| was_written_in(workspace.root(), &it.source, &it.path));

    // Only a suite of several task sets gives each its own settings.
    if flags.scope.environments.is_empty() && specs.iter().all(|it| !it.set_settings.is_empty()) {
        flags.scope.environments = specs.iter().map(|it| it.benchmark.clone()).collect();
    }
    fill_scope(&mut flags.scope, spec);
    let parameters = fill_environments(flags, &specs, &workspace.importer.benchmarks);
    flags.environment_args.seed.get_or_insert(spec.seed);

    let episode_args = &mut flags.episode_args;
    episode_args.suite = Some(run.suite.clone());
    episode_args.tool_selection.get_or_insert(spec.tool_selection);
    let time_limit =
        spec.settings.time_limit_s().and_then(|it| Duration::try_from_secs_f64(it).ok());
    fill(&mut episode_args.time_limit, time_limit);
    let max_calls = spec.settings.max_calls().and_then(|it| u16::try_from(it).ok());
    fill(&mut episode_args.max_calls, max_calls);

    fill(&mut flags.endpoint.max_turns, specs.iter().find_map(upgrade::chosen_turns));
    fill_requests(flags, &agent);
    if flags.models.is_empty() && flags.agent_cmd.is_none() {
        // With other prompts, a name such as `model+careful` would mislead.
        if flags.prompts.is_empty() || agent.model.is_none() {
            let mut name = spec.name.clone();
            if let Some(rate) = flags.environment_args.parameter_args.faults {
                name = regex!(r"\+faults-[\d.]+$").replace(&name, "").into_owned();
                name += &fault_suffix(&rate.to_string());
            }
            flags.name.get_or_insert(name);
        }
        flags.endpoint.api.get_or_insert(agent.api.unwrap_or(Api::Chat));
        match (agent.model, agent.agent_command) {
            (Some(model), _) => flags.models.push(model),
            (None, Some(command)) if is_ours => {
                require_no_key(&command, "--agent-cmd")?;
                messages::notice(format!("its command is `{command}`"));
                flags.agent_cmd = Some(command);
            }
            _ => bail!(
                "run `{}` was not made in this workspace by a model or a command, so nothing of it is executed; give `--agent-cmd` or `--model`",
                run.run_id
            ),
        }
    }

    let endpoint = &mut flags.endpoint;
    if endpoint.base_url.is_none()
        && agent.provider.as_deref() == Some("custom")
        && flags.agent_cmd.is_none()
    {
        if !is_ours {
            bail!(
                "run `{}` was imported, so its endpoint and key are not taken from it; give `--base-url`",
                run.run_id
            );
        }
        require_no_key(details.base_url.as_deref().unwrap_or_default(), "--base-url")?;
        endpoint.base_url = details.base_url;
        fill(&mut endpoint.api_key_env, details.api_key_env);
        if endpoint.header.is_empty() {
            endpoint.header = details.header_variables;
        }
    } else if endpoint.header.is_empty() && !details.header_variables.is_empty() {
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
    Ok(Inherited { prompts: prompts.unwrap_or_default(), parameters })
}

/// What a run with this rate of faults has at the end of its name, unless the user names it.
pub fn fault_suffix(rate: &str) -> String {
    if rate == "0" { String::new() } else { format!("+faults-{rate}") }
}

fn fill_scope(scope: &mut Scope, spec: &RunSpec) {
    fill(&mut scope.trials, spec.settings.trials());
    fill(&mut scope.split, spec.settings.split());
    if scope.limit.is_some() || !scope.tasks.is_empty() || scope.failures_of.is_some() {
        return;
    }
    if let Some(sample) = spec.settings.sample() {
        fill(&mut scope.sample, u32::try_from(sample.size).ok());
        if scope.domains.is_empty() {
            scope.domains = sample.domains;
        }
    }
}

/// Gives each role the model that it had, and returns the benchmarks' parameters.
fn fill_environments(
    flags: &mut Run,
    specs: &[RunSpec],
    registry: &Registry,
) -> BTreeMap<String, String> {
    let mut parameters = BTreeMap::new();
    for spec in specs {
        let Some(benchmark) = registry.named(&spec.benchmark) else { continue };
        parameters.extend(benchmark.rerun(spec).parameters);
        let roles = benchmark.task_sets().into_iter().flat_map(|it| it.roles);
        for role in roles.chain([workbench_core::episode::USER_ROLE]) {
            let recorded = spec.setting(role).and_then(|it| AgentSettings::deserialize(it).ok());
            let given = &mut flags.environment_args.role;
            if let Some(model) = recorded.and_then(|it| it.model)
                && given.iter().all(|it| it.0 != role)
            {
                given.push((role.to_owned(), model));
            }
        }
    }
    parameters
}

/// Fills in the flags that shape each request.
fn fill_requests(flags: &mut Run, agent: &AgentSettings) {
    let endpoint = &mut flags.endpoint;
    let agent_loop = agent.agent_loop.as_deref().and_then(|it| Loop::from_str(it, true).ok());
    fill(&mut endpoint.agent_loop, agent_loop);
    fill(&mut endpoint.reasoning_effort, agent.reasoning_effort.clone());
    for (name, value) in agent.request_fields.iter().rev() {
        if endpoint.request_field.iter().any(|given| given.0 == *name) {
            continue;
        }
        if value.to_string().contains(REDACTED) {
            messages::notice(format!("its request field `{name}` held a key, and is left out"));
        } else {
            endpoint.request_field.insert(0, (name.clone(), value.clone()));
        }
    }
}

fn fill<T>(flag: &mut Option<T>, recorded: Option<T>) {
    if flag.is_none() {
        *flag = recorded;
    }
}

fn require_no_key(recorded: &str, flag: &str) -> Result<()> {
    if recorded.contains(REDACTED) {
        bail!("a key was blanked out of that run's `{flag}`, so give that flag again");
    }
    Ok(())
}
