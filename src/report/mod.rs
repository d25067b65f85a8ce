//! What people take away from the store. It selects from views and formats; it never counts.

pub mod agentbench;
pub mod browsing_text;
mod comparison;
mod explanation;
pub mod failures;
mod figures;
pub mod gates;
mod hard_audit;
mod hard_scores;
mod html;
mod items;
mod parquet;
pub mod sheets;
mod summary;
pub mod tabular;
pub mod training;

use std::path::{Path, PathBuf};

pub use agentbench::Sample;
pub use comparison::Run;
pub use explanation::{Explanation, StateDiff, Step, Verdict};
pub use figures::{Figure, Figures};
use serde::{Deserialize, Serialize};
use workbench_core::database::Rows;
use workbench_core::error::{Error, Result};
use workbench_core::whole_file;
use workbench_office::stored;

use crate::store::Store;

/// In place of a rule set's name, this asks for each suite's own.
pub(crate) const SUITES_OWN_RULES: &str = "";

/// Leaderboards and exports, from [`Workspace::reports`](crate::Workspace::reports).
#[derive(Clone, Copy)]
pub struct Reports<'a> {
    store: &'a Store,
}

/// Which runs to report on. The default is all, each under its suite's own rule set.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Selection {
    /// Empty for each suite's own.
    pub rules: String,
    pub suite: Option<String>,
    /// `all` or `domains`.
    pub tool_selection: Option<String>,
    /// Empty for every model.
    pub models: Vec<String>,
    /// Empty for every domain.
    pub domains: Vec<String>,
    /// Of AgentBench's, by their short names. Empty for every one.
    pub environments: Vec<String>,
    /// Only these runs, even if they are not their models' latest.
    pub run_ids: Vec<String>,
}

/// What to export, and where to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Export {
    pub path: PathBuf,
    /// Whether to replace a file that we did not write.
    pub force: bool,
    /// Whether CSV gets an apostrophe before any text that a spreadsheet would run as a formula.
    pub is_spreadsheet_safe: bool,
    /// Whether it has the text of Web Browsing's samples, which Mind2Web's authors ask not to be shared.
    pub includes_browsing_text: bool,
    /// Which runs, and under which rule set.
    pub runs: Selection,
}

impl Default for Selection {
    fn default() -> Self {
        Selection {
            rules: SUITES_OWN_RULES.to_owned(),
            environments: Vec::new(),
            suite: None,
            tool_selection: None,
            models: Vec::new(),
            domains: Vec::new(),
            run_ids: Vec::new(),
        }
    }
}

impl Export {
    /// Every suite under its own rule set, to this path.
    pub fn to(path: impl Into<PathBuf>) -> Self {
        Export {
            path: path.into(),
            force: false,
            is_spreadsheet_safe: true,
            includes_browsing_text: false,
            runs: Selection::default(),
        }
    }

    /// Refuses to go on if a file is at `path` that is not ours.
    pub(crate) fn check_replaceable(
        &self,
        path: &Path,
        is_ours: impl FnOnce(&Path) -> bool,
    ) -> Result<()> {
        if self.force || !path.is_file() || is_ours(path) {
            return Ok(());
        }
        Err(Error::WouldReplace { path: path.to_owned() })
    }
}

impl<'a> Reports<'a> {
    pub(crate) fn new(store: &'a Store) -> Self {
        Reports { store }
    }

