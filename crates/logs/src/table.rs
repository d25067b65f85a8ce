//! A plain table of scores, in CSV, JSON Lines or Parquet, with a row for each episode.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::slice;

use workbench_core::episode::journal::Usage;
use workbench_core::error::{InputError, Place};
use workbench_core::import::{PartEpisode, Progress, Reader, RunNames, RunPart, Score};
use workbench_core::table_file::{Column, NO_VALUE, Row, read_rows};
use workbench_core::{content_hash, excerpt, file_name, records};

use crate::table_header::Header;
use crate::table_numbers::Notation;

/// The places of the columns in a [`Row`]. The scores come last, since there are one to three.
const ID: usize = 0;
const MODEL: usize = 1;
const SUITE: usize = 2;
const TRIAL: usize = 3;
const CLUSTER: usize = 4;
const COST: usize = 5;
const INPUT_TOKENS: usize = 6;
const OUTPUT_TOKENS: usize = 7;
const REQUEST: usize = 8;
const FIRST_SCORE: usize = 9;
const OPTIONAL_COLUMNS: [Column<'static>; FIRST_SCORE - 1] = [
    Column::optional(&["model"]),
    Column::optional(&["suite"]),
    Column::optional(&["trial"]),
    Column::optional(&["cluster"]),
    Column::optional(&["cost_usd"]),
    Column::optional(&["input_tokens"]),
    Column::optional(&["output_tokens"]),
    Column::optional(&["task"]),
];

/// What people call a last row that sums up the others.
const SUMMARIES: [&str; 5] = ["total", "totals", "grand total", "average", "mean"];

/// Reads a table as a run for each suite and model in it.
pub struct TableReader;

/// One row. Its numbers stay text until all rows have shown how the table writes them.
struct Line {
    place: Place,
    task_id: String,
    model: Option<String>,
    suite: Option<String>,
    trial: Option<u32>,
    cluster: Option<String>,
    request: Option<String>,
    usage: Usage,
    cost: String,
    /// A cell for each of the header's scores.
    scores: Vec<String>,
}

/// What holds for all of a table's rows.
struct Table<'a> {
    path: &'a Path,
    notation: Notation,
    /// Each scorer, with its place in [`Line::scores`]. The first is the default.
    scorers: Vec<(usize, &'static str)>,
}

impl Reader for TableReader {
    fn name(&self) -> &'static str {
        "table"
    }

    fn format_name(&self) -> Option<&'static str> {
        Some("tables with the columns `task_id` and `score` (CSV, JSON Lines or Parquet)")
    }

    fn files_at(&self, path: &Path) -> Option<Vec<PathBuf>> {
        (path.is_file() && Header::of(path).is_some()).then(|| vec![path.to_owned()])
    }

    fn read(&self, path: &Path) -> Result<Vec<RunPart>, InputError> {
        self.read_as(path, &RunNames::default(), &|_| {})
    }

    /// A table's own columns come first, then the given names, and then the file's name.
    fn read_as(
        &self,
        path: &Path,
        names: &RunNames,
        _: Progress<'_>,
    ) -> Result<Vec<RunPart>, InputError> {
        let header =
            Header::of(path).ok_or_else(|| InputError::new(path, "it is no table of scores"))?;
        let mut lines = read_lines(path, &header)?;
        check_lines(path, &lines)?;
        restore_whole_ids(&mut lines);
        let notices = notices_on(path, &header, &lines[0], names);
        let table = Table::of(path, &header, &lines);

        let stem = stem_of(path);
        let mut runs: BTreeMap<(String, String), Vec<Line>> = BTreeMap::new();
        for mut line in lines {
            let suite = line.suite.take().or_else(|| names.suite.clone());
            let model = line.model.take().or_else(|| names.model.clone());
            let suite = suite.unwrap_or_else(|| stem.clone());
            let model = model.unwrap_or_else(|| stem.clone());
            runs.entry((suite, model)).or_default().push(line);
        }
        let mut parts = Vec::new();
        for ((suite, model), lines) in runs {
            parts.push(table.part(suite, model, lines)?);
        }
        parts[0].notices = notices;
        Ok(parts)
    }
}

fn read_lines(path: &Path, header: &Header) -> Result<Vec<Line>, InputError> {
    let mut columns = vec![Column::required(&header.ids[..1])];
    columns.extend(OPTIONAL_COLUMNS);
    // A line of JSON may leave out a score that it does not have.
    let is_required = !records::holds_records(path);
    for name in &header.scores {
        columns.push(Column { names: slice::from_ref(name), is_required });
    }
    read_rows(path, &columns, |row| line_of(&row.unescaped_if(true), header))
}

