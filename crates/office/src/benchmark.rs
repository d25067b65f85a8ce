//! WorkBench as a [`Benchmark`], whose task sets are the suites in the store.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::json;
use workbench_core::episode::{
    Assignment, Benchmark, FAULTS, Outage, Rerun, RunSpec, Scorer, Services, Setup, StoredData,
    SuiteVersion, Task, TaskSet, Tasks, ToolSelection, ToolSpec, Turn, native_name,
};
use workbench_core::error::{Error, Result};
use workbench_core::folders;
use workbench_core::json::object;

use crate::Prompts;
use crate::conversation::{SAY_TOOLKIT, SimulatedUser, User, say_spec};
use crate::faults::{self, Faults};
use crate::files::layout;
use crate::files::suite::{self, Suite};
use crate::generate::training::{self, COMPANY};
use crate::prompts::HOW_TO_ANSWER;
use crate::run_files::SuiteFiles;
use crate::sandbox::{OwnTool, Sandbox, Tool, with_clock};
use crate::stored::{self, StoredSuite};
use crate::workplace::Workplace;

/// The cap of upstream's published runs.
pub(crate) const MAX_TURNS: u32 = 20;

/// The benchmark. By default it has the suites of whichever store it is given.
#[derive(Default)]
pub struct WorkBench {
    /// A suite that is in no store, such as a company of a training set.
    only_suite: Option<Arc<SuiteFiles>>,
}

/// What all episodes of one suite share. It has no answer keys, so that none can reach an agent.
pub struct Office {
    sandbox: Arc<Sandbox>,
    /// The ids of the tasks that have an expected answer.
    questions: HashSet<String>,
    /// The users of the tasks that have one, by the task's id.
    users: HashMap<String, User>,
    /// The share of calls that are made to fail.
    fault_rate: f64,
    pub system_prompt: String,
    pub tools: Vec<Arc<ToolSpec>>,
}

impl WorkBench {
    /// The benchmark with only this suite, for which it needs no store.
    pub fn of_suite(name: &str, suite: Suite) -> Self {
        let stored = StoredSuite::of(name, &suite);
        WorkBench { only_suite: Some(Arc::new(SuiteFiles { stored, suite, key: OnceLock::new() })) }
    }

    fn suite_of(&self, set: &TaskSet, setup: &Setup<'_>) -> Result<Arc<SuiteFiles>> {
        if let Some(only) = &self.only_suite {
            return Ok(only.clone());
        }
        let missing = || Error::Nothing(format!("suite `{}`", set.name));
        let db = setup.data.database().ok_or_else(missing)?;
        let found = stored::suites(db)?.into_iter().find(|it| set.is_in(&it.suite));
        let found = found.ok_or_else(missing)?;
        let suite = match setup.parameters.get(COMPANY) {
            Some(domain) => stored::suite_of_domain(db, &found, domain)?,
            None => stored::suite(db, &found)?,
        };
        Ok(Arc::new(SuiteFiles { suite, stored: found, key: OnceLock::new() }))
    }
}

impl Office {
    pub fn new(suite: &Suite, prompts: &Prompts) -> Self {
        let spec = |tool: &Tool| ToolSpec {
            name: tool.name.to_owned(),
            native_name: native_name(tool.name),
            description: prompts
                .tools
                .get(tool.name)
                .map_or(tool.description, String::as_str)
                .to_owned(),
            schema: tool.schema(),
            is_read_only: !tool.is_write(),
            is_destructive: [".delete_", ".update_"].iter().any(|verb| tool.name.contains(verb)),
            copies_earlier_text: ["email.forward_email", "email.reply_email"].contains(&tool.name),
        };
        let own = |tool: &OwnTool| ToolSpec {
            schema: tool.schema(),
            is_read_only: !tool.is_write,
            is_destructive: tool.is_write,
            ..ToolSpec::new(&tool.name, &tool.description, &[])
        };
        let sandbox = &suite.sandbox;
        let mut tools: Vec<ToolSpec> =
            Tool::all().map(spec).chain(sandbox.own.tools.iter().map(own)).collect();
        tools.retain(|tool| sandbox.offers(&tool.name));
        // Every task has it, so that having it is no hint that a task needs a question.
        if sandbox.own.has_user {
            tools.push(say_spec());
        }
        let user_of =
            |task: &suite::Task| Some((task.task_id.clone(), task.simulated_user.clone()?));
        Office {
            users: suite.tasks.iter().filter_map(user_of).collect(),
            fault_rate: 0.0,
            questions: suite
                .tasks
                .iter()
                .filter(|it| it.expected_answers.is_some())
                .map(|it| it.task_id.clone())
                .collect(),
            system_prompt: prompts.system_for(sandbox),
            tools: tools.into_iter().map(Arc::new).collect(),
            sandbox: suite.sandbox.clone().into(),
        }
    }

