//! `workbench costs`

use std::io::Write;

use anyhow::Result;
use clap::Args;
use indicatif::HumanCount;
use serde::Deserialize;
use workbench_core::counted;
use workbench_core::report::Sheet;

use super::choice::{RunChoice, check_models};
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

/// A row of the `costs` view.
#[derive(Deserialize)]
pub struct Cost {
    run_id: String,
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

impl Costs {
    pub fn run(mut self, location: &Location, output: &mut dyn Write) -> Result<()> {
        self.format = self.spreadsheet.applied_to(self.format)?;
        let workspace = location.open()?;
        let reports = workspace.reports();
        if self.published {
            return self.write_published(reports, output);
        }
        let names = reports.names()?;
        let selection = self.runs.unchecked(reports, &names);
        if let Some(suite) = &selection.suite {
            names.check("suite", suite)?;
        }
        let rows = reports.costs(&selection)?.collected()?;
        let mut costs: Vec<Cost> = rows.records()?;
        // A model that finished no episode is known only by its costs, so only a name without any can be wrong.
        if selection.models.iter().any(|name| costs.iter().all(|it| it.model != *name)) {
            check_models(reports, &names, &selection)?;
        }
        if !self.format.is_prose() {
            return self.format.write_collected(rows, output);
        }
        let is_narrowed = selection.suite.is_some()
            || selection.tool_selection.is_some()
            || !self.runs.models.is_empty();
        if costs.is_empty() && !is_narrowed {
            return self.write_published(reports, output);
        }
        let titles =
            ["run", "from", "episodes", "requests", "tokens in", "tokens out", "cost", "per task"];
        // In a terminal, the runs without token counts are left out.
        costs.sort_by_key(|it| it.basis.is_none());
        let num_known = costs.iter().filter(|it| it.basis.is_some()).count();
        let unknown = counted((costs.len() - num_known) as u64, "run");
        let sheet = Sheet::new("", &titles, costs.iter().map(Cost::row))
            .with_numbers(2..8)
            .with_optional(&["requests", "from", "episodes"])
            .with_short_form(num_known, &format!("No token counts were recorded for {unknown}."));
        Page::new(output, self.format).sheets(&[sheet])?;
        output.flush()?;
        if costs.iter().any(|it| it.basis.is_some() && it.cost_usd.is_none()) {
            messages::notice("give a model its prices in the workspace's `data/models.csv`");
        }
        Ok(())
    }

    fn write_published(&self, reports: Reports<'_>, output: &mut dyn Write) -> Result<()> {
        let Some(published) = reports.published(None)? else { return Ok(()) };
        if !self.format.is_prose() {
            return self.format.write_collected(published.rows, output);
        }
        Ok(Page::new(output, self.format).sheets(published.costs.as_slice())?)
    }
}

impl Cost {
    /// The cost in words, as `run` prints it when it ends.
    pub fn in_words(&self) -> String {
        let (Some(input), Some(output)) = (self.input_tokens, self.output_tokens) else {
            return "unknown, since no tokens were reported".to_owned();
        };
        let mut text = match self.cost_usd {
            Some(cost) => format!("${cost:.4}"),
            None => "unknown, since a model has no price,".to_owned(),
        };
        text += &format!(" for {input:.0} tokens in");
        if let Some(cached) = self.cache_read_tokens.filter(|it| *it > 0.0) {
            text += &format!(" ({cached:.0} from the cache)");
        }
        text += &format!(" and {output:.0} out in {}", counted(self.num_costed, "episode"));
        text += match (self.basis.as_deref(), self.price_basis.as_deref()) {
            (Some("usage"), Some("billed")) => ", as billed",
            (Some("usage"), Some("mixed")) => ", as billed where that was given",
            (Some("usage"), _) => "",
            _ => ", estimated from traces",
        };
        if let Some(cost) = self.role_cost_usd {
            text += &format!("; ${cost:.4} of that went to the host");
        }
        if let Some(cost) = self.open_cost_usd {
            text += &format!("; ${cost:.4} of that went to attempts that did not finish");
        }
        text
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
        let whole = |count: Option<f64>| {
            count.map(|it| HumanCount(it.round() as u64).to_string()).unwrap_or_default()
        };
        let mut episodes = self.num_costed.to_string();
        if self.num_costed != self.num_episodes {
            episodes += &format!(" of {}", self.num_episodes);
        }
        let missing = if self.basis.is_some() { "no price" } else { "" };
        vec![
            self.run_id.clone(),
            basis.to_owned(),
            episodes,
            whole(self.num_requests.map(|it| it as f64)),
            whole(self.input_tokens),
            whole(self.output_tokens),
            self.cost_usd.map_or(missing.to_owned(), |it| format!("${it:.2}")),
            self.cost_per_task_usd.map(|it| format!("${it:.4}")).unwrap_or_default(),
        ]
    }
}
