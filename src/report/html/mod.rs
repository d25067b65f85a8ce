//! The report: one HTML file that needs no network.
//!
//! Every text from a task or a model travels as JSON and is shown with `textContent`, so it stays text.

mod grid;

use std::io::{Read, Write};
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Export, Figures, Reports};
use crate::base::error::{Error, Result};
use crate::base::event::{Event, Observer};
use crate::base::whole_file;
use grid::Grid;

const OUR_MARK: &str = "<!doctype html>\n<!-- Written by workbench -->\n";
const SCRIPT: &str = include_str!("report.js");

impl Reports<'_> {
    /// Writes the leaderboard's runs with the figures and every episode's explanation. Returns how
    /// many episodes that was.
    pub(crate) fn export_report(
        self,
        export: &Export,
        figures: &Figures,
        observer: &Observer,
    ) -> Result<u64> {
        let selection = export.selection();
        let mut runs: Vec<Value> = self.leaderboard(&selection)?.records()?;
        let total = runs.iter().filter_map(|run| run["num_episodes"].as_u64()).sum();
        let (scores, sheets) = (
            self.agentbench_scores(&selection)?.records::<Value>()?,
            self.agentbench_sheets(&selection)?,
        );
        runs.extend(scores.iter().map(|it| json!({"suite": it["suite"], "run_id": it["run_id"], "model": it["agent"], "tool_selection": "all", "is_complete": true})));
        runs.dedup();
        let run_ids: Vec<_> = runs.iter().filter_map(|run| run["run_id"].as_str()).collect();
        if runs.is_empty() {
            return Err(Error::Nothing("runs to report on".to_owned()));
        }
        export.check_replaceable(&export.path, is_ours)?;

        whole_file::write(&export.path, |file| {
            let page = include_str!("page.html")
                .replace("{script_hash}", &BASE64_STANDARD.encode(Sha256::digest(SCRIPT)))
                .replace("{style}", include_str!("report.css"));
            write!(file, "{OUR_MARK}{page}")?;

            let mut grid = Grid::new(file, &run_ids);
            self.for_each_explanation(&run_ids, None, |it| {
                observer(Event::Progress { stage: "explaining", done: grid.num_episodes, total });
                grid.add_episode(&it, &export.rules)
            })?;
            observer(Event::Progress { stage: "explaining", done: total, total });
            self.samples(&run_ids, None)?.try_for_each_record(|it| grid.add_sample(&it))?;
            let (done, tasks) = (grid.num_episodes, grid.finish()?);

            let figures = figures
                .drawn
                .iter()
                .map(|it| json!({"name": it.name, "svg": BASE64_STANDARD.encode(it.svg())}));
            let data = json!({"rules": export.rules, "runs": runs, "sheets": sheets, "tasks": tasks, "figures": figures.collect::<Vec<_>>()});
            write_data(file, "data", &data)?;
            write!(file, "<script>{SCRIPT}</script>\n</body>\n</html>\n")?;
            Ok(done)
        })
    }
}

/// Without a `<`, nothing can end the element early.
fn write_data(file: &mut impl Write, id: &str, data: &Value) -> Result<()> {
    let json = serde_json::to_string(data)?.replace('<', "\\u003c");
    Ok(writeln!(file, "<script type=\"application/json\" id=\"{id}\">{json}</script>")?)
}

fn is_ours(path: &Path) -> bool {
    let mut start = [0; OUR_MARK.len()];
    std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == OUR_MARK.as_bytes()
}