    /// The chosen rows of the `leaderboard` view, totalled over the chosen domains.
    pub fn leaderboard(self, selection: &Selection) -> Result<Rows<'a>> {
        self.select(sql!("report/selections", "leaderboard"), selection)
    }

    /// The `domain_results` of the runs on that leaderboard.
    pub fn domain_results(self, selection: &Selection) -> Result<Rows<'a>> {
        #[derive(Deserialize)]
        struct Ranked {
            run_id: String,
        }
        let runs: Vec<Ranked> = self.leaderboard(selection)?.records()?;
        self.domain_results_of(
            selection,
            &runs.iter().map(|it| it.run_id.as_str()).collect::<Vec<_>>(),
        )
    }

    pub(crate) fn domain_results_of(
        self,
        selection: &Selection,
        run_ids: &[&str],
    ) -> Result<Rows<'a>> {
        self.store.select(
            sql!("report/domain_results"),
            &[&serde_json::to_string(selection)?, &serde_json::to_string(run_ids)?],
        )
    }

    /// The `error_summary` of the runs on that leaderboard.
    pub fn error_summary(self, selection: &Selection) -> Result<Rows<'a>> {
        self.select(sql!("report/error_summary"), selection)
    }

    /// Their failures that no flag explains, and their passes that are not exact matches.
    pub(crate) fn notable_episodes(self, selection: &Selection) -> Result<Rows<'a>> {
        self.select(sql!("report/notable_episodes"), selection)
    }

    /// The `trial_results` of those that have several trials.
    pub fn trial_results(self, selection: &Selection) -> Result<Rows<'a>> {
        self.select(sql!("report/trial_results"), selection)
    }

    /// The rows of the `costs` view for one suite or for all, dearest first.
    pub fn costs(self, suite: Option<&str>) -> Result<Rows<'a>> {
        self.costs_of(&Selection { suite: suite.map(str::to_owned), ..Selection::default() })
    }

    /// The same for every run that is chosen, whether or not it is its model's latest.
    pub(crate) fn costs_of(self, selection: &Selection) -> Result<Rows<'a>> {
        self.check_suite(selection.suite.as_deref())?;
        self.store.select(sql!("report/costs"), &[&serde_json::to_string(selection)?])
    }

    /// The `published_results` view, best first.
    pub fn published(self) -> Result<Rows<'a>> {
        self.store.select(sql!("report/selections", "published"), &[])
    }

    pub(crate) fn is_published_model(self, name: &str) -> bool {
        self.published()
            .and_then(Rows::records::<serde_json::Value>)
            .is_ok_and(|rows| rows.iter().any(|it| it["model"] == name))
    }

    /// The `published_checks` view.
    pub(crate) fn published_checks(self) -> Result<Rows<'a>> {
        self.store.select(sql!("report/selections", "published_checks"), &[])
    }

    /// The rows of the `audit` view for one suite or for all, faults first.
    pub fn audit(self, suite: Option<&str>) -> Result<Rows<'a>> {
        self.audit_by(sql!("report/selections", "audit"), suite)
    }

    /// The same with a row for each suite.
    pub(crate) fn audit_summary(self, suite: Option<&str>) -> Result<Rows<'a>> {
        self.audit_by(sql!("report/audit_summary"), suite)
    }

    fn audit_by(self, sql: &str, suite: Option<&str>) -> Result<Rows<'a>> {
        self.check_suite(suite)?;
        self.store
            .select(sql, &[&suite, &serde_json::to_string(&self.faults_of_hard_tasks(suite)?)?])
    }

    /// `asked`, unless that is empty. Then it is the rule set of this suite, or of all suites if they have the same.
    pub(crate) fn rules_for(self, asked: &str, suite: Option<&str>) -> Result<String> {
        Ok(match self.rules_in_use(asked, suite)?.as_slice() {
            [only] => only.clone(),
            _ => SUITES_OWN_RULES.to_owned(),
        })
    }

    fn rules_in_use(self, asked: &str, suite: Option<&str>) -> Result<Vec<String>> {
        if asked == SUITES_OWN_RULES {
            stored::default_rules(self.store, suite)
        } else {
            Ok(vec![asked.to_owned()])
        }
    }

    /// A rule set's SQL, to start one's own from.
    pub fn rule_set(self, rules: &str) -> Result<String> {
        self.check_names(&[("rule set", rules)])?;
        Ok(self
            .store
            .values(sql!("report/selections", "rule_set"), &[&rules])?
            .pop()
            .unwrap_or_default())
    }

    /// Writes a rule set's SQL. Any other text at that path is taken for the user's work.
    pub fn export_rules(self, export: &Export) -> Result<()> {
        let sql = self.rule_set(&export.runs.rules)?;
        export.check_replaceable(&export.path, |path| {
            std::fs::read(path).is_ok_and(|it| it == sql.as_bytes())
        })?;
        whole_file::write(&export.path, |file| Ok(std::io::Write::write_all(file, sql.as_bytes())?))
    }

    /// Fails on the first `rule set`, `suite`, `model` or `domain` that the store does not have.
    pub(crate) fn check_names(self, wanted: &[(&'static str, &str)]) -> Result<()> {
        #[derive(Deserialize)]
        struct Name {
            kind: String,
            name: String,
        }
        let names: Vec<Name> = self.store.records(sql!("report/names"), &[])?;
        for &(kind, name) in wanted {
            let known: Vec<_> =
                names.iter().filter(|it| it.kind == kind).map(|it| it.name.clone()).collect();
            if known.iter().all(|it| it != name) {
                return Err(Error::Unknown { kind, name: name.to_owned(), known });
            }
        }
        Ok(())
    }

    fn check_suite(self, suite: Option<&str>) -> Result<()> {
        suite.map_or(Ok(()), |name| self.check_names(&[("suite", name)]))
    }

    /// Fails if the suite's manifest names a rule set that there is not.
    pub(crate) fn check_default_rules(self, suite: Option<&str>) -> Result<()> {
        self.check_scope(SUITES_OWN_RULES, suite, &[])
    }

    fn check_scope(self, rules: &str, suite: Option<&str>, domains: &[String]) -> Result<()> {
        let in_use = self.rules_in_use(rules, suite)?;
        let mut wanted: Vec<_> = in_use.iter().map(|it| ("rule set", it.as_str())).collect();
        wanted.extend(suite.map(|name| ("suite", name)));
        wanted.extend(domains.iter().map(|name| ("domain", name.as_str())));
        self.check_names(&wanted)
    }

    fn select(self, sql: &str, selection: &Selection) -> Result<Rows<'a>> {
        self.check_scope(&selection.rules, selection.suite.as_deref(), &selection.domains)?;
        self.store.select(sql, &[&serde_json::to_string(selection)?])
    }
}
