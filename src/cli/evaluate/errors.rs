//! The error report of `--print-errors`, as text.

use std::io::{self, Write};

use anyhow::Result;
use serde::Deserialize;
use workbench_core::printable;

use super::scores::{Score, with_rate};
use crate::cli::grid::{Column, write_table};
use crate::{Reports, Selection};

#[derive(Deserialize)]
struct Episode {
    run_id: String,
    task_id: String,
    verdict: String,
    task: String,
    ground_truth_actions: Vec<String>,
    predicted_actions: Vec<String>,
    error: String,
    final_answer: Option<String>,
}

#[derive(Deserialize)]
struct Measure {
    run_id: String,
    measure: String,
    num_episodes: u64,
    out_of: u64,
    share: Option<f64>,
}

pub fn write(
    output: &mut dyn Write,
    reports: Reports<'_>,
    selection: &Selection,
    runs: &[Score],
) -> Result<()> {
    let episodes: Vec<Episode> = reports.notable_episodes(selection)?.records()?;
    let measures: Vec<Measure> = reports.error_summary(selection)?.records()?;
    for run in runs {
        writeln!(output, "Run {}, {} tasks answered\n", printable(&run.run_id), run.answered())?;
        episodes.iter().filter(|it| it.run_id == run.run_id).try_for_each(|it| it.write(output))?;

        let row = |it: &Measure| {
            vec![it.measure.clone(), with_rate(it.num_episodes, it.share), it.out_of.to_string()]
        };
        let rows: Vec<_> = measures.iter().filter(|it| it.run_id == run.run_id).map(row).collect();
        write_table(
            output,
            vec![Column::text("measure"), Column::number("episodes"), Column::number("out of")],
            &rows,
        )?;
        writeln!(output)?;
    }
    Ok(())
}

impl Episode {
    fn write(&self, output: &mut dyn Write) -> io::Result<()> {
        writeln!(output, "{}: {}", printable(&self.task_id), self.verdict)?;
        let mut field = |label: &str, lines: &[String]| {
            let labels = [label].into_iter().chain(std::iter::repeat(""));
            labels
                .zip(lines)
                .try_for_each(|(label, line)| writeln!(output, "  {label:<7} {}", printable(line)))
        };
        let or_none = |actions: &[String]| {
            if actions.is_empty() { vec!["(no actions)".to_owned()] } else { actions.to_vec() }
        };
        field("task", std::slice::from_ref(&self.task))?;
        field("key", &or_none(&self.ground_truth_actions))?;
        field("agent", &or_none(&self.predicted_actions))?;
        field("error", Some(self.error.clone()).filter(|it| !it.is_empty()).as_slice())?;
        field("answer", self.final_answer.as_slice())?;
        writeln!(output)
    }
}
