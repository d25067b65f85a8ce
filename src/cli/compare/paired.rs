//! The page that compares two runs task by task. It ends with the conclusion, which is then what stays on the screen.

use anyhow::Result;
use serde::Deserialize;
use workbench_core::report::Sheet;
use workbench_core::{counted, shortened};

use crate::cli::grid::GAP;
use crate::report::comparison::Pair;
use crate::report::conclusion::{PairedTest, conclusions, cost_of_faults, p_text, scope};

/// The lines of a small terminal, less one for the prompt.
const SCREEN_HEIGHT: usize = 23;
/// The most flips that a short page lists.
const NUM_FLIPS: usize = 5;

/// A task on which B does worse than A.
#[derive(Deserialize)]
struct Regression {
    task_id: String,
    score_a: f64,
    score_b: f64,
    kind: String,
    reason: String,
    is_more_harmful: bool,
}

/// A template in which the two pass different tasks.
#[derive(Deserialize)]
struct Flip {
    template: String,
    num_tasks: u64,
    difference: f64,
    better_in_a: Vec<String>,
    better_in_b: Vec<String>,
}

/// Every flip, or every regression, and all the tests.
pub fn whole_page(
    pair: &Pair<'_>,
    tests: &[PairedTest],
    lists_regressions: bool,
) -> Result<Vec<Sheet>> {
    let [a, b] = pair.names();
    let mut sheets = vec![subject(pair, tests)];
    if lists_regressions {
        sheets.push(regressions(pair.regressions()?.records()?, [a, b]));
    } else {
        sheets.extend(all_flips(pair.flipped_templates()?.records()?, [a, b]));
    }

    let titles = ["measure", a, b, "difference", "95% interval", "p", "sign-flip p"];
    let rows = tests.iter().map(|test| {
        let t_test_p = if test.deciding_test == "t" { test.p_value } else { None };
        [test.cells(), vec![p_text(t_test_p), p_text(test.sign_flip_p)]].concat()
    });
    let mut table =
        Sheet::new("", &titles, rows).with_numbers(1..7).with_optional(&["sign-flip p"]);
    if let Some(test) = tests.first()
        && test.has_templates(pair.a.has_rule_sets)
        && test.mcnemar_p.is_some()
    {
        table.notes.push(format!(
            "Secondary: only {a} passes {} and only {b} {}; McNemar's p is {}, which ignores templates and overstates the evidence.",
            test.num_higher_in_a,
            test.num_higher_in_b,
            p_text(test.mcnemar_p)
        ));
    }
    sheets.extend([table, ending(pair, tests)?]);
    Ok(sheets)
}

/// What fits one screen of this width: the deciding tests, and as many of the largest flips as there is room for.
pub fn short_page(pair: &Pair<'_>, tests: &[PairedTest], width: usize) -> Result<Vec<Sheet>> {
    let rows: Vec<_> = tests.iter().map(PairedTest::cells_with_deciding_p).collect();
    let mut titles = ["measure", "", "", "difference", "95% interval", "p"];
    let width_of =
        |at: usize| rows.iter().map(|row| row[at].len()).fold(titles[at].len(), usize::max);
    let taken = [0, 3, 4, 5].map(width_of).iter().sum::<usize>() + GAP.len() * (titles.len() - 1);
    let [a, b] = column_titles(pair.names(), (width.saturating_sub(taken) / 2).max(8));
    (titles[1], titles[2]) = (&a, &b);
    let table = Sheet::new("", &titles, rows).with_numbers(1..6);
    let mut sheets = vec![subject(pair, tests), table, ending(pair, tests)?];

    let flips: Vec<Flip> = pair.flipped_templates()?.records()?;
    if flips.is_empty() {
        return Ok(sheets);
    }
    // Sentences are wrapped between words, and so may leave the end of each line empty.
    let line_length = width.saturating_sub(8).max(1);
    let sentences = sheets.iter().flat_map(|sheet| &sheet.notes);
    let text_height: usize = sentences.map(|it| it.chars().count().div_ceil(line_length)).sum();
    // Besides those: three blank lines, two above the table's rows, and the flips' first and last.
    let room = SCREEN_HEIGHT.saturating_sub(text_height + tests.len() + 7).min(NUM_FLIPS);
    let mut lines = vec![flips_heading(pair.names()[0])];
    let cut = |flip: &Flip| shortened(&flip.summary(), width.saturating_sub(1));
    lines.extend(flips.iter().take(room).map(cut));
    let all = counted(flips.len() as u64, tests.first().map_or("task", PairedTest::unit));
    lines.push(format!("`--all` lists the {all} that flipped."));
    sheets.insert(1, Sheet::text(lines));
    Ok(sheets)
}

