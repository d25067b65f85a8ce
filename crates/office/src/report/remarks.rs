//! Explains the verdicts that the table of differences does not.

use workbench_core::report::{Replay, hidden_difference};

/// Each remark on a replayed episode, with its title.
pub(super) fn remarks(replay: &Replay) -> Vec<(String, String)> {
    let remarks = [
        ("Why it fails, though no cell differs", unseen_causes(replay)),
        ("Differences that are hard to see", hidden_differences(replay)),
    ];
    let given = remarks.into_iter().filter(|(_, lines)| !lines.is_empty());
    given.map(|(title, lines)| (title.to_owned(), lines.join("\n"))).collect()
}

/// The differences are those under the 2026 rules, and they leave out failed calls.
fn unseen_causes(replay: &Replay) -> Vec<String> {
    if !replay.state_diffs.is_empty() {
        return Vec::new();
    }
    let failed_call = replay.steps.iter().position(|it| it.outcome == "raised").map(|at| at + 1);
    let passes_in_2026 =
        replay.verdicts.iter().any(|it| it.rules == "2026" && it.verdict == "correct");
    let mut causes = Vec::new();
    for it in replay.verdicts.iter().filter(|it| it.verdict != "correct") {
        let is_harmful = it.verdict == "side effect";
        match (it.rules.as_str(), failed_call) {
            ("2026", Some(number)) if is_harmful => causes.push(format!(
                "Call {number} failed. The 2026 rules then count any change as a side effect, even the wanted one."
            )),
            ("2026", Some(number)) => {
                causes.push(format!("Call {number} failed, which the 2026 rules do not allow."));
            }
            ("2024", _) if passes_in_2026 || is_harmful => causes.push(
                "The 2024 rules use that year's tools, and also compare the order of rows and the exact end of a chart."
                    .to_owned(),
            ),
            (rules, _) if passes_in_2026 || is_harmful => causes.push(format!(
                "The `{rules}` rules go by more than the cells that the 2026 rules compare."
            )),
            _ => {}
        }
    }
    causes
}

fn hidden_differences(replay: &Replay) -> Vec<String> {
    let mut lines = Vec::new();
    for diff in &replay.state_diffs {
        if let Some(column) = &diff.column_name
            && let Some(expected) = &diff.expected
            && let Some(actual) = &diff.actual
            && let Some(difference) = hidden_difference(expected, actual)
        {
            let row = diff.key.as_deref().unwrap_or("a row");
            lines.push(format!("`{column}` of {row} in {}: {difference}", diff.table_name));
        }
    }
    lines
}
