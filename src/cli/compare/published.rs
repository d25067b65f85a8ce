//! The page that compares a run with a published count.

use workbench_core::counted;
use workbench_core::report::{Run, Sheet};

use crate::report::conclusion::UnpairedTest;

pub fn page(run: &Run, model: &str, tests: &[UnpairedTest]) -> Vec<Sheet> {
    let Some(first) = tests.first() else { return Vec::new() };
    let subject = [
        format!("Run {}, {}", run.run_id, counted(first.num_episodes, "episode")),
        format!(
            "against the published count of {model}, {}",
            counted(first.num_published_tasks, "task")
        ),
        "The test is unpaired, since only counts were published, and its interval is cautious."
            .to_owned(),
        "The published run had its authors' prompts and harness, and was not scored here."
            .to_owned(),
    ];
    let rows = tests.iter().map(|test| {
        let interval = match (test.low, test.high) {
            (Some(low), Some(high)) => format!("{:+.2} to {:+.2}", 100.0 * low, 100.0 * high),
            _ => "none".to_owned(),
        };
        vec![
            test.measure.clone(),
            format!("{:.2}%", 100.0 * test.rate),
            format!("{:.2}%", 100.0 * test.published_rate),
            format!("{:+.2}", 100.0 * test.difference),
            interval,
        ]
    });
    let titles = ["measure", "this run", "published", "difference", "95% interval"];
    let mut table = Sheet::new("", &titles, rows).with_numbers(1..5);
    let published = format!("the published {model}");
    let names = [run.model.as_str(), published.as_str()];
    table.notes.extend(tests.iter().map(|test| test.conclusion(names)));
    vec![Sheet::text(subject), table]
}
