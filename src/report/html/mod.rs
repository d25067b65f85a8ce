//! The report: one HTML file that needs no network.
//!
//! Every text from a task or a model travels as compressed JSON and is shown with `textContent`, so it stays text.
//! The page unpacks an index when it opens, and any other block when a reader asks for what is in it.

mod episodes;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufWriter, Read, Seek, Write};
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use episodes::{Episodes, TaskRow};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use workbench_core::error::{Error, Result};
use workbench_core::event::{Event, Observer};
use workbench_core::report::{Depth, Detail};
use workbench_core::whole_file;

use super::figures::Wanted;
use super::names::Names;
use super::scores::Scores;
use super::{Export, Figure, Reports, Run, Selection, spool_beside};

const OUR_MARK: &str = "<!doctype html>\n<!-- Written by workbench -->\n";
const SCRIPT: &str = concat!(
    include_str!("script/elements.js"),
    include_str!("script/scores.js"),
    include_str!("script/tasks.js"),
    include_str!("script/compare.js"),
    include_str!("script/episode.js"),
    include_str!("script/main.js"),
);

/// What the page unpacks when it opens.
#[derive(Serialize)]
struct Index {
    /// The tasks are kept apart, since their marks, one for each episode, would take many times the memory as a `Value`.
    tasks: Vec<TaskRow>,
    #[serde(flatten)]
    others: Value,
}

/// What the page shows of whole runs. It is worked out while the episodes are explained.
#[derive(Default)]
struct Summaries {
    figures: Vec<Figure>,
    templates: Vec<Value>,
    pairs: Vec<Value>,
}

/// The page's blocks, which wait in a file until the index that comes before them is known.
pub struct Blocks {
    spool: BufWriter<File>,
    count: usize,
}

impl Reports<'_> {
    /// Writes the runs that `evaluate` shows, with their figures and every episode. Returns how many episodes that was.
    pub(crate) fn export_report(self, export: &Export, observer: &Observer) -> Result<u64> {
        let selection = &export.runs;
        let names = self.names()?;
        names.check_selection(selection)?;
        let scores = self.scores(selection)?;
        if scores.groups.is_empty() {
            return Err(Error::Nothing("runs to report on".to_owned()));
        }
        export.check_replaceable(&export.path, is_ours)?;
        let mut index = scores_as_index(&scores)?;
        let mut blocks = Blocks { spool: spool_beside(&export.path)?, count: 0 };

        let rows = index["runs"].as_array().into_iter().flatten();
        let run_ids: Vec<&str> = rows.filter_map(|run| run["run_id"].as_str()).collect();
        let suites: BTreeSet<&str> = scores.runs().map(|run| run.suite.as_str()).collect();
        let suites = Vec::from_iter(suites);
        let runs = scores.runs().cloned().collect();
        let reader = self.store.another_reader()?;
        let mut summaries = Ok(Summaries::default());
        let explained = std::thread::scope(|scope| {
            scope.spawn(|| {
                let reader = reader;
                summaries = Reports::new(&reader).summaries(&names, selection, &suites, &run_ids);
            });
            self.add_episodes(runs, &run_ids, export, &mut blocks, observer)
        });
        let (tasks, count) = explained?;
        let Summaries { figures, templates, pairs } = summaries?;

        let mut figure_blocks = Vec::new();
        for &suite in &suites {
            let figures: Vec<Value> =
                figures.iter().filter(|it| it.suite == suite).map(figure_as_json).collect();
            figure_blocks.push((suite, blocks.add(&figures)?));
        }
        index["templates"] = templates.into();
        index["figures"] = json!(figure_blocks);
        index["pairs"] = blocks.add(&pairs)?.into();
        let index = pack(&Index { tasks, others: index })?;

        whole_file::write(&export.path, |file| {
            let page = include_str!("page.html")
                .replace("{script_hash}", &BASE64_STANDARD.encode(Sha256::digest(SCRIPT)))
                .replace("{style}", include_str!("report.css"));
            // The script comes before the bulk, so that the page works while the rest is read.
            writeln!(
                file,
                "{OUR_MARK}{page}<script type=\"text/plain\" id=\"block-index\">{index}</script>\n<script>{SCRIPT}</script>"
            )?;
            blocks.spool.rewind()?;
            std::io::copy(blocks.spool.get_mut(), file)?;
            writeln!(file, "</body>\n</html>")?;
            Ok(count)
        })
    }

    /// Writes every episode of the runs to the blocks. Returns the index's rows, and how many episodes there were.
    fn add_episodes(
        self,
        runs: Vec<Run>,
        run_ids: &[&str],
        export: &Export,
        blocks: &mut Blocks,
        observer: &Observer,
    ) -> Result<(Vec<TaskRow>, u64)> {
        let rules = &export.runs.rules;
        let outcomes = self.outcomes(run_ids, rules)?;
        let total = outcomes.len() as u64;
        let show = |done: u64| observer(Event::Progress { stage: "explaining", done, total });
        let withheld = self.withheld_text(export.includes_browsing_text)?;
        let mut episodes = Episodes::new(run_ids, outcomes, withheld, blocks);
        let mut count: u64 = 0;
        self.for_each_explanation(runs, rules, Depth::Diagnosis, &mut |episode| {
            count += 1;
            show(count.min(total));
            episodes.add(episode)
        })?;
        show(total);
        Ok((episodes.finish()?, count))
    }

    fn summaries(
        self,
        names: &Names,
        selection: &Selection,
        suites: &[&str],
        run_ids: &[&str],
    ) -> Result<Summaries> {
        let listed = serde_json::to_string(run_ids)?;
        let select = |sql| self.store.records::<Value>(sql, &[&listed, &selection.rules]);
        Ok(Summaries {
            figures: self.draw_figures(names, selection, Wanted::OfSuites(suites))?.drawn,
            templates: select(sql!("report/page", "templates"))?,
            pairs: select(sql!("report/page", "pairs"))?,
        })
    }
}