/// The two runs, and which tasks the tests cover.
fn subject(pair: &Pair<'_>, tests: &[PairedTest]) -> Sheet {
    let runs = [format!("Run {}", pair.a.run_id), format!("against {}", pair.b.run_id)];
    Sheet::text(runs.into_iter().chain([scope(tests, pair.rule_set())]))
}

fn ending(pair: &Pair<'_>, tests: &[PairedTest]) -> Result<Sheet> {
    let mut sentences = conclusions(tests, pair.names());
    sentences.extend(cost_of_faults(tests, pair.names(), pair.fault_rates()?));
    if pair.a.has_task_sets {
        sentences.extend(pair.overall(tests)?);
    }
    Ok(Sheet::text(sentences))
}

/// The names in at most `length` characters each, which must be at least 2. The words that both start with go first.
fn column_titles([a, b]: [&str; 2], length: usize) -> [String; 2] {
    let fits = |name: &str| name.chars().count() <= length;
    if fits(a) && fits(b) {
        return [a.to_owned(), b.to_owned()];
    }
    let mut word_ends = a.rmatch_indices(['-', '/', '+', '_']).map(|(at, _)| &a[..=at]);
    let shared = word_ends.find(|start| b.starts_with(*start)).unwrap_or_default();
    [a, b].map(|name| {
        let rest = name.replacen(shared, if shared.is_empty() { "" } else { "…" }, 1);
        if fits(&rest) { rest } else { shortened(&rest, length - 1) }
    })
}

fn regressions(tasks: Vec<Regression>, [a, b]: [&str; 2]) -> Sheet {
    let heading = format!("{b} does worse than {a} on {}", counted(tasks.len() as u64, "task"));
    if tasks.is_empty() {
        return Sheet::text([heading]);
    }
    let percent = |score: f64| format!("{:.0}%", 100.0 * score);
    let rows = tasks.into_iter().map(|it| {
        let kind = if it.is_more_harmful { format!("{}, now harmful", it.kind) } else { it.kind };
        vec![it.task_id, percent(it.score_a), percent(it.score_b), kind, shortened(&it.reason, 140)]
    });
    Sheet::new(&heading, &["task", "before", "after", "kind", "why"], rows)
        .with_numbers(1..3)
        .with_optional(&["before", "after"])
}

/// A paragraph for each template, or one for all if the tasks have no templates.
fn all_flips(flips: Vec<Flip>, [a, b]: [&str; 2]) -> Vec<Sheet> {
    if flips.is_empty() {
        return Vec::new();
    }
    let paragraph = |title: String, flips: &[Flip]| {
        let mut lines = vec![title];
        let in_a: Vec<&str> =
            flips.iter().flat_map(|it| &it.better_in_a).map(String::as_str).collect();
        let in_b: Vec<&str> =
            flips.iter().flat_map(|it| &it.better_in_b).map(String::as_str).collect();
        for (run, tasks) in [(a, in_a), (b, in_b)] {
            if !tasks.is_empty() {
                lines.push(format!("  better in {run}: {}", tasks.join(" ")));
            }
        }
        Sheet::text(lines)
    };
    let is_lone_task =
        |it: &Flip| it.better_in_a.iter().chain(&it.better_in_b).all(|id| *id == it.template);
    if flips.iter().all(is_lone_task) {
        return vec![paragraph("What flipped".to_owned(), &flips)];
    }
    let mut sheets = vec![Sheet::text([flips_heading(a)])];
    sheets.extend(flips.iter().map(|it| paragraph(it.summary(), std::slice::from_ref(it))));
    sheets
}

fn flips_heading(first_run: &str) -> String {
    format!("What flipped, as tasks gained by {first_run}")
}

impl Flip {
    fn summary(&self) -> String {
        let difference = (self.difference * 100.0).round() / 100.0;
        format!("{difference:+} of {}  {}", self.num_tasks, shortened(self.template.trim(), 100))
    }
}

#[cfg(test)]
mod tests {
    use super::column_titles;

    #[test]
    fn long_names_keep_what_tells_them_apart() {
        assert_eq!(column_titles(["gpt-4", "gpt-5"], 13), ["gpt-4", "gpt-5"]);
        let titles = column_titles(["gpt-5.4-mini+plain", "gpt-5.4-mini+careful"], 13);
        assert_eq!(titles, ["…plain", "…careful"]);
        assert_eq!(column_titles(["a-very-long-name", "b"], 8), ["a-very-…", "b"]);
    }
}
