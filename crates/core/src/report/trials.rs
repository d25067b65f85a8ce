//! How reliably runs pass, over repeated trials.

use serde::Deserialize;

use super::Sheet;

/// A row of `trial_results`.
#[derive(Deserialize)]
pub struct Trials {
    pub run_id: String,
    /// Its run's id, with the task set if the run has several.
    name: String,
    k: u64,
    pass_hat_k: f64,
    pass_at_k: f64,
}

impl Trials {
    /// A table of the rows, if there are any.
    pub fn sheet<'a>(trials: impl IntoIterator<Item = &'a Trials>) -> Option<Sheet> {
        let percent = |rate: f64| format!("{:.2}%", 100.0 * rate);
        let rows = trials.into_iter().map(|it| {
            vec![it.name.clone(), it.k.to_string(), percent(it.pass_hat_k), percent(it.pass_at_k)]
        });
        let heading = "Repeated trials: the chance that all of k pass, and that any does";
        let sheet = Sheet::new(heading, &["run", "k", "pass^k", "pass@k"], rows);
        (!sheet.rows.is_empty()).then(|| sheet.with_numbers(1..4))
    }
}
