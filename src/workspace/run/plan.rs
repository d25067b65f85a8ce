//! What a run is to do, and how it describes itself in its files.

use std::cmp::Reverse;

use serde_json::{Map, Value, json};

use super::options::{RunOptions, Shard};
use super::subject::{Offer, Subject};
use crate::agent::runner::Limits;
use crate::agent::{Assignment, object};
use crate::error::{Error, Result};
use crate::formats::{content_hash, journal, layout};
use crate::sandbox::declaration;
use crate::store::suites::StoredSuite;

pub type Fields = Map<String, Value>;

pub struct Plan<'a> {
    pub options: &'a RunOptions,
    pub subject: Subject,
    /// All of the store's, to name one in a message.
    pub suites: Vec<StoredSuite>,
    /// Dollars for a million tokens in, and out.
    pub prices: Option<(f64, f64)>,
    /// What must be the same for episodes to belong to one run.
    pub settings: Fields,
    details: Fields,
    tasks: Vec<Offer>,
}

impl<'a> Plan<'a> {
    pub fn new(
        options: &'a RunOptions,
        subject: Subject,
        prices: Option<(f64, f64)>,
        [agents, details]: [Fields; 2],
    ) -> Result<Self> {
        if options.name.trim().is_empty() || !(1..=u16::MAX.into()).contains(&options.trials) {
            return Err(Error::Setting(
                "a run needs a name, and from 1 to 65535 trials".to_owned(),
            ));
        }
        if options.budget_usd.is_some() && prices.is_none() {
            return Err(Error::Setting(format!(
                "`{}` has no price to keep a budget by; add it to the workspace's `data/models.csv`",
                options.name
            )));
        }
        let mut settings = object(json!({
            "suite": format!("{} ({:.8})", subject.wanted_name, subject.requests_hash),
            "tool_selection": options.tool_selection.name(),
            "system_prompt": subject.system_prompt,
            "tools": subject.tools.iter().map(|it| declaration(&it.name, &it.description, &it.schema)).collect::<Value>(),
            "trials": options.trials,
            "time_limit_s": options.time_limit.as_secs_f64(),
            "max_calls": options.max_calls,
        }));
        settings.extend(agents);
        if settings.get("loop") == Some(&json!("text")) {
            if subject.office.is_none() {
                return Err(Error::Setting(format!(
                    "`{}` needs native tool calling, so it takes no `--loop text`",
                    subject.name
                )));
            }
            settings.insert("protocol_prompt".to_owned(), json!(options.prompts.protocol));
        }
        let tasks = choose_tasks(&subject.tasks, options)?;
        Ok(Plan { options, subject, suites: Vec::new(), prices, settings, details, tasks })
    }

    pub fn limits(&self) -> Limits {
        Limits { time: self.options.time_limit, calls: self.options.max_calls }
    }

    /// Each task with a trial. Those likely to take longest come first, so that no worker is left alone at the end.
    pub fn attempts(&self) -> impl Iterator<Item = (Assignment, u32)> {
        let mut tasks: Vec<_> = self.tasks.iter().collect();
        if self.options.workers > 1 {
            tasks.sort_by_key(|task| Reverse(task.length));
        }
        (1..=self.options.trials).flat_map(move |trial| {
            tasks.clone().into_iter().map(move |task| (task.assignment.clone(), trial))
        })
    }

    pub fn domains(&self) -> impl Iterator<Item = &str> {
        self.tasks
            .chunk_by(|left, right| left.assignment.domain == right.assignment.domain)
            .map(|tasks| tasks[0].assignment.domain.as_str())
    }

    pub fn shard(&self) -> Value {
        json!(self.options.shard.map(|Shard { index, count }| format!("{index}/{count}")))
    }

