//! What the line editor needs to know: when an entry is finished, and how a name goes on.

use std::collections::{BTreeSet, HashSet};

use rustyline::completion::Completer;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Context, Helper};
use serde::Deserialize;
use workbench_core::printable;

use super::{is_command, statements};

/// All that can be completed.
pub struct Names(pub Vec<Name>);

/// A view, a table or a macro.
#[derive(Deserialize)]
pub struct Name {
    name: String,
    /// Whether it can follow `from`.
    is_table: bool,
    columns: Vec<String>,
}

impl Names {
    /// Where the word that ends at the cursor starts, and what it could become.
    fn candidates(&self, line: &str, cursor: usize) -> (usize, Vec<String>) {
        let before = line[..cursor].trim_end_matches(is_in_name);
        let word = line[before.len()..cursor].to_lowercase();
        let wants_table =
            regex!(r"(?i)\b(from|join|desc|describe|summarize)\s+\z").is_match(before);
        let names = self.0.iter().filter(|it| it.is_table || !wants_table).map(|it| &it.name);
        let mut found = starting_with(&word, names);
        if wants_table {
            return (before.len(), found.into_iter().collect());
        }
        // After a dot that is not a schema's, only a column can follow.
        let mut start = before.len();
        if found.is_empty()
            && let Some(dot) = line[start..cursor].rfind('.')
        {
            start += dot + 1;
        }
        found.extend(starting_with(&line[start..cursor].to_lowercase(), self.columns_for(line)));
        (start, found.into_iter().collect())
    }

    /// The columns of the views that the line names or, if it names none yet, of all.
    fn columns_for(&self, line: &str) -> Vec<&String> {
        let line = line.to_lowercase();
        let words: HashSet<&str> = line.split(|it: char| !is_in_name(it)).collect();
        let mut views: Vec<&Name> =
            self.0.iter().filter(|it| words.contains(it.name.as_str())).collect();
        if views.is_empty() {
            views = self.0.iter().collect();
        }
        views.into_iter().flat_map(|it| &it.columns).collect()
    }
}

impl Completer for Names {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.candidates(line, cursor))
    }
}

impl Validator for Names {
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        let entry = context.input();
        if is_command(entry) || statements::split(entry).is_some() {
            return Ok(ValidationResult::Valid(None));
        }
        Ok(ValidationResult::Incomplete)
    }
}

impl Hinter for Names {
    type Hint = String;
}

impl Highlighter for Names {}

impl Helper for Names {}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '.'
}

/// The editor prints these itself, so a column that was named after somebody's data is made printable here.
fn starting_with<'a>(start: &str, names: impl IntoIterator<Item = &'a String>) -> BTreeSet<String> {
    let found = names.into_iter().filter(|it| it.to_lowercase().starts_with(start));
    found.map(|it| printable(it)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_name_is_completed_from_what_can_stand_there() {
        let names = json!([
            {"name": "runs", "is_table": true, "columns": ["run_id", "recency"]},
            {"name": "other.rows", "is_table": true, "columns": ["reward"]},
            {"name": "rate(", "is_table": false, "columns": []},
        ]);
        let names = Names(serde_json::from_value(names).unwrap());
        let completed = |text: &str| {
            let cursor = text.find('|').unwrap();
            let (start, found) = names.candidates(&text.replace('|', ""), cursor);
            format!("{}[{}]", &text[..start], found.join(" "))
        };
        assert_eq!(completed("FROM R|"), "FROM [runs]");
        assert_eq!(completed("from other.|"), "from [other.rows]");
        assert_eq!(completed("select é, r|"), "select é, [rate( recency reward run_id runs]");
        assert_eq!(completed("select a.re| from runs as a"), "select a.[recency]");
    }
}
