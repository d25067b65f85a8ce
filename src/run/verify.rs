//! Plays a run's recorded replies again, and checks that they lead to what it recorded.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use serde_json::{Value, json};
use workbench_agent::ModelOptions;
use workbench_agent::model::react;
use workbench_core::episode::journal::{self, Entry, RoleCall};
use workbench_core::episode::meter::Meter;
use workbench_core::episode::{Ending, Message, Outage, Reply, Role, Roles, RunSpec};
use workbench_core::error::{Error, Result};
use workbench_core::event::Event;
use workbench_core::{counted, excerpt};

use super::RunOptions;
use super::plan::{AgentSpec, Plan, PlannedTask};
use crate::import::Importer;
use crate::report::Run;

/// What [`Workspace::verify`](crate::Workspace::verify) found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Verification {
    pub num_replayed: u64,
    /// Each way in which the run's files disagree with themselves.
    pub mismatches: Vec<String>,
    /// What could not be replayed, and why.
    pub passed_over: Vec<String>,
}

/// The finished episodes of one journal.
struct Recorded<'a> {
    path: &'a Path,
    /// The name of its folder.
    domain: &'a str,
    spec: RunSpec,
    entries: Vec<Entry>,
}

/// A second model that gives its recorded answers again.
struct RecordedRole(Mutex<VecDeque<RoleCall>>);

pub fn verify(importer: &Importer, run: &Run) -> Result<Verification> {
    let (files, _scratch) = importer.files_of_run(&run.run_id)?;
    let has_any_journal = files.iter().any(|it| it.journal.is_some());
    let mut verification = Verification::default();
    let mut num_asked_by_instance = HashMap::new();
    let mut num_found: u64 = 0;
    for file in &files {
        if file.location.is_none() {
            return Err(file.gone());
        }
        let Some(path) = file.journal.clone() else {
            // A run that another program began has journals only for the domains that were resumed here.
            let is_ours = file.sidecar.as_deref().and_then(RunSpec::of_json).is_some();
            if has_any_journal && !is_ours {
                verification.passed_over.push(format!(
                    "{}: its results file is another program's, with no transcripts",
                    file.folder
                ));
                continue;
            }
            return Err(Error::Setting(format!(
                "run `{}` has no journal, and so no transcripts that can be replayed",
                run.run_id
            )));
        };
        let journal = journal::read::<Entry>(&path)?;
        let spec = RunSpec::of_header(&path, &journal.header)?;
        let entries: Vec<_> =
            journal.entries.into_iter().map(|it| it.1).filter(|it| it.outage.is_none()).collect();
        num_found +=
            entries.iter().map(|it| (&it.task_id, it.trial)).collect::<HashSet<_>>().len() as u64;
        num_asked_by_instance.insert(spec.instance.clone(), spec.num_asked.unwrap_or(0));
        let recorded = Recorded { path: &path, domain: &file.folder, spec, entries };
        verify_journal(importer, run, recorded, &mut verification)?;
    }
    let num_asked = num_asked_by_instance.into_values().fold(0, u64::saturating_add);
    if num_asked > num_found {
        verification.mismatches.push(format!(
            "the journals lack {} that the run was to do, left open or removed",
            counted(num_asked - num_found, "episode")
        ));
    }
    Ok(verification)
}

