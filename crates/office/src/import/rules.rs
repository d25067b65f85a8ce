//! Takes in a workspace's own rule sets.

use workbench_core::database::Database;
use workbench_core::error::{InputError, Result};
use workbench_core::import::{Content, Input, Reading, Source};
use workbench_core::read_text;

use crate::scoring::{BUILT_IN_RULES, RuleSet};

/// Stores the rule set with no verdicts. Whether it works shows when it is run.
pub fn take_rules(store: &Database, source: &Source, input: &Input) -> Result<Reading> {
    let rules = input.location.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    if BUILT_IN_RULES.iter().any(|(name, _)| *name == rules) {
        let cause = format!("`{rules}` is a built-in rule set; give this file another name");
        return Ok(Err(InputError::new(&input.location, cause)));
    }
    let sql = match read_text(&input.location) {
        Ok(sql) => sql,
        Err(problem) => return Ok(Err(problem)),
    };
    store.execute(sql!("import/results_files", "disown_rule_set"), &[&source.name, &input.path])?;
    store.execute(sql!("import/results_files", "drop_rule_set"), &[&rules])?;
    store.execute(sql!("import/results_files", "drop_verdicts"), &[&rules])?;
    let source = Some(source.name.clone());
    let path = Some(input.path.clone());
    store.append("rule_sets", &[RuleSet { rules, source, path, sql, scored_below: 0 }])?;
    Ok(Ok(Content::default()))
}