    pub fn announcement(&self, num_finished: usize) -> String {
        let RunOptions { name, trials, .. } = self.options;
        let trials = if *trials > 1 { format!(", {trials} trials each") } else { String::new() };
        let done = if num_finished > 0 {
            format!(", with {num_finished} episodes already finished")
        } else {
            String::new()
        };
        let Subject { name: suite, standing, tasks, .. } = &self.subject;
        let (count, total) = (self.tasks.len(), tasks.len());
        format!(
            "`{name}` on {count} of the {total} tasks of suite `{suite}`{trials}{done}; {standing}"
        )
    }

    /// The first line of a new run's journals, and the body of its sidecars. Upstream's keys come first.
    pub fn header(&self, stamp: &str, instance: &str) -> Fields {
        let (options, suite) = (self.options, &self.subject);
        // Shards are started apart, so they find one another by what they have in common.
        let key = match options.shard {
            Some(Shard { count, .. }) => {
                format!("shards-{:.8}", content_hash(&(&self.settings, count)))
            }
            None => stamp.to_owned(),
        };
        let mut header = object(json!({"model_name": options.name}));
        header.extend(self.details.clone());
        header.extend(object(json!({
            "tool_selection": options.tool_selection.name(),
            "ground_truth_version": suite.wanted_name,
            "workers": options.workers,
            "log_traces": options.writes_traces,
            "sample_system_prompt": self.settings.get("system_prompt"),
            "harness": "workbench",
            "harness_version": env!("CARGO_PKG_VERSION"),
            "journal_format": journal::FORMAT,
            "run_id": format!("{}/{}/{}/{key}", suite.name, options.name, options.tool_selection.name()),
            "run_key": (!options.is_by_domain).then_some(key),
            "instance": instance,
            "shard": self.shard(),
            "num_trials": options.trials,
            "suite_hash": suite.suite_hash,
            "requests_hash": suite.requests_hash,
            "settings": self.settings,
        })));
        header.extend(suite.details.clone());
        header
    }
}

/// Nothing is paid for that could not then be scored.
fn choose_tasks(offers: &[Offer], options: &RunOptions) -> Result<Vec<Offer>> {
    let all = || offers.iter().map(|it| &it.assignment);
    let is_in = |task: &Assignment, domain: &String| {
        [&task.domain, layout::short_domain_name(&task.domain)].contains(&domain.as_str())
    };
    if let Some(name) = options.domains.iter().find(|domain| !all().any(|task| is_in(task, domain)))
    {
        let mut known: Vec<_> = all().map(|task| task.domain.clone()).collect();
        known.dedup();
        return Err(Error::Unknown { kind: "domain", name: name.clone(), known });
    }
    if let Some(id) = options.task_ids.iter().find(|id| all().all(|task| task.task_id != **id)) {
        return Err(Error::unknown_task(
            id,
            &all().map(|it| it.task_id.clone()).collect::<Vec<_>>(),
        ));
    }
    let is_chosen = |task: &Assignment| {
        (options.domains.is_empty() && options.task_ids.is_empty())
            || options.domains.iter().any(|domain| is_in(task, domain))
            || options.task_ids.contains(&task.task_id)
    };
    let Shard { index, count } = options.shard.unwrap_or(Shard { index: 1, count: 1 });
    // By the place in the whole suite, so that shards never overlap, whatever else each was asked for.
    let chosen = offers
        .iter()
        .enumerate()
        .filter(|(_, it)| is_chosen(&it.assignment))
        .take(options.limit.unwrap_or(usize::MAX));
    let tasks: Vec<_> =
        chosen.filter(|(at, _)| at % count == index - 1).map(|(_, task)| task.clone()).collect();

    match tasks.iter().find_map(|it| Some((&it.assignment.task_id, it.obstacle.as_ref()?))) {
        Some((id, obstacle)) => Err(Error::Setting(format!("task `{id}` {obstacle}"))),
        None if tasks.is_empty() => Err(Error::Setting("no task is chosen".to_owned())),
        None => Ok(tasks),
    }
}