fn verify_journal(
    importer: &Importer,
    run: &Run,
    Recorded { path, domain, spec, mut entries }: Recorded<'_>,
    verification: &mut Verification,
) -> Result<()> {
    let num_entries = entries.len() as u64;
    if let Some(source) = &spec.carried_over_from {
        entries.retain(|it| !it.transcript.messages.is_empty());
        if let count @ 1.. = num_entries - entries.len() as u64 {
            verification.passed_over.push(format!(
                "{} of {domain}: carried over from `{source}`, with no transcript",
                counted(count, "episode")
            ));
        }
    }
    let total = entries.len() as u64;
    let plan = match plan_again(importer, run, &spec, &entries) {
        Ok(plan) => plan,
        Err(Error::Setting(cause)) => {
            let episodes = counted(total, "episode");
            verification.passed_over.push(format!("{episodes} of {}: {cause}", spec.benchmark));
            return Ok(());
        }
        Err(other) => return Err(other),
    };
    if let Some(files) = &plan.first_set().files {
        let num_written = files.num_episodes_written(path);
        if num_written > num_entries {
            verification.mismatches.push(format!(
                "{domain}: its journal had {num_written} episodes when the run ended, and has {num_entries}"
            ));
        }
    }

    let tasks: HashMap<_, _> =
        plan.tasks().iter().map(|task| (task.assignment().task_id.clone(), task.clone())).collect();
    let observer = &importer.observer;
    super::block_on(async {
        for (done, mut entry) in (1..).zip(entries) {
            let name = format!("{}, trial {}", entry.task_id, entry.trial);
            // A trainer's episodes all have the luck of the first trial.
            if spec.settings.is_training() {
                entry.trial = 1;
            }
            let task = tasks.get(&entry.task_id);
            let outcome = match task {
                Some(task) => replay(task, entry, spec.settings.is_text_loop()).await,
                None => Err("the suite has no such task".to_owned()),
            };
            if let Err(cause) = outcome {
                verification.mismatches.push(format!("{name}: {cause}"));
            }
            verification.num_replayed += 1;
            observer(Event::Progress { stage: "replaying", done, total });
        }
    })
}

/// The plan by which a journal's episodes were run. An [`Error::Setting`] says why they cannot be replayed here.
fn plan_again(importer: &Importer, run: &Run, spec: &RunSpec, entries: &[Entry]) -> Result<Plan> {
    let Some(benchmark) = importer.benchmarks.named(&spec.benchmark) else {
        return Err(Error::Setting("this program does not have that benchmark".to_owned()));
    };
    let rerun = benchmark.rerun(spec);
    if let Some(cause) = rerun.why_unrepeatable {
        return Err(Error::Setting(cause.to_owned()));
    }
    let mut options = RunOptions {
        suite: Some(run.suite.clone()),
        environments: vec![spec.benchmark.clone()],
        split: spec.split.clone(),
        parameters: rerun.parameters,
        task_ids: entries.iter().map(|it| it.task_id.clone()).collect(),
        seed: spec.seed,
        tool_selection: spec.tool_selection,
        prompts: serde_json::from_value(json!(spec.prompts)).unwrap_or_default(),
        max_calls: spec.settings.max_calls().unwrap_or(usize::MAX),
        ..RunOptions::new("replay")
    };
    let mut sets = benchmark.task_sets();
    sets.extend(benchmark.stored_task_sets(&importer.store)?);
    for role in sets.into_iter().flat_map(|it| it.roles) {
        // Nothing is sent there, since its answers are in the journal.
        let base_url = Some("http://127.0.0.1:0".to_owned());
        options
            .roles
            .insert(role.to_owned(), ModelOptions { base_url, ..ModelOptions::new("recorded") });
    }
    let plan = Plan::new(importer, &options, AgentSpec::default())?;

    let set = plan.first_set();
    let today = plan.spec("");
    // The store has already matched the run with a version of a suite that has versions.
    let has_same_tasks = set.task_set.version.is_some() || today.suite_hash == spec.suite_hash;
    let has_same_data =
        set.own_setting_names.iter().all(|name| today.setting(name) == spec.setting(name));
    if !has_same_tasks || !has_same_data {
        return Err(Error::Setting(
            "the store has other tasks or data than it was run on".to_owned(),
        ));
    }
    Ok(plan)
}

/// For each role that was asked, a model that gives its answers in order.
fn recorded_roles(calls: Vec<RoleCall>) -> Roles {
    let mut by_role = BTreeMap::<String, VecDeque<RoleCall>>::new();
    for call in calls {
        by_role.entry(call.role.clone()).or_default().push_back(call);
    }
    let mut roles = BTreeMap::<String, Arc<dyn Role>>::new();
    for (role, calls) in by_role {
        roles.insert(role, Arc::new(RecordedRole(Mutex::new(calls))));
    }
    Arc::new(roles)
}