fn line_of(row: &Row<'_>, header: &Header) -> Result<Line, InputError> {
    let text = |column: usize| row.text(column).trim().to_owned();
    let filled = |column: usize| Some(text(column)).filter(|it| !it.is_empty());
    let count = |column: usize| row.parsed::<u32>(column, "a whole number");
    let id_name = header.ids[0];
    Ok(Line {
        place: row.place,
        task_id: filled(ID).ok_or_else(|| row.error(format!("`{id_name}` is empty")))?,
        model: filled(MODEL),
        suite: filled(SUITE),
        trial: count(TRIAL)?,
        cluster: filled(CLUSTER).filter(|it| !NO_VALUE.contains(&it.as_str())),
        request: if id_name == "task_id" { filled(REQUEST) } else { None },
        usage: Usage {
            input_tokens: count(INPUT_TOKENS)?,
            output_tokens: count(OUTPUT_TOKENS)?,
            ..Usage::default()
        },
        cost: text(COST),
        scores: (0..header.scores.len()).map(|at| text(FIRST_SCORE + at)).collect(),
    })
}

/// Refuses a table with no rows, or with a row that would be counted wrongly.
fn check_lines(path: &Path, lines: &[Line]) -> Result<(), InputError> {
    let Some(last) = lines.last() else {
        return Err(InputError::new(path, "it has a header, but no rows"));
    };
    if SUMMARIES.contains(&last.task_id.to_lowercase().as_str()) {
        let cause = format!("`{}` sums up the other rows, and is no task; delete it", last.task_id);
        return Err(InputError::at(path, last.place, cause));
    }
    type IsFilled = fn(&Line) -> bool;
    let columns: [(&str, IsFilled); 3] = [
        ("model", |it| it.model.is_some()),
        ("suite", |it| it.suite.is_some()),
        ("trial", |it| it.trial.is_some()),
    ];
    for (name, is_filled) in columns {
        if lines.iter().any(is_filled)
            && let Some(line) = lines.iter().find(|it| !is_filled(it))
        {
            let cause = format!("`{name}` is empty, though other rows have one");
            return Err(InputError::at(path, line.place, cause));
        }
    }
    Ok(())
}

/// pandas writes a column of whole numbers as `7.0` once it has had a gap. Such ids must still pair with another table's `7`.
fn restore_whole_ids(lines: &mut [Line]) {
    let is_float = |id: &str| id.strip_suffix(".0").is_some_and(|it| it.parse::<u64>().is_ok());
    if lines.iter().all(|it| is_float(&it.task_id)) {
        for line in lines {
            line.task_id.truncate(line.task_id.len() - ".0".len());
        }
    }
}

fn notices_on(path: &Path, header: &Header, first: &Line, names: &RunNames) -> Vec<String> {
    let file = file_name(path);
    let mut notices = Vec::new();
    for (column, own, given) in
        [("model", &first.model, &names.model), ("suite", &first.suite, &names.suite)]
    {
        if own.is_some() && given.is_some() && own != given {
            notices.push(format!("`{file}` has a column `{column}`, so `--{column}` is not used"));
        }
    }
    if header.ids == ["task", "id"] {
        notices.push(format!(
            "`{file}` has both `task` and `id`, and its tasks are told apart by `task`; to use `id`, rename it `task_id`"
        ));
    }
    notices
}

