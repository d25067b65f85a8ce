//! Takes in a workspace's own rule sets.

use workbench_core::error::{InputError, Result};
use workbench_core::read_text;
use workbench_office::scoring::{BUILT_IN_RULES, RuleSet};

use super::{Content, Reading, Source, Update};
use crate::import::scan::Entry;

impl Update<'_> {
    /// Stores the rule set with no verdicts. Whether it works shows when it is run.
    pub(super) fn take_rules(&self, source: &Source, entry: &Entry) -> Result<Reading> {
        let rules = entry.location.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if BUILT_IN_RULES.iter().any(|(name, _)| *name == rules) {
            let cause = format!("`{rules}` is a built-in rule set; give this file another name");
            return Ok(Err(InputError::new(&entry.location, cause)));
        }
        let sql = match read_text(&entry.location) {
            Ok(sql) => sql,
            Err(problem) => return Ok(Err(problem)),
        };
        self.store
            .execute(sql!("store/source_files", "disown_rule_set"), &[&source.name, &entry.path])?;
        self.store.execute(sql!("store/workbench/results_files", "drop_rule_set"), &[&rules])?;
        self.store.execute(sql!("store/workbench/results_files", "drop_verdicts"), &[&rules])?;
        let (source, path) = (Some(source.name.clone()), Some(entry.path.clone()));
        self.store.append("rule_sets", &[RuleSet { rules, source, path, sql, scored_below: 0 }])?;
        Ok(Ok(Content::default()))
    }
}
