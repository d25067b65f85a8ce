//! The names that flags can take, so that a wrong one is an error and never an empty table.

use serde::Deserialize;
use workbench_core::error::{Error, Result};

use super::{Reports, SUITES_OWN_RULES, Selection};

/// Every `rule set`, `scorer`, `suite`, `model` and `domain` of the store.
pub struct Names(Vec<Name>);

#[derive(Deserialize)]
struct Name {
    kind: String,
    name: String,
    /// The rule set that it goes by, if it is a suite that has rule sets.
    default_rules: Option<String>,
    /// The suite whose runs came with its scores, if it is a scorer.
    of_suite: Option<String>,
}

impl Reports<'_> {
    pub(crate) fn names(self) -> Result<Names> {
        self.store.records(sql!("report/names"), &[]).map(Names)
    }

    /// Fails if the suite's manifest names a rule set that there is not.
    pub(crate) fn check_default_rules(self, suite: Option<&str>) -> Result<()> {
        self.names()?.check_scope(SUITES_OWN_RULES, suite)
    }
}

impl Names {
    pub fn has(&self, kind: &str, name: &str) -> bool {
        self.0.iter().any(|it| it.kind == kind && it.name == name)
    }

    pub fn check(&self, kind: &'static str, name: &str) -> Result<()> {
        if self.has(kind, name) {
            return Ok(());
        }
        let known = self.0.iter().filter(|it| it.kind == kind).map(|it| it.name.clone()).collect();
        Err(Error::Unknown { kind, name: name.to_owned(), known })
    }

    /// Checks a selection's names, except its models, which may be known only from a publication or by their costs.
    pub fn check_selection(&self, selection: &Selection) -> Result<()> {
        self.check_scope(&selection.rules, selection.suite.as_deref())?;
        selection.domains.iter().try_for_each(|domain| self.check("domain", domain))
    }

    /// Checks the suite, and the rule sets that it would be scored by.
    pub fn check_scope(&self, asked: &str, suite: Option<&str>) -> Result<()> {
        if let Some(name) = suite {
            self.check("suite", name)?;
        }
        let in_use = self.rules_in_use(asked, suite);
        in_use.into_iter().try_for_each(|rules| self.check_rules(rules, suite))
    }

    /// Checks a value of `--rules`: a rule set, or a scorer that runs of the suite came with.
    pub fn check_rules(&self, rules: &str, suite: Option<&str>) -> Result<()> {
        let is_offered = |it: &&Name| match &it.of_suite {
            Some(own) => suite.is_none_or(|name| name == own.as_str()),
            None => it.kind == "rule set",
        };
        let mut known: Vec<String> =
            self.0.iter().filter(is_offered).map(|it| it.name.clone()).collect();
        if known.iter().any(|it| it == rules) {
            return Ok(());
        }
        known.dedup();
        Err(Error::Unknown { kind: "rule set", name: rules.to_owned(), known })
    }

    /// The rule set to score by: `asked` if it is not empty, or else this suite's own, or the one that all suites share.
    pub fn rules_for(&self, asked: &str, suite: Option<&str>) -> String {
        match self.rules_in_use(asked, suite).as_slice() {
            [only] => only.to_string(),
            _ => SUITES_OWN_RULES.to_owned(),
        }
    }

    fn rules_in_use<'a>(&'a self, asked: &'a str, suite: Option<&str>) -> Vec<&'a str> {
        if asked != SUITES_OWN_RULES {
            return vec![asked];
        }
        let suites = self.0.iter().filter(|it| suite.is_none_or(|name| name == it.name));
        let mut rules: Vec<&str> = suites.filter_map(|it| it.default_rules.as_deref()).collect();
        rules.sort_unstable();
        rules.dedup();
        rules
    }
}