impl Blocks {
    /// Writes a block to the spool, and returns its number.
    fn add(&mut self, data: &impl Serialize) -> Result<usize> {
        let number = self.count;
        let text = pack(data)?;
        writeln!(self.spool, "<script type=\"text/plain\" id=\"block-{number}\">{text}</script>")?;
        self.count += 1;
        Ok(number)
    }
}

/// The runs in their order, and their scores. The page lays out the rows of those that rule sets judge, and is given sheets for the rest.
fn scores_as_index(scores: &Scores<'_>) -> Result<Value> {
    let mut runs: Vec<Value> = Vec::new();
    let mut sheets = Vec::new();
    for group in &scores.groups {
        if group.runs.iter().all(|run| run.has_rule_sets) {
            runs.extend(group.rows.records::<Value>()?);
            continue;
        }
        sheets.extend(scores.sheets_of(group, Detail::default())?);
        for run in &group.runs {
            runs.push(json!({"suite": run.suite, "run_id": run.run_id, "model": run.model, "tool_selection": "all", "is_complete": true}));
        }
    }
    let domains: Vec<Value> =
        match scores.detail_rows(Detail { is_by_domain: true, ..Detail::default() })? {
            Some(rows) => rows.records()?,
            None => Vec::new(),
        };
    Ok(json!({"runs": runs, "sheets": sheets, "domains": domains}))
}

fn figure_as_json(figure: &Figure) -> Value {
    let reader =
        csv::ReaderBuilder::new().has_headers(false).from_reader(figure.exact_csv.as_slice());
    let rows: Vec<Vec<String>> = reader.into_deserialize().map_while(Result::ok).collect();
    json!({"words": figure.description, "svg": figure.svg(), "rows": rows})
}

/// JSON, gzipped, in Base64, in which nothing can end its element early.
fn pack(data: &impl Serialize) -> Result<String> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(&serde_json::to_vec(data)?)?;
    Ok(BASE64_STANDARD.encode(encoder.finish()?))
}

fn is_ours(path: &Path) -> bool {
    let mut start = [0; OUR_MARK.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == OUR_MARK.as_bytes()
}
