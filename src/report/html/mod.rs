//! The report: one HTML file that needs no network.
//!
//! Every text from a task or a model travels as compressed JSON and is shown with `textContent`, so it stays text.
//! The page unpacks an index when it opens, and any other block when a reader asks for what is in it.
//!
//! Three threads share the work. One explains the episodes, one packs them, and one sums up whole runs.

mod comparisons;
mod episodes;
mod runs;
mod summaries;

use std::fs::File;
use std::io::{BufWriter, Read, Seek, Write};
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use episodes::{Episodes, TaskRow};
use flate2::Compression;
use flate2::write::GzEncoder;
use runs::ShownRun;
use serde::Serialize;
use sha2::{Digest, Sha256};
use summaries::Overview;
use workbench_core::error::{Error, Result};
use workbench_core::event::{Event, Observer};
use workbench_core::report::Depth;
use workbench_core::whole_file;

use super::{Explanation, Export, Reports, spool_beside};

const OUR_MARK: &str = "<!doctype html>\n<!-- Written by workbench -->\n";
const SCRIPT: &str = concat!(
    include_str!("script/elements.js"),
    include_str!("script/terms.js"),
    include_str!("script/scores.js"),
    include_str!("script/figures.js"),
    include_str!("script/search.js"),
    include_str!("script/tasks.js"),
    include_str!("script/compare.js"),
    include_str!("script/transcript.js"),
    include_str!("script/episode.js"),
    include_str!("script/main.js"),
);
/// How many episodes go to the packing thread together. Waking it for each would take longer than packing does.
const EPISODES_AT_ONCE: usize = 128;
/// How many such lots may wait to be packed, which bounds memory.
const MAX_WAITING_LOTS: usize = 8;
/// Of gzip's 1 to 9. The higher ones take far longer, and make the file little smaller.
const COMPRESSION_LEVEL: u32 = 3;

/// What the page unpacks when it opens.
#[derive(Serialize)]
struct Index<'a> {
    runs: &'a [ShownRun<'a>],
    tasks: Vec<TaskRow>,
    #[serde(flatten)]
    overview: Overview,
}

impl Reports<'_> {
    /// Writes the runs that `evaluate` shows, with their figures and every episode. Returns how many episodes that was.
    pub(crate) fn export_report(self, export: &Export, observer: &Observer) -> Result<u64> {
        let selection = &export.runs;
        let names = self.names()?;
        names.check_selection(selection)?;
        let scores = self.scores(selection)?;
        let groups = scores.groups.as_slice();
        if groups.is_empty() {
            return Err(Error::Nothing("runs to report on".to_owned()));
        }
        export.check_replaceable(&export.path, is_ours)?;
        let runs = ShownRun::all_of(groups)?;
        // The episodes wait in a file until the index that comes before them is known.
        let mut spool = spool_beside(&export.path)?;

        let summing_store = self.store.another_reader()?;
        let packing_store = self.store.another_reader()?;
        let (sender, receiver) = sync_channel(MAX_WAITING_LOTS);
        let (packed, explained, summaries) = std::thread::scope(|scope| {
            let summing = scope.spawn(|| {
                let store = summing_store;
                Reports::new(&store).summaries(&names, selection, groups, &runs)
            });
            let packing = scope.spawn(|| {
                let store = packing_store;
                Reports::new(&store).pack_episodes(receiver, &runs, export, &mut spool, observer)
            });
            let explained = self.send_episodes(&runs, &selection.rules, sender);
            let packed = packing.join().unwrap_or_else(|panic| resume_unwind(panic));
            (packed, explained, summing.join().unwrap_or_else(|panic| resume_unwind(panic)))
        });
        // A failure to pack stops the explaining too, and is then the cause to report.
        let (tasks, count) = packed?;
        explained?;
        let summaries = summaries?;
        let index = block("index", &Index { runs: &runs, tasks, overview: summaries.overview })?;

        whole_file::write(&export.path, |file| {
            let page = include_str!("page.html")
                .replace("{script_hash}", &BASE64_STANDARD.encode(Sha256::digest(SCRIPT)))
                .replace("{style}", include_str!("report.css"));
            // The script comes before the bulk, so that the page works while the rest is read.
            writeln!(file, "{OUR_MARK}{page}{index}<script>{SCRIPT}</script>")?;
            spool.rewind()?;
            std::io::copy(spool.get_mut(), file)?;
            writeln!(file, "{}</body>\n</html>", summaries.blocks)?;
            Ok(count)
        })
    }

    fn send_episodes(
        self,
        runs: &[ShownRun<'_>],
        rules: &str,
        sender: SyncSender<Vec<Explanation>>,
    ) -> Result<()> {
        let runs = runs.iter().map(|it| it.run.clone()).collect();
        let send = |lot| {
            sender.send(lot).map_err(|_| Error::Output(std::io::ErrorKind::BrokenPipe.into()))
        };
        let mut lot = Vec::new();
        self.for_each_explanation(runs, rules, Depth::Diagnosis, &mut |episode| {
            lot.push(episode);
            if lot.len() < EPISODES_AT_ONCE { Ok(()) } else { send(std::mem::take(&mut lot)) }
        })?;
        send(lot)
    }

    /// Writes the episodes to the spool as they come. Returns the index's rows, and how many episodes there were.
    fn pack_episodes(
        self,
        explained: Receiver<Vec<Explanation>>,
        runs: &[ShownRun<'_>],
        export: &Export,
        spool: &mut BufWriter<File>,
        observer: &Observer,
    ) -> Result<(Vec<TaskRow>, u64)> {
        let run_ids: Vec<&str> = runs.iter().map(|it| it.run_id).collect();
        let outcomes = self.outcomes(&run_ids, &export.runs.rules)?;
        let total = outcomes.len() as u64;
        let show = |done: u64| observer(Event::Progress { stage: "explaining", done, total });
        let withheld = self.withheld_text(export.includes_browsing_text)?;
        let mut episodes = Episodes::new(&run_ids, outcomes, withheld, spool);
        let mut count: u64 = 0;
        for episode in explained.into_iter().flatten() {
            count += 1;
            show(count.min(total));
            episodes.add(episode)?;
        }
        show(total);
        Ok((episodes.finish()?, count))
    }
}

/// An element that holds the data as JSON, gzipped, in Base64, in which nothing can end it early.
fn block(name: &str, data: &impl Serialize) -> Result<String> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(COMPRESSION_LEVEL));
    encoder.write_all(&serde_json::to_vec(data)?)?;
    let text = BASE64_STANDARD.encode(encoder.finish()?);
    Ok(format!("<script type=\"text/plain\" id=\"block-{name}\">{text}</script>\n"))
}

fn is_ours(path: &Path) -> bool {
    let mut start = [0; OUR_MARK.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == OUR_MARK.as_bytes()
}
