//! Plays a run's recorded replies again, and checks that they lead to what it recorded.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use futures::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};
use workbench_agent::ModelOptions;
use workbench_agent::model::react;
use workbench_agentbench::outputs::journal_upgrade::upgraded;
use workbench_core::episode::journal::{self, Entry, Journal, RoleCall};
use workbench_core::episode::meter::Meter;
use workbench_core::episode::{Ending, Message, Outage, Reply, Role};
use workbench_core::error::{Error, Result};
use workbench_core::event::Event;
use workbench_core::text_file::read_json;
use workbench_core::{counted, excerpt};
use workbench_office::Prompts;
use workbench_office::files::results;

use super::RunOptions;
use super::plan::{Fields, Plan, PlannedTask};
use crate::import::Importer;
use crate::report::Run;

#[derive(Default)]
pub struct Findings {
    pub num_replayed: u64,
    pub mismatches: Vec<String>,
    /// What could not be replayed, and why.
    pub passed_over: Vec<String>,
}

/// A second model that gives its recorded answers again.
struct Recording(Mutex<VecDeque<RoleCall>>);

pub fn verify(importer: &mut Importer, run: &Run) -> Result<Findings> {
    let (files, _scratch) = importer.files_of_run(&run.run_id)?;
    let (mut findings, mut num_asked, mut num_found) = (Findings::default(), HashMap::new(), 0);
    let has_any_journal =
        files.iter().flat_map(|it| &it.location).any(|it| results::journal_of(it).is_file());
    for file in files {
        let location = file.location.clone().ok_or_else(|| file.gone())?;
        let path =
            if run.is_agentbench { location.clone() } else { results::journal_of(&location) };
        let sidecar = read_json::<Value>(&results::sidecar_of(&location)).unwrap_or_default();
        if !path.is_file() {
            // A run that upstream began has journals only for the domains that were resumed here.
            if has_any_journal && sidecar["harness"] != "workbench" {
                findings.passed_over.push(format!(
                    "{}: its results file is another program's, with no transcripts",
                    file.folder
                ));
                continue;
            }
            return Err(Error::Setting(format!(
                "run `{}` has no journal, and so no transcripts that can be replayed",
                run.run_id
            )));
        }
        let Journal { header, entries, .. } = journal::read::<Entry>(&path)?;
        let mut entries: Vec<_> =
            entries.into_iter().map(|it| it.1).filter(|it| it.outage.is_none()).collect();
        num_found +=
            entries.iter().map(|it| (&it.task_id, it.trial)).collect::<HashSet<_>>().len() as u64;
        num_asked.insert(
            json!(header.get("instance")),
            header.get("num_asked").and_then(Value::as_u64).unwrap_or(0),
        );
        let num_listed: u64 = ["num_to_run_this_invocation", "num_resumed_from_prior_run"]
            .iter()
            .filter_map(|it| sidecar[it].as_u64())
            .sum();
        if num_listed > entries.len() as u64 {
            findings.mismatches.push(format!(
                "{}: its journal had {num_listed} episodes when the run ended, and has {}",
                file.folder,
                entries.len()
            ));
        }
        if let Some(source) = header.get(results::CARRIED_OVER_FROM).and_then(Value::as_str) {
            let num_entries = entries.len();
            entries.retain(|it| !it.transcript.messages.is_empty());
            if entries.len() < num_entries {
                findings.passed_over.push(format!(
                    "{} of {}: carried over from `{source}`, with no transcript",
                    counted((num_entries - entries.len()) as u64, "episode"),
                    file.folder
                ));
            }
        }
        replay_all(importer, run, &header, entries, &mut findings)?;
    }
    if let Some(count @ 1..) = num_asked.values().sum::<u64>().checked_sub(num_found) {
        findings.mismatches.push(format!(
            "the journals lack {} that the run was to do, left open or removed",
            counted(count, "episode")
        ));
    }
    Ok(findings)
}

