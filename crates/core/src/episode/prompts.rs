//! What agents are told. A file can replace any of it.

use std::collections::BTreeMap;
use std::sync::Arc;

/// Separates the messages of a text that is a whole exchange, such as a worked example.
const BETWEEN_MESSAGES: &str = "\n---\n";

/// One benchmark's prompts, by name.
#[derive(Clone, Debug, Default)]
pub struct Texts(Arc<BTreeMap<String, String>>);

impl Texts {
    /// The text of this name, which is empty if the benchmark has none.
    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// The text with each `{placeholder}` filled in. A value's own braces stay as they are.
    pub fn fill(&self, name: &str, values: &[(&str, &str)]) -> String {
        let value = |found: &regex::Captures<'_>| {
            values.iter().find(|it| it.0 == &found[1]).map_or(&found[0], |it| it.1).to_owned()
        };
        regex!(r"\{(\w+)\}").replace_all(self.get(name), value).into_owned()
    }

    /// The messages of a text in which lines of `---` separate them.
    pub fn messages(&self, name: &str) -> Vec<String> {
        self.get(name)
            .split(BETWEEN_MESSAGES)
            .filter(|it| !it.is_empty())
            .map(str::to_owned)
            .collect()
    }
}

impl FromIterator<(String, String)> for Texts {
    /// Of two texts with one name, the later counts.
    fn from_iter<T: IntoIterator<Item = (String, String)>>(texts: T) -> Self {
        Texts(Arc::new(texts.into_iter().collect()))
    }
}
