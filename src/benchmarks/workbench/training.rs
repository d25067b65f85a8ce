//! WorkBench's generated training set, and the scripted solver's episodes on it.

use workbench_core::error::Result;
use workbench_core::event::{Event, Observer};
pub use workbench_office::generate::training::{NAME, TrainingSet, is_training_suite};
use workbench_office::report::explanation::{briefing, replayed_transcript, take_step};
use workbench_office::sandbox::Session;
use workbench_office::scoring::is_read;

use crate::report::training::{Conversation, VisitConversation};

/// The name under which the solver's runs on a generated suite are stored.
pub const SOLVER: &str = "scripted-reference";

/// Visits the solver's episode on each task of a training set.
pub fn for_each_solution(
    set: &TrainingSet,
    observer: &Observer,
    visit: VisitConversation<'_>,
) -> Result<()> {
    let total = set.num_companies();
    for number in 0..total {
        observer(Event::Progress { stage: "solving", done: number, total });
        let company = set.company(number)?;
        let briefing = briefing(&company.suite);
        for (at, task) in company.suite.tasks.iter().enumerate() {
            let mut session = Session::new(&company.suite.sandbox);
            let steps: Vec<_> =
                company.solution(at).iter().map(|it| take_step(&mut session, it)).collect();
            let is_idle = steps.iter().all(|it| is_read(&it.action));
            let lines = replayed_transcript(&task.task, &steps, None);
            visit(Conversation::solution(&company.name, lines, is_idle, &briefing))?;
        }
    }
    observer(Event::Progress { stage: "solving", done: total, total });
    Ok(())
}