fn replay_all(
    importer: &mut Importer,
    run: &Run,
    header: &Fields,
    entries: Vec<Entry>,
    findings: &mut Findings,
) -> Result<()> {
    let header = if run.is_agentbench { json!(upgraded(header.clone())) } else { json!(header) };
    let (settings, benchmark) =
        (&header["settings"], header["benchmark"].as_str().unwrap_or_default());
    let part = header.get("part_settings").unwrap_or(settings);
    let mut pass_over = |why: &str| {
        findings
            .passed_over
            .push(format!("{} of {benchmark}: {why}", counted(entries.len() as u64, "episode")));
        Ok(())
    };
    if run.is_agentbench && benchmark == "os" {
        return pass_over("a shell does not give the same output twice");
    }
    let mut options = RunOptions {
        suite: Some(run.suite.clone()),
        environments: Some(benchmark.to_owned())
            .filter(|_| header.get("part_settings").is_some())
            .into_iter()
            .collect(),
        split: header["split"].as_str().filter(|_| run.is_agentbench).map(str::to_owned),
        task_ids: entries.iter().map(|it| it.task_id.clone()).collect(),
        seed: header["seed"].as_u64().unwrap_or(0),
        tool_selection: clap::ValueEnum::from_str(
            header["tool_selection"].as_str().unwrap_or("all"),
            true,
        )
        .map_err(Error::Setting)?,
        prompts: Prompts::deserialize(&header["prompts"]).unwrap_or_default(),
        max_calls: settings["max_calls"].as_u64().map_or(usize::MAX, |it| it as usize),
        ..RunOptions::new("replay")
    };
    // Nothing is sent there, since its answers are in the journal.
    options.roles.insert(
        "host".to_owned(),
        ModelOptions {
            base_url: Some("http://127.0.0.1:0".to_owned()),
            ..ModelOptions::new("recorded")
        },
    );
    options
        .parameters
        .extend(part.get("placement").map(|_| ("shuffle-fish".to_owned(), String::new())));
    let plan = match Plan::new(importer, &options, Fields::new(), Fields::new()) {
        Ok(plan)
            if !run.is_agentbench
                || plan.suite.parts.iter().all(|it| {
                    it.details["suite_hash"] == header["suite_hash"]
                        && it.settings.get("graph") == part.get("graph")
                }) =>
        {
            plan
        }
        Ok(_) => return pass_over("the store has other tasks or data than it was run on"),
        Err(Error::Setting(cause)) if run.is_agentbench => return pass_over(&cause),
        Err(other) => return Err(other),
    };
    let tasks: HashMap<_, _> =
        plan.attempts().map(|(task, _)| (task.assignment().task_id.clone(), task)).collect();
    let (observer, total, is_react) =
        (&importer.observer, entries.len() as u64, settings["loop"] == "text");
    super::block_on(async {
        for (done, mut entry) in (1..).zip(entries) {
            let (name, task) =
                (format!("{}, trial {}", entry.task_id, entry.trial), tasks.get(&entry.task_id));
            // A trainer's episodes all have the luck of the first trial.
            if settings.get("trainer_protocol").is_some() {
                entry.trial = 1;
            }
            let outcome = match task {
                Some(task) => replay(task, entry, is_react).await,
                None => Err("the suite has no such task".to_owned()),
            };
            findings.mismatches.extend(outcome.err().map(|cause| format!("{name}: {cause}")));
            findings.num_replayed += 1;
            observer(Event::Progress { stage: "replaying", done, total });
        }
    })
}

async fn replay(task: &PlannedTask, mut entry: Entry, is_react: bool) -> Result<(), String> {
    let host: Arc<dyn Role> =
        Arc::new(Recording(Mutex::new(std::mem::take(&mut entry.transcript.role_calls).into())));
    let episode = task
        .start_with(entry.trial, Arc::new([("host".to_owned(), host)].into()))
        .await
        .map_err(|it| it.to_string())?;
    let recorded = &entry.transcript.messages;
    let is_react = is_react && episode.turn().await.is_some_and(|it| !it.tools.is_empty());
    if is_react {
        episode.log().transcript.messages.extend(recorded.iter().take(2).cloned());
    }
    // An environment's worked examples are assistant messages too, but it has put those there itself.
    let mut position = 0;
    while episode.turn().await.is_some() {
        position =
            if is_react { position } else { position.max(episode.transcript_length().await) };
        let Some(at) = (position..recorded.len()).find(|at| recorded[*at]["role"] == "assistant")
        else {
            break;
        };
        position = at + 1;
        let reply = Reply::from_journal(&recorded[at]);
        if is_react {
            react::take_turn(&episode, reply).await;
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

    let said = |messages: &[Value]| {
        messages
            .iter()
            .filter(|it| it["role"] != "system")
            .map(|it| json!([it["role"], it["content"]]))
            .collect::<Vec<_>>()
    };
    let grade = |it: &Entry| {
        it.grade.iter().map(|grade| json!((grade.reward * 1e9).round() / 1e9)).collect::<Vec<_>>()
    };
    again
        .outage
        .as_ref()
        .map_or(Ok(()), |cause| Err(format!("it cannot be replayed, because {cause}")))?;
    compare("request", &[json!(entry.task)], &[json!(again.task)])?;
    compare(
        "action",
        &entry.actions.iter().map(|it| json!(it)).collect::<Vec<_>>(),
        &again.actions.iter().map(|it| json!(it)).collect::<Vec<_>>(),
    )?;
    compare("message", &said(recorded), &said(&again.transcript.messages))?;
    compare("reward", &grade(&entry), &grade(&again))?;
    if is_cut_off && entry.error.is_empty() && !entry.transcript.replies.is_empty() {
        return Err("its transcript breaks off, but it records no error".to_owned());
    }
    Ok(())
}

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

impl Role for Recording {
    fn ask<'a>(
        &'a self,
        role: &'a str,
        _: &'a [Message],
        _: &'a Meter,
    ) -> BoxFuture<'a, Result<RoleCall, Outage>> {
        let next = self.0.lock().unwrap_or_else(PoisonError::into_inner).pop_front();
        Box::pin(async move {
            next.ok_or_else(|| Outage::Passing(format!("an answer of the {role}'s is missing")))
        })
    }
}
