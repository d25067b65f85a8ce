//! `workbench costs`

use std::io::Write;

use anyhow::Result;
use clap::Args;
use serde::Deserialize;

use super::choice::RunChoice;
use super::grid::Column;
use super::output::{Format, Spreadsheet};
use super::page::Page;
use super::{Location, messages};
use crate::Reports;

#[derive(Args)]
pub struct Costs {
    #[command(flatten)]
    runs: RunChoice,
    /// Upstream's estimates for its 24 models instead
    #[arg(long, conflicts_with_all = ["suite", "models", "tool_selection"])]
    published: bool,
    /// How to print the costs
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    spreadsheet: Spreadsheet,
}

#[derive(Deserialize)]
pub struct Cost {
    pub run_id: String,
    pub model: String,
    basis: Option<String>,
    num_episodes: u64,
    num_costed: u64,
    num_requests: Option<u64>,
    input_tokens: Option<f64>,
    output_tokens: Option<f64>,
    cost_usd: Option<f64>,
    cost_per_task_usd: Option<f64>,
    cache_read_tokens: Option<f64>,
    price_basis: Option<String>,
    role_cost_usd: Option<f64>,
    open_cost_usd: Option<f64>,
}

#[derive(Deserialize)]
struct PublishedCost {
    label: String,
    cost_usd: f64,
    cost_per_task_usd: f64,
}

impl Costs {
    pub fn run(mut self, location: &Location, output: &mut dyn Write) -> Result<()> {
        self.format = self.spreadsheet.applied_to(self.format)?;
        let workspace = location.open()?;
        let reports = workspace.reports();
        let selection = self.runs.lenient(reports);
        let costs: Vec<Cost> = reports.costs_of(&selection)?.records()?;
        // A model that finished no episode is known only by its costs, so only a name without any can be wrong.
        if selection.models.iter().any(|name| costs.iter().all(|it| it.model != *name)) {
            self.runs.selection(reports)?;
        }
        if !self.format.is_prose() {
            return self.format.write_rows(
                if self.published { reports.published() } else { reports.costs_of(&selection) }?,
                output,
            );
        }
        let is_narrowed = selection.suite.is_some()
            || selection.tool_selection.is_some()
            || !self.runs.models.is_empty();
        if self.published || (costs.is_empty() && !is_narrowed) {
            return write_published(reports, &mut Page::new(output, self.format));
        }
        let numbers = ["episodes", "requests", "tokens in", "tokens out", "cost", "per task"]
            .map(Column::number);
        let columns = [&["run", "from"].map(Column::text)[..], &numbers].concat();
        Page::new(output, self.format)
            .table(columns, &costs.iter().map(Cost::row).collect::<Vec<_>>())?;
        output.flush()?;
        if costs.iter().any(|it| it.basis.is_some() && it.cost_usd.is_none()) {
            messages::notice("give a model its prices in the workspace's `data/models.csv`");
        }
        Ok(())
    }
}

impl Cost {
    pub fn in_words(&self) -> String {
        let Some((input, output)) = self.input_tokens.zip(self.output_tokens) else {
            return "unknown, since no tokens were reported".to_owned();
        };
        let price = self
            .cost_usd
            .map_or("unknown, since a model has no price,".to_owned(), |it| format!("${it:.4}"));
        let basis = match (self.basis.as_deref(), self.price_basis.as_deref()) {
            (Some("usage"), Some("billed")) => ", as billed",
            (Some("usage"), Some("mixed")) => ", as billed where that was given",
            (Some("usage"), _) => "",
            _ => ", estimated from traces",
        };
        let cached = self
            .cache_read_tokens
            .filter(|it| *it > 0.0)
            .map(|it| format!(" ({it:.0} from the cache)"))
            .unwrap_or_default();
        let roles = self
            .role_cost_usd
            .map(|it| format!("; ${it:.4} of that went to the host"))
            .unwrap_or_default();
        let open = self
            .open_cost_usd
            .map(|it| format!("; ${it:.4} of that went to attempts that did not finish"));
        let open = open.unwrap_or_default();
        format!(
            "{price} for {input:.0} tokens in{cached} and {output:.0} out in {}{basis}{roles}{open}",
            messages::counted(self.num_costed, "episode")
        )
    }

    fn row(&self) -> Vec<String> {
        let basis = match self.basis.as_deref() {
            Some("usage") => match self.price_basis.as_deref() {
                Some("billed") => "the provider's bill",
                Some("mixed") => "bills and recorded usage",
                _ => "recorded usage",
            },
            Some(_) => "traces (estimate)",
            None => "no token counts in and out",
        };
        let whole = |count: Option<f64>| count.map(|it| format!("{it:.0}")).unwrap_or_default();
        let missing = if self.basis.is_some() { "no price" } else { "" };
        vec![
            self.run_id.clone(),
            basis.to_owned(),
            format!("{} of {}", self.num_costed, self.num_episodes),
            whole(self.num_requests.map(|it| it as f64)),
            whole(self.input_tokens),
            whole(self.output_tokens),
            self.cost_usd.map_or(missing.to_owned(), |it| format!("${it:.2}")),
            self.cost_per_task_usd.map(|it| format!("${it:.4}")).unwrap_or_default(),
        ]
    }
}

fn write_published(reports: Reports<'_>, page: &mut Page<'_>) -> Result<()> {
    let mut costs: Vec<PublishedCost> = reports.published()?.records()?;
    costs.sort_by(|left, right| right.cost_usd.total_cmp(&left.cost_usd));
    let row = |it: &PublishedCost| {
        vec![
            it.label.clone(),
            format!("${:.2}", it.cost_usd),
            format!("${:.4}", it.cost_per_task_usd),
        ]
    };
    page.text("Published by upstream: its estimates for the 690 tasks of suite v2")?;
    let columns = vec![Column::text("model"), Column::number("cost"), Column::number("per task")];
    Ok(page.table(columns, &costs.iter().map(row).collect::<Vec<_>>())?)
}