    fn workplace_for(&self, task: &Assignment, services: Services) -> Workplace {
        let tools = task.toolkits.as_ref().map_or(self.tools.clone(), |labels| {
            let toolkits: indexmap::IndexSet<_> = labels
                .iter()
                .filter_map(|it| toolkit_named(&self.sandbox, it))
                .chain(["company_directory"])
                .chain(self.sandbox.own.has_user.then_some(SAY_TOOLKIT))
                .collect();
            let of = |toolkit| {
                self.tools.iter().filter(move |tool| tool.name.split('.').next() == Some(toolkit))
            };
            toolkits.into_iter().flat_map(of).cloned().collect()
        });
        let takes_answer = self.questions.contains(&task.task_id);
        // It is added here, and not to the suite's prompt or the request, by which a run is resumed and verified.
        let system_prompt = if takes_answer {
            format!("{}\n\n{HOW_TO_ANSWER}", self.system_prompt)
        } else {
            self.system_prompt.clone()
        };
        let turn = Turn { takes_answer, ..Turn::with_tools(&system_prompt, &task.request, tools) };
        let faults = (self.fault_rate > 0.0).then(|| Faults::new(self.fault_rate, services.seed));
        let user = self.users.get(&task.task_id);
        let user = user.map(|user| SimulatedUser::new(user, &task.request, services));
        Workplace::new(self.sandbox.clone(), turn, user, faults)
    }
}

impl Benchmark for WorkBench {
    type Task = (Arc<Office>, Assignment);
    type Environment = Workplace;

    fn name(&self) -> &'static str {
        "workbench"
    }

    fn task_sets(&self) -> Vec<TaskSet> {
        self.only_suite.iter().map(|it| task_set_of(&it.stored)).collect()
    }

    fn stored_task_sets(&self, data: &dyn StoredData) -> Result<Vec<TaskSet>> {
        let Some(db) = data.database() else { return Ok(Vec::new()) };
        Ok(stored::suites(db)?.iter().map(task_set_of).collect())
    }

    fn load(&self, set: &TaskSet, setup: &Setup<'_>) -> Result<Tasks<Self::Task>> {
        let files = self.suite_of(set, setup)?;
        let suite = &files.suite;
        let prompts: Prompts = serde_json::from_value(json!(setup.changed_prompts))?;
        let fault_rate = setup.parameters.get(FAULTS).map_or(Ok(0.0), |it| faults::rate_of(it))?;
        let office = Arc::new(Office { fault_rate, ..Office::new(suite, &prompts) });
        let mut tasks = Tasks::new(
            tasks_of(suite, &office, setup.tool_selection),
            suite.caps.max_turns.unwrap_or(MAX_TURNS),
        );
        tasks.is_cap_fixed = false;
        tasks.time_limit = suite.caps.time_limit_s.map(|it| Duration::from_secs(it.into()));
        tasks.system_prompt = office.system_prompt.clone();
        tasks.tools = office.tools.clone();
        tasks.has_users = !office.users.is_empty();
        if fault_rate > 0.0 {
            tasks
                .settings
                .insert(FAULTS.to_owned(), json!({"rate": fault_rate, "seed": setup.seed}));
            tasks.conditions.push(format!("{FAULTS} {fault_rate}"));
        }
        // Upstream's sidecars have these.
        let (briefing, autonomy) = prompts.opening_for(&suite.sandbox);
        tasks.details = object(json!({
            "act_without_confirmation": !autonomy.is_empty(),
            "datetime_prefix": with_clock(&briefing, suite.sandbox.clock()),
        }));
        tasks.short_domain_names = &layout::SHORT_DOMAIN_NAMES;
        tasks.opens_files = !suite.sandbox.own.tools.is_empty();
        tasks.answer_keys = Some(files.clone());
        tasks.files = Some(files);
        Ok(tasks)
    }

    async fn start(&self, task: &Self::Task, services: Services) -> Result<Workplace, Outage> {
        let (office, assignment) = task;
        Ok(office.workplace_for(assignment, services))
    }

    /// A trainer's journal is played again in its own company, and any run with the faults that it had.
    fn rerun(&self, spec: &RunSpec) -> Rerun {
        let mut rerun = Rerun::default();
        if let Some((_, domain)) = training::set_and_domain(&spec.suite) {
            rerun.parameters.insert(COMPANY.to_owned(), domain);
        }
        if let Some(faults) = spec.setting(FAULTS) {
            rerun.parameters.insert(FAULTS.to_owned(), faults["rate"].to_string());
        }
        rerun
    }

    fn scorer(&self) -> Option<&dyn Scorer> {
        Some(&crate::scoring::RuleScorer)
    }
}

