//! The store's record of what each source held when it was last read.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::store::Store;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Holding {
    pub source: String,
    pub path: String,
    pub kind: Kind,
    pub fingerprint: String,
    /// The suite or results file. Beside a problem, it is the last one that could be read.
    pub content_id: Option<i64>,
    /// The names that a sidecar may use for a suite, or the files that a summary lists.
    pub names: Vec<String>,
    pub problem: Option<String>,
}

/// In the order in which they are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Suite,
    Results,
    Traces,
    Rules,
    Models,
    Summary,
    /// An output folder of AgentBench's.
    Samples,
    /// A file of its tasks.
    Labels,
}

impl Store {
    pub(super) fn holdings(&self, source: &str) -> Result<Vec<Holding>> {
        self.records(sql!("store/holdings"), &[&source])
    }

    /// Records holdings of one source, in place of any at the same paths.
    pub(super) fn put_holdings(&self, source: &str, holdings: &[Holding]) -> Result<()> {
        self.drop_holdings(source, holdings.iter().map(|holding| holding.path.as_str()))?;
        self.append("holdings", holdings)
    }

    pub(super) fn drop_holdings<'a>(
        &self,
        source: &str,
        paths: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        let paths: Vec<_> = paths.collect();
        if paths.is_empty() {
            return Ok(());
        }
        self.execute(sql!("store/drop_holdings"), &[&source, &serde_json::to_string(&paths)?])
    }

    /// A message for each of the source's suites that has a broken answer key.
    pub(super) fn broken_keys(&self, source: &str) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Broken {
            suite: String,
            num_broken_keys: u64,
            first_error: String,
        }
        let describe = |Broken { suite, num_broken_keys, first_error }| match num_broken_keys {
            1 => format!("suite `{suite}` has a broken answer key: {first_error}"),
            count => format!(
                "suite `{suite}` has {count} broken answer keys, the first at {first_error}"
            ),
        };
        Ok(self.records(sql!("store/broken_keys"), &[&source])?.into_iter().map(describe).collect())
    }
}
