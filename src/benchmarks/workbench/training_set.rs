//! WorkBench's training set as a source of tasks for a trainer. Each of its companies is served as a suite.

use std::path::Path;

use workbench_core::episode::Registry;
use workbench_core::error::Result;
use workbench_office::WorkBench;
use workbench_office::generate::training::{self, TrainingSet};

use crate::serve::training::{MadeSuite, TaskSource};

/// The workspace's training set, if it has one and `suite` names nothing else.
pub fn task_source(root: &Path, suite: Option<&str>) -> Result<Option<Box<dyn TaskSource>>> {
    let Some(set) = TrainingSet::chosen(root, suite)? else { return Ok(None) };
    Ok(Some(Box::new(set)))
}

impl TaskSource for TrainingSet {
    fn name(&self) -> &str {
        training::NAME
    }

    fn num_tasks(&self) -> u64 {
        self.num_tasks
    }

    fn tasks_per_suite(&self) -> u64 {
        self.tasks_per_company()
    }

    fn suite_of(&self, task_id: &str) -> Option<u64> {
        self.company_of(task_id)
    }

    fn make(&self, number: u64) -> Result<MadeSuite> {
        let company = self.company(number)?;
        let idle_tasks = company.suite.tasks.iter().filter(|it| training::is_idle(it));
        let idle_task_ids = idle_tasks.map(|it| it.task_id.clone()).collect();
        let registry = Registry::default().with(WorkBench::of_suite(&company.name, company.suite));
        Ok(MadeSuite { name: company.name, registry, idle_task_ids })
    }
}
