//! `workbench explain RUN`, which counts a run's failures by kind.

use std::io::Write;

use anyhow::Result;
use serde::Deserialize;
use workbench_core::shortened;

use super::grid::Column;
use super::output::Format;
use super::page::Page;
use crate::{Reports, Run};

#[derive(Deserialize)]
struct Kind {
    kind: String,
    num_failures: u64,
    share: f64,
    example_ids: Vec<String>,
}

#[derive(Deserialize)]
struct Template {
    template: String,
    num_failures: u64,
    num_episodes: u64,
    kind: String,
    example_id: String,
}

/// Empty `rules` are the suite's own.
pub fn write(
    reports: Reports<'_>,
    run: &Run,
    rules: &str,
    format: Format,
    output: &mut dyn Write,
) -> Result<()> {
    if !format.is_prose() {
        return format.write_rows(reports.failure_kinds_under(run, rules)?, output);
    }
    let (mut page, kinds) =
        (Page::new(output, format), reports.failure_kinds_under(run, rules)?.records::<Kind>()?);
    if kinds.is_empty() {
        return Ok(page.text(format!("{} failed no task that it answered.", run.run_id))?);
    }
    let under = match reports.rules_for(rules, Some(&run.suite))? {
        _ if run.is_agentbench => String::new(),
        rules => format!(", under the {rules} rules"),
    };
    page.text(format!("How {} failed{under}", run.run_id))?;
    let row = |it: Kind| {
        vec![
            it.kind,
            it.num_failures.to_string(),
            format!("{:.1}%", 100.0 * it.share),
            it.example_ids.join(" "),
        ]
    };
    let columns = vec![
        Column::text("kind"),
        Column::number("failures"),
        Column::number("share"),
        Column::text("examples"),
    ];
    page.table(columns, &kinds.into_iter().map(row).collect::<Vec<_>>())?;

    let group = if run.is_agentbench { "task set" } else { "template" };
    page.text(format!("The worst {group}s"))?;
    let row = |it: Template| {
        vec![
            format!("{} of {}", it.num_failures, it.num_episodes),
            it.kind,
            it.example_id,
            shortened(it.template.trim(), 100),
        ]
    };
    let columns =
        [&[Column::number("failures")], &["mostly", "example", group].map(Column::text)[..]]
            .concat();
    Ok(page.table(
        columns,
        &reports.worst_templates(run, rules)?.records()?.into_iter().map(row).collect::<Vec<_>>(),
    )?)
}
