//! The model registry: names, routes and prices.

use std::collections::HashMap;
use std::path::Path;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use workbench_core::episode::journal::Usage;
use workbench_core::error::InputError;
use workbench_core::table_file::{Column, Row, read_rows};

use super::Api;

/// The names that each column may have. [`read`] refers to a column by its position here.
const COLUMNS: [&[&str]; 18] = [
    &["model", "name"],
    &["label"],
    &["report_order"],
    &["vendor"],
    &["open_weights"],
    &["release_date"],
    &["provider"],
    &["model_id", "provider_id"],
    &["supports_temperature"],
    &["input_usd_per_mtok"],
    &["output_usd_per_mtok"],
    &["price_note"],
    &["api"],
    &["openrouter_id"],
    &["cached_read_usd_per_mtok"],
    &["cache_write_usd_per_mtok"],
    &["reasoning_api"],
    &["retirement_date"],
];

/// What a spreadsheet calls the row that sums up the others.
const SUMMARY_LABELS: [&str; 7] =
    ["total", "totals", "grand total", "subtotal", "sum", "average", "mean"];

/// One row of the registry. Prices are in dollars for a million tokens.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Model {
    pub model: String,
    pub label: Option<String>,
    pub report_order: Option<u16>,
    pub vendor: Option<String>,
    pub open_weights: Option<bool>,
    pub release_date: Option<Date>,
    pub provider: Option<String>,
    pub model_id: Option<String>,
    pub supports_temperature: Option<bool>,
    pub input_usd_per_mtok: Option<f64>,
    pub output_usd_per_mtok: Option<f64>,
    pub price_note: Option<String>,
    pub api: Option<Api>,
    pub openrouter_id: Option<String>,
    pub cached_read_usd_per_mtok: Option<f64>,
    pub cache_write_usd_per_mtok: Option<f64>,
    /// Takes the place of `api` when a reasoning effort is given, for a model whose usual API refuses one beside tools.
    pub reasoning_api: Option<Api>,
    /// The day on which its provider stops serving it.
    pub retirement_date: Option<Date>,
}

impl Model {
    /// The API for its own provider, if the registry names one.
    pub(super) fn api_for(&self, reasoning_effort: Option<&str>) -> Option<Api> {
        let is_reasoning = reasoning_effort.is_some_and(|it| it != "none");
        if is_reasoning { self.reasoning_api.or(self.api) } else { self.api }
    }

    /// What to tell a user whose requests go to `provider`, if that has retired the model. Other hosts have dates of their own.
    pub fn retirement_notice(&self, provider: &str) -> Option<String> {
        let date = self.retirement_date?;
        if self.provider.as_deref() != Some(provider) || jiff::Zoned::now().date() < date {
            return None;
        }
        Some(format!(
            "`{}` had its retirement date on {date}, so `{provider}` may refuse its requests",
            self.model
        ))
    }

    pub fn has_price(&self) -> bool {
        self.input_usd_per_mtok.is_some() && self.output_usd_per_mtok.is_some()
    }

    /// What a usage costs in dollars, as `internal.cost` in `sql/views/costs.sql` gives it once the run is stored.
    pub fn price(&self, usage: &Usage) -> Option<f64> {
        let [read, written] = [usage.cache_read_tokens, usage.cache_write_tokens]
            .map(|it| f64::from(it.unwrap_or(0)));
        let input_price = self.input_usd_per_mtok?;
        let parts = [
            (f64::from(usage.input_tokens?) - read - written) * input_price,
            read * self.cached_read_usd_per_mtok.unwrap_or(input_price),
            written * self.cache_write_usd_per_mtok.unwrap_or(input_price),
            f64::from(usage.output_tokens?) * self.output_usd_per_mtok?,
        ];
        Some(parts.iter().sum::<f64>() / 1e6)
    }
}

/// Reads a workspace's registry, which needs only the `model` column.
pub fn read(path: &Path) -> Result<Vec<Model>, InputError> {
    let columns = COLUMNS.map(|names| Column { names, is_required: names[0] == "model" });
    let mut seen = HashMap::new();
    let models = read_rows(path, &columns, |row| {
        let row = &row.unescaped_if(true);
        let label = row.text(0).trim_matches(|it: char| !it.is_alphanumeric()).to_lowercase();
        if SUMMARY_LABELS.contains(&label.as_str()) {
            return Ok(None);
        }
        let text = |at| Some(row.text(at).trim().to_owned()).filter(|it| !it.is_empty());
        let price = |at| match row.parsed::<f64>(at, "a number such as `2.50`")? {
            Some(price) if !(0.0..1e9).contains(&price) => {
                Err(row.error(format!("{price} cannot be a price")))
            }
            // Elsewhere that is an empty cell, which here would keep our price unnoticed.
            None if row.text(at).trim() == "NaN" => Err(row.error("NaN cannot be a price")),
            price => Ok(price),
        };
        let model = text(0).ok_or_else(|| row.error("`model` is empty"))?;
        if let Some(first) = seen.insert(model.clone(), row.place) {
            return Err(row.error(format!("`{model}` is listed twice, first in {first}")));
        }
        Ok(Some(Model {
            model,
            label: text(1),
            report_order: row.parsed(2, "a whole number")?,
            vendor: text(3),
            open_weights: row.parsed(4, "`true` or `false`")?,
            release_date: date_in(row, 5)?,
            provider: text(6),
            model_id: text(7),
            supports_temperature: row.parsed(8, "`true` or `false`")?,
            input_usd_per_mtok: price(9)?,
            output_usd_per_mtok: price(10)?,
            price_note: text(11),
            api: api_in(row, 12)?,
            openrouter_id: text(13),
            cached_read_usd_per_mtok: price(14)?,
            cache_write_usd_per_mtok: price(15)?,
            reasoning_api: api_in(row, 16)?,
            retirement_date: date_in(row, 17)?,
        }))
    })?;
    Ok(models.into_iter().flatten().collect())
}

fn date_in(row: &Row<'_>, column: usize) -> Result<Option<Date>, InputError> {
    let date = row.date(column)?;
    if date.is_some_and(|it| !(1900..2200).contains(&it.year())) {
        let name = COLUMNS[column][0];
        return Err(row.error(format!("the year of `{name}` is not from 1900 to 2199")));
    }
    Ok(date)
}

fn api_in(row: &Row<'_>, column: usize) -> Result<Option<Api>, InputError> {
    let text = row.text(column).trim();
    if text.is_empty() {
        return Ok(None);
    }
    <Api as clap::ValueEnum>::from_str(text, true).map(Some).map_err(|_| {
        let name = COLUMNS[column][0];
        row.error(format!("`{name}` is `{text}`, and not `chat`, `responses` or `messages`"))
    })
}