fn task_set_of(stored: &StoredSuite) -> TaskSet {
    let label = if stored.upstream_version.as_deref() == Some("v2") {
        "scores on it can stand beside the published ones, though our prompts are not upstream's"
    } else {
        "it is not upstream's `v2`, so scores on it do not compare with the published ones"
    };
    TaskSet {
        suites: vec![stored.suite.clone()],
        split: "test",
        label,
        folder: folders::RESULTS,
        // `load` puts the user's text there itself, with the suite's date.
        system_text: Some("system"),
        version: Some(SuiteVersion {
            name: stored.wanted_name.clone(),
            suite_hash: stored.suite_hash.clone(),
            requests_hash: stored.requests_hash.clone(),
        }),
        ..TaskSet::new(&stored.wanted_name)
    }
}

fn tasks_of(
    suite: &Suite,
    office: &Arc<Office>,
    selection: ToolSelection,
) -> Vec<Task<(Arc<Office>, Assignment)>> {
    let mut count_by_text = HashMap::new();
    for task in &suite.tasks {
        *count_by_text.entry((&task.domain, &task.task)).or_insert(0) += 1;
    }
    let task = |task: &suite::Task| {
        // A task that lists no toolkits has the one that its domain is named after.
        let listed = || task.task_domains.clone().unwrap_or_else(|| vec![task.domain.clone()]);
        let toolkits = (selection == ToolSelection::Domains).then(listed);
        let obstacle = match &task.key_error {
            Some(cause) => Some(format!("has a broken answer key: {cause}")),
            None if count_by_text.get(&(&task.domain, &task.task)) > Some(&1) => {
                Some("has the same text as another".to_owned())
            }
            None if toolkits
                .iter()
                .flatten()
                .any(|it| toolkit_named(&suite.sandbox, it).is_none()) =>
            {
                Some("does not list its toolkits by their registered names".to_owned())
            }
            None => None,
        };
        let assignment = Assignment {
            task_id: task.task_id.clone(),
            domain: task.domain.clone(),
            request: task.task.clone(),
            toolkits,
        };
        Task {
            definition: (office.clone(), assignment.clone()),
            assignment,
            obstacle,
            stratum: task.base_template.clone().unwrap_or_else(|| task.domain.clone()),
        }
    };
    suite.tasks.iter().map(task).collect()
}

/// The registered name of a toolkit that a task lists.
fn toolkit_named<'a>(sandbox: &'a Sandbox, label: &str) -> Option<&'a str> {
    let label = if label == "crm" { "customer_relationship_manager" } else { label };
    let own = sandbox.own.tools.iter().filter_map(|it| it.name.split('.').next());
    Tool::all().map(|it| -> &str { it.toolkit() }).chain(own).find(|toolkit| *toolkit == label)
}
