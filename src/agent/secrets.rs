//! Where keys come from, and how they are kept out of everything that is written down.

use std::collections::HashMap;
use std::path::Path;

use crate::base::read_text;

/// Anything shorter would also match ordinary words.
const MIN_LENGTH: usize = 8;

/// The environment, topped up from `.env` files. Empty counts as unset.
pub struct Variables(HashMap<String, String>);

impl Variables {
    /// An earlier folder's file wins. A line that cannot be read is skipped, since an error would quote it.
    pub fn load(folders: &[&Path]) -> Self {
        let of_file = |folder: &&Path| {
            let text = read_text(&folder.join(".env")).unwrap_or_default();
            dotenvy::from_read_iter(text.as_bytes()).flatten().collect::<Vec<_>>()
        };
        let own = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        folders.iter().rev().flat_map(of_file).chain(own).collect()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The values of those that are named like secrets.
    pub fn secrets(&self) -> Vec<String> {
        self.0
            .iter()
            .filter(|(name, _)| names_a_secret(name))
            .map(|(_, value)| value.clone())
            .collect()
    }

    /// Those that no task or action could hold by chance, even once it is JSON.
    pub fn long_secrets(&self) -> Vec<String> {
        self.secrets()
            .into_iter()
            .filter(|it| it.len() >= 2 * MIN_LENGTH && !it.contains(['"', '\\', ' ']))
            .collect()
    }
}

impl FromIterator<(String, String)> for Variables {
    fn from_iter<T: IntoIterator<Item = (String, String)>>(pairs: T) -> Self {
        Variables(
            pairs
                .into_iter()
                .map(|(name, value)| (name, value.trim().to_owned()))
                .filter(|it| !it.1.is_empty())
                .collect(),
        )
    }
}

pub fn names_a_secret(name: &str) -> bool {
    ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|word| name.to_uppercase().ends_with(word))
}

/// The longest go first, since one may hold another.
pub fn redacted(text: &str, secrets: &[String]) -> String {
    let mut secrets: Vec<_> = secrets.iter().filter(|it| it.len() >= MIN_LENGTH).collect();
    secrets.sort_by_key(|it| std::cmp::Reverse(it.len()));
    secrets.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[key]"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_secret_that_holds_another_goes_whole() {
        let secrets = ["12345678".to_owned(), "12345678-and-more".to_owned()];
        assert_eq!(super::redacted("12345678-and-more, 12345678", &secrets), "[key], [key]");
    }
}