/// Gives an episode its recorded replies. It fails with the first thing that comes out otherwise than was recorded.
async fn replay(task: &PlannedTask, mut entry: Entry, is_react: bool) -> Result<(), String> {
    let roles = recorded_roles(std::mem::take(&mut entry.transcript.role_calls));
    let episode =
        task.start_with(entry.trial, roles, Meter::default()).await.map_err(|it| it.to_string())?;
    let recorded = &entry.transcript.messages;
    let is_react = is_react && episode.turn().await.is_some_and(|it| !it.tools.is_empty());
    if is_react {
        episode.log().transcript.messages.extend(recorded.iter().take(2).cloned());
    }
    // An environment's worked examples are assistant messages too, but it has put those there itself.
    let mut position: usize = 0;
    while episode.turn().await.is_some() {
        if !is_react {
            position = position.max(episode.transcript_length().await);
        }
        let Some(at) = (position..recorded.len()).find(|at| recorded[*at]["role"] == "assistant")
        else {
            break;
        };
        position = at + 1;
        let reply = Reply::from_journal(&recorded[at]);
        if is_react {
            react::apply_reply(&episode, reply).await;
        } else {
            episode.step(reply).await;
        }
    }
    let is_cut_off = episode.turn().await.is_some();
    let ending = if entry.error.is_empty() {
        Ending::Answered(String::new())
    } else {
        Ending::Failed(entry.error.clone())
    };
    let again = episode.close(Ok(ending)).await;

    let said = |messages: &[Value]| -> Vec<Value> {
        let spoken = messages.iter().filter(|it| it["role"] != "system");
        spoken.map(|it| json!([it["role"], it["content"]])).collect()
    };
    let actions =
        |it: &Entry| -> Vec<Value> { it.actions.iter().map(|action| json!(action)).collect() };
    let reward = |it: &Entry| -> Vec<Value> {
        it.grade.iter().map(|grade| json!((grade.reward * 1e9).round() / 1e9)).collect()
    };
    if let Some(cause) = &again.outage {
        return Err(format!("it cannot be replayed, because {cause}"));
    }
    compare("request", &[json!(entry.task)], &[json!(again.task)])?;
    compare("action", &actions(&entry), &actions(&again))?;
    compare("message", &said(recorded), &said(&again.transcript.messages))?;
    compare("reward", &reward(&entry), &reward(&again))?;
    if is_cut_off && entry.error.is_empty() && !entry.transcript.replies.is_empty() {
        return Err("its transcript breaks off, but it records no error".to_owned());
    }
    Ok(())
}

/// Fails with the first place at which two lists differ. A long text is shown from shortly before the difference.
fn compare(what: &str, recorded: &[Value], replayed: &[Value]) -> Result<(), String> {
    let Some(at) =
        (0..recorded.len().max(replayed.len())).find(|at| recorded.get(*at) != replayed.get(*at))
    else {
        return Ok(());
    };
    let texts = [recorded, replayed].map(|it| {
        it.get(at)
            .map(|value| value.get(1).unwrap_or(value))
            .map(|it| it.as_str().map_or(it.to_string(), str::to_owned))
    });
    let [left, right] = texts.clone().map(Option::unwrap_or_default);
    let skipped = left
        .chars()
        .zip(right.chars())
        .take_while(|(left, right)| left == right)
        .count()
        .saturating_sub(30);
    let [recorded, replayed] = texts.map(|it| {
        it.map_or("nothing".to_owned(), |text| {
            format!("`{}`", excerpt(&text.chars().skip(skipped).collect::<String>()))
        })
    });
    Err(format!("{what} {} is recorded as {recorded}, but its replies give {replayed}", at + 1))
}

#[async_trait]
impl Role for RecordedRole {
    async fn ask(&self, role: &str, _: &[Message], _: &Meter) -> Result<RoleCall, Outage> {
        let next = self.0.lock().unwrap_or_else(PoisonError::into_inner).pop_front();
        next.ok_or_else(|| Outage::Passing(format!("an answer of the {role}'s is missing")))
    }
}
