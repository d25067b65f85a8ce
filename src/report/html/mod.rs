//! The report: one HTML file that needs no network.
//!
//! Every text from a task or a model travels as compressed JSON and is shown with `textContent`, so it stays text.
//! The page unpacks an index when it opens, and any other block when a reader asks for what is in it.

mod episodes;

use std::collections::{BTreeSet, HashMap};
use std::io::{Read, Write};
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use episodes::Episodes;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use workbench_core::error::{Error, Result};
use workbench_core::event::{Event, Observer};
use workbench_core::report::Detail;
use workbench_core::whole_file;
use workbench_office::report::domain_results;

use super::{Export, Figure, Reports, Selection};

const OUR_MARK: &str = "<!doctype html>\n<!-- Written by workbench -->\n";
const SCRIPT: &str = concat!(
    include_str!("script/elements.js"),
    include_str!("script/scores.js"),
    include_str!("script/tasks.js"),
    include_str!("script/compare.js"),
    include_str!("script/episode.js"),
    include_str!("script/main.js"),
);

impl Reports<'_> {
    /// Writes the leaderboard's runs with their figures and every episode. Returns how many episodes that was.
    pub(crate) fn export_report(self, export: &Export, observer: &Observer) -> Result<u64> {
        let selection = export.runs.clone();
        self.names()?.check_selection(&selection)?;
        let scores = self.scores(&selection)?;
        let mut runs: Vec<Value> = Vec::new();
        let mut sheets = Vec::new();
        let mut total: u64 = 0;
        for group in &scores.groups {
            let rows: Vec<Value> = group.rows.records()?;
            let size = |it: &Value| it["num_episodes"].as_u64().or(it["num_samples"].as_u64());
            total += rows.iter().filter_map(size).sum::<u64>();
            if group.runs.iter().all(|run| run.has_rule_sets) {
                runs.extend(rows);
                continue;
            }
            sheets.extend(scores.sheets_of(group, Detail::default())?);
            for run in &group.runs {
                runs.push(json!({"suite": run.suite, "run_id": run.run_id, "model": run.model, "tool_selection": "all", "is_complete": true}));
            }
        }
        if runs.is_empty() {
            return Err(Error::Nothing("runs to report on".to_owned()));
        }
        export.check_replaceable(&export.path, is_ours)?;

        let run_ids: Vec<_> = runs.iter().filter_map(|run| run["run_id"].as_str()).collect();
        let withheld = self.withheld_text(export.includes_browsing_text)?;
        let mut episodes =
            Episodes::new(&run_ids, self.outcomes(&run_ids, &export.runs.rules)?, withheld);
        let show = |done: u64| {
            observer(Event::Progress { stage: "explaining", done: done.min(total), total })
        };
        let rules = &export.runs.rules;
        self.for_each_explanation(scores.runs().cloned().collect(), rules, &mut |it| {
            episodes.add_explanation(it, rules).map(show)
        })?;
        show(total);
        let (count, tasks, mut blocks) = episodes.finish()?;

        let mut figures = HashMap::new();
        for suite in runs.iter().filter_map(|run| run["suite"].as_str()).collect::<BTreeSet<_>>() {
            let drawn = self
                .figures(&Selection { suite: Some(suite.to_owned()), ..selection.clone() }, None)?
                .drawn;
            figures.insert(suite, blocks.len());
            blocks.push(packed(
                &drawn.iter().filter(|it| it.suite == suite).map(described).collect::<Vec<_>>(),
            )?);
        }
        let listed = serde_json::to_string(&run_ids)?;
        let select = |sql| self.store.records::<Value>(sql, &[&listed, &export.runs.rules]);
        blocks.push(packed(&select(sql!("report/page", "pairs"))?)?);
        let index = packed(&json!({
            "runs": runs,
            "sheets": sheets,
            "domains": domain_results(self.store, &selection, &run_ids)?.records::<Value>()?,
            "templates": select(sql!("report/page", "templates"))?,
            "kinds": select(sql!("report/page", "kinds"))?,
            "tasks": tasks,
            "figures": figures.into_iter().collect::<BTreeSet<_>>(),
            "pairs": blocks.len() - 1,
        }))?;

        whole_file::write(&export.path, |file| {
            let page = include_str!("page.html")
                .replace("{script_hash}", &BASE64_STANDARD.encode(Sha256::digest(SCRIPT)))
                .replace("{style}", include_str!("report.css"));
            // The script comes before the bulk, so that the page works while the rest is read.
            writeln!(
                file,
                "{OUR_MARK}{page}<script type=\"text/plain\" id=\"block-index\">{index}</script>\n<script>{SCRIPT}</script>"
            )?;
            for (number, block) in blocks.iter().enumerate() {
                writeln!(
                    file,
                    "<script type=\"text/plain\" id=\"block-{number}\">{block}</script>"
                )?;
            }
            writeln!(file, "</body>\n</html>")?;
            Ok(count)
        })
    }
}

fn described(figure: &Figure) -> Value {
    let reader =
        csv::ReaderBuilder::new().has_headers(false).from_reader(figure.data[0].as_slice());
    let rows: Vec<Vec<String>> = reader.into_deserialize().map_while(Result::ok).collect();
    json!({"words": figure.words, "svg": figure.svg(), "rows": rows})
}

/// JSON, gzipped, in Base64, in which nothing can end its element early.
fn packed(data: &impl Serialize) -> Result<String> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(&serde_json::to_vec(data)?)?;
    Ok(BASE64_STANDARD.encode(encoder.finish()?))
}

fn is_ours(path: &Path) -> bool {
    let mut start = [0; OUR_MARK.len()];
    std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == OUR_MARK.as_bytes()
}
