//! Finds text in transcripts.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{AsArray, BooleanArray, RecordBatch, StringArray};
use arrow::compute::filter_record_batch;
use regex::Regex;
use workbench_core::database::CollectedRows;
use workbench_core::error::{Error, Result};
use workbench_core::report::json_list;
use workbench_core::shortened;

use super::{Reports, Run, Selection};

/// What to look for, and where.
pub struct Search {
    pub pattern: Regex,
    pub runs: Selection,
    /// Empty for every role.
    pub roles: Vec<String>,
    pub is_failures_only: bool,
    pub max_hits: usize,
    /// In characters.
    pub excerpt_length: usize,
}

pub struct Hits {
    /// A row for each message that matches.
    pub rows: CollectedRows,
    pub num_rows: usize,
    /// Whether the search stopped at its limit, with more to find.
    pub has_more: bool,
}

impl Reports<'_> {
    /// Searches every chosen run, whether or not it is its model's latest. Only one is in memory at a time.
    pub(crate) fn search(self, search: &Search) -> Result<Hits> {
        let roles = json_list(&search.roles);
        let mut schema = None;
        let mut batches = Vec::new();
        let mut num_rows = 0;
        let mut has_more = false;
        'runs: for run in self.searched_runs(&search.runs)? {
            let texts = self.store.select(
                sql!("report/search"),
                &[
                    &run.whole_id(),
                    &run.task_set,
                    &roles,
                    &search.is_failures_only,
                    &search.runs.rules,
                ],
            )?;
            schema = Some(texts.schema());
            for batch in texts {
                let found = search.hits_in(&batch?)?;
                let num_kept = found.num_rows().min(search.max_hits - num_rows);
                batches.push(found.slice(0, num_kept));
                num_rows += num_kept;
                if num_kept < found.num_rows() {
                    has_more = true;
                    break 'runs;
                }
            }
        }
        let schema = schema.ok_or_else(|| Error::Nothing("such run to search".to_owned()))?;
        Ok(Hits { rows: CollectedRows { schema, batches }, num_rows, has_more })
    }

    /// The selected runs, and any single task sets that the selection names.
    fn searched_runs(self, selection: &Selection) -> Result<Vec<Run>> {
        self.names()?.check_selection(selection)?;
        let mut runs = self.selected_runs(selection)?;
        for run_id in &selection.run_ids {
            let run = self.find_run(run_id, None)?;
            if run.task_set.is_some() && !runs.iter().any(|it| it.run_id == run.whole_id()) {
                runs.push(run);
            }
        }
        Ok(runs)
    }
}

impl Search {
    /// The rows whose text matches, with that text cut to its first match.
    fn hits_in(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let at = batch.schema().index_of("excerpt")?;
        let Some(texts) = batch.column(at).as_string_opt::<i32>() else {
            return Err(Error::Conversion("a message is not text".to_owned()));
        };
        let mut is_hit: Vec<bool> = Vec::new();
        let mut excerpts: Vec<String> = Vec::new();
        for text in texts {
            let text = text.unwrap_or_default();
            let found = self.pattern.find(text);
            is_hit.push(found.is_some());
            excerpts.extend(found.map(|it| around(text, it.range(), self.excerpt_length)));
        }
        let mut columns =
            filter_record_batch(batch, &BooleanArray::from(is_hit))?.columns().to_vec();
        columns[at] = Arc::new(StringArray::from(excerpts));
        Ok(RecordBatch::try_new(batch.schema(), columns)?)
    }
}

/// At most `length` characters of the text, on one line, and an ellipsis at each end that was cut. The match comes early.
fn around(text: &str, found: Range<usize>, length: usize) -> String {
    let before = text[..found.start].char_indices().rev().take(length / 4);
    let start = before.last().map_or(found.start, |(at, _)| at);
    let words: Vec<&str> = text[start..].split_whitespace().take(length).collect();
    let ellipsis = if start > 0 { "…" } else { "" };
    format!("{ellipsis}{}", shortened(&words.join(" "), length))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_is_one_line_and_cuts_no_character_in_two() {
        assert_eq!(around("a rye\n\n loaf", 2..5, 20), "a rye loaf");
        assert_eq!(around("ééééérye and spelt", 10..13, 8), "…éérye an…");
    }
}