/// The file's name without its ending.
fn stem_of(path: &Path) -> String {
    let name = file_name(path);
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    Path::new(name).file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

impl<'a> Table<'a> {
    fn of(path: &'a Path, header: &Header, lines: &[Line]) -> Self {
        let notation =
            Notation::of(lines.iter().flat_map(|it| [it.scores[0].as_str(), it.cost.as_str()]));
        let mut scorers: Vec<_> = header.scores.iter().copied().enumerate().collect();
        // Beside a score, a column called `correct` may hold the correct answers.
        scorers.retain(|&(at, _)| {
            at == 0 || lines.iter().all(|it| notation.score(&it.scores[at]).is_ok())
        });
        Table { path, notation, scorers }
    }

    fn part(
        &self,
        suite: String,
        model: String,
        mut lines: Vec<Line>,
    ) -> Result<RunPart, InputError> {
        self.refuse_shared_ids(&lines)?;
        self.settle_clusters(&mut lines)?;
        let offset = u32::from(lines.iter().any(|it| it.trial == Some(0)));
        let mut num_seen: HashMap<String, u32> = HashMap::new();
        let mut places: HashMap<(String, u32), Place> = HashMap::new();
        let mut episodes = Vec::new();
        for line in lines {
            let count = num_seen.entry(line.task_id.clone()).or_default();
            *count += 1;
            let given = line.trial.unwrap_or(*count);
            let fail = |cause: String| InputError::at(self.path, line.place, cause);
            if let Some(first) = places.insert((line.task_id.clone(), given), line.place) {
                let id = excerpt(&line.task_id);
                return Err(fail(format!("task `{id}` has trial {given} twice, first in {first}")));
            }
            if given >= i32::MAX.unsigned_abs() {
                return Err(fail(format!("`trial` is {given}, which is too large")));
            }
            episodes.push(self.episode(line, given + offset)?);
        }

        // Two tables of one model are two runs, even if their files have one name.
        let stem = stem_of(self.path);
        let mut key = content_hash(&episodes)[..8].to_owned();
        if stem != suite && stem != model {
            key = format!("{stem}/{key}");
        }
        Ok(RunPart {
            run_id: format!("{suite}/{model}/{key}"),
            benchmark: suite.clone(),
            task_set: suite.clone(),
            suite,
            model,
            scorer: self.scorers[0].1.to_owned(),
            episodes,
            ..RunPart::default()
        })
    }

    /// Without a column `trial`, rows with one id are taken for trials of one task, so they must have one text.
    fn refuse_shared_ids(&self, lines: &[Line]) -> Result<(), InputError> {
        let mut firsts: HashMap<&str, &Line> = HashMap::new();
        for line in lines.iter().filter(|it| it.trial.is_none() && it.request.is_some()) {
            let first = *firsts.entry(&line.task_id).or_insert(line);
            if first.request != line.request {
                let cause = format!(
                    "`task_id` `{}` has another `task` in {}; give each task its own id or, if `task` names a benchmark, rename it `suite`",
                    excerpt(&line.task_id),
                    first.place
                );
                return Err(InputError::at(self.path, line.place, cause));
            }
        }
        Ok(())
    }

    /// Gives all of a task's rows its one cluster. A task that has none is its own, so it must not share a cluster's name.
    fn settle_clusters(&self, lines: &mut [Line]) -> Result<(), InputError> {
        let mut clusters: HashMap<String, (String, Place)> = HashMap::new();
        for line in lines.iter() {
            let Some(cluster) = &line.cluster else { continue };
            let (first, place) =
                clusters.entry(line.task_id.clone()).or_insert((cluster.clone(), line.place));
            if first != cluster {
                let cause =
                    format!("task `{}` has another `cluster` in {place}", excerpt(&line.task_id));
                return Err(InputError::at(self.path, line.place, cause));
            }
        }
        let names: HashSet<&String> = clusters.values().map(|it| &it.0).collect();
        for line in lines {
            if let Some((cluster, _)) = clusters.get(&line.task_id) {
                line.cluster = Some(cluster.clone());
            } else if names.contains(&line.task_id) {
                line.cluster = Some(format!("task {}", line.task_id));
            }
        }
        Ok(())
    }

    fn episode(&self, line: Line, trial: u32) -> Result<PartEpisode, InputError> {
        let place = line.place;
        let fail = |column: &str, cell: &str, cause: &str| {
            InputError::at(self.path, place, format!("`{column}` is `{}`, {cause}", excerpt(cell)))
        };
        let mut episode = PartEpisode::new(line.task_id, trial);
        episode.task.cluster = line.cluster;
        episode.task.request = line.request;
        let cost = self.notation.dollars(&line.cost);
        let billed_usd = cost.map_err(|cause| fail("cost_usd", &line.cost, cause))?;
        episode.usage = Usage { billed_usd, ..line.usage };
        for &(at, scorer) in &self.scorers {
            let cell = &line.scores[at];
            let score = self.notation.score(cell).map_err(|cause| fail(scorer, cell, cause))?;
            let cause = score.is_none().then(|| format!("The table gives it no `{scorer}`."));
            episode.scores.push(Score {
                scorer: scorer.to_owned(),
                score,
                cause,
                is_harmful: None,
            });
        }
        Ok(episode)
    }
}
