//! The names that a user gives to the runs of a log or a table.

use super::{RunPart, SourceFile};

/// What `--model` and `--suite` said at an import.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RunNames {
    pub model: Option<String>,
    pub suite: Option<String>,
}

impl RunNames {
    /// The names under which a file was last read.
    pub fn of_file(file: &SourceFile) -> Self {
        let name = |at: usize| file.names.get(at).filter(|it| !it.is_empty()).cloned();
        RunNames { model: name(0), suite: name(1) }
    }

    /// The form that [`SourceFile::names`] keeps.
    pub fn into_list(self) -> Vec<String> {
        vec![self.model.unwrap_or_default(), self.suite.unwrap_or_default()]
    }

    /// These names, and the `earlier` ones for any that is not given.
    pub fn or(self, earlier: RunNames) -> Self {
        RunNames { model: self.model.or(earlier.model), suite: self.suite.or(earlier.suite) }
    }

    /// Renames a part. The names that it loses stay in its run's id, so that two runs never become one.
    pub fn rename(&self, part: &mut RunPart) {
        let suite = self.suite.clone().unwrap_or_else(|| part.suite.clone());
        let model = self.model.clone().unwrap_or_else(|| part.model.clone());
        if suite == part.suite && model == part.model {
            return;
        }
        let old_id = format!("{}/", part.run_id);
        let mut rest = old_id.strip_prefix(&format!("{}/", part.suite)).unwrap_or(&old_id);
        if model == part.model {
            rest = rest.strip_prefix(&format!("{model}/")).unwrap_or(rest);
        }
        let mut run_id = format!("{suite}/{model}/");
        if suite != part.suite {
            run_id += &format!("{}/", part.suite);
        }
        run_id += rest;
        run_id.pop();

        for notice in &mut part.notices {
            *notice = notice.replace(&part.run_id, &run_id);
        }
        // A new name is mostly a label, and the model is priced as before, unless the log did not know it.
        let priced_as = part.priced_as.take().unwrap_or_else(|| part.model.clone());
        part.priced_as = (priced_as != "unknown").then_some(priced_as);
        if part.task_set == part.suite {
            part.task_set = suite.clone();
        }
        part.run_id = run_id;
        part.suite = suite;
        part.model = model;
    }
}
