//! Which endpoint a model's requests go to, and with whose key.

use std::fmt;

use reqwest::Url;

use super::ModelOptions;
use super::registry::Model;
use crate::agent::secrets::Variables;
use crate::base::error::{Error, Result};

struct Provider {
    name: &'static str,
    base_url: &'static str,
    variable: &'static str,
}

const OPENROUTER: Provider = Provider {
    name: "openrouter",
    base_url: "https://openrouter.ai/api/v1",
    variable: "OPENROUTER_API_KEY",
};
const PROVIDERS: [Provider; 4] = [
    Provider { name: "openai", base_url: "https://api.openai.com/v1", variable: "OPENAI_API_KEY" },
    Provider {
        name: "anthropic",
        base_url: "https://api.anthropic.com/v1",
        variable: "ANTHROPIC_API_KEY",
    },
    Provider {
        name: "google",
        base_url: "https://generativelanguage.googleapis.com/v1beta/openai",
        variable: "GEMINI_API_KEY",
    },
    OPENROUTER,
];

/// It has no `Debug`, which would show the key.
pub struct Route {
    pub provider: &'static str,
    pub base_url: Url,
    pub model_id: String,
    pub supports_temperature: bool,
    /// The variable's name and its value.
    pub key: Option<(String, String)>,
}

impl Route {
    pub fn choose(
        options: &ModelOptions,
        registry: &[Model],
        variables: &Variables,
    ) -> Result<Route> {
        let entry = registry.iter().find(|it| it.model == options.model);
        let named = options.api_key_env.as_deref();
        let (provider, base_url, model_id) = match (&options.base_url, entry) {
            (Some(url), _) => {
                let url = url.trim_end_matches('/').trim_end_matches("/chat/completions");
                (PROVIDERS.iter().find(|it| it.base_url == url), url, options.model.as_str())
            }
            (None, Some(entry @ Model { model_id: Some(id), .. })) => {
                let is_direct = |it: &&Provider| {
                    Some(it.name) == entry.provider.as_deref()
                        && it.name != OPENROUTER.name
                        && variables.get(named.unwrap_or(it.variable)).is_some()
                };
                match PROVIDERS.iter().find(is_direct) {
                    Some(direct) => (
                        Some(direct),
                        direct.base_url,
                        id.split_once('/').map_or(id.as_str(), |it| it.1),
                    ),
                    None => (Some(&OPENROUTER), OPENROUTER.base_url, id.as_str()),
                }
            }
            (None, _) => {
                let known = registry
                    .iter()
                    .filter(|it| it.model_id.is_some())
                    .map(|it| it.model.clone())
                    .collect();
                return Err(Error::NoRoute { model: options.model.clone(), known });
            }
        };

        let key = named.or(provider.map(|it| it.variable)).map(|variable| {
            let key = variables.get(variable).ok_or_else(|| {
                let direct = PROVIDERS.iter().find(|it| entry.is_some_and(|entry| entry.provider.as_deref() == Some(it.name)));
                let direct = direct.filter(|it| named.is_none() && options.base_url.is_none() && it.variable != variable);
                let also = direct.map(|it| format!("`{}` or ", it.variable)).unwrap_or_default();
                // Somebody who pastes the key itself after the flag must not see it echoed.
                let is_name = variable.chars().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || it == '_');
                let variable = if is_name { format!("`{variable}`") } else { "the variable that `--api-key-env` names".to_owned() };
                Error::Setting(format!("there is no key for `{}`: set {also}{variable} in the environment or in `.env`", options.model))
            })?;
            Ok::<_, Error>((variable.to_owned(), key.to_owned()))
        });
        let base_url =
            Url::parse(base_url).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        Ok(Route {
            provider: provider.map_or("custom", |it| it.name),
            base_url: base_url.ok_or_else(|| {
                Error::Setting("the base URL must be like `http://localhost:8000/v1`".to_owned())
            })?,
            model_id: model_id.to_owned(),
            supports_temperature: entry.and_then(|it| it.supports_temperature).unwrap_or(true),
            key: key.transpose()?,
        })
    }

    /// Without a password or a query, either of which can hold a key.
    pub fn shown_url(&self) -> String {
        format!(
            "{}{}",
            self.base_url.origin().ascii_serialization(),
            self.base_url.path().trim_end_matches('/')
        )
    }

    /// All that must not be written down.
    pub fn secrets(&self) -> Vec<String> {
        let in_query = self
            .base_url
            .query_pairs()
            .filter(|(name, _)| !name.contains("version"))
            .map(|(_, value)| value.into_owned());
        self.key
            .iter()
            .map(|key| key.1.clone())
            .chain(self.base_url.password().map(str::to_owned))
            .chain(in_query)
            .collect()
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = self
            .key
            .as_ref()
            .map_or("no key".to_owned(), |(variable, _)| format!("the key in `{variable}`"));
        write!(f, "`{}` at {} ({}), with {key}", self.model_id, self.shown_url(), self.provider)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Choosing a route sends nothing.
    fn check(model: &str, base_url: Option<&str>, named: Option<&str>, set: &[&str]) -> String {
        let entry = |model: &str, provider: &str| Model {
            model: model.to_owned(),
            provider: Some(provider.to_owned()),
            model_id: Some(format!("maker/{model}/x")),
            ..Model::default()
        };
        let (base_url, api_key_env) = (base_url.map(str::to_owned), named.map(str::to_owned));
        let options = ModelOptions { base_url, api_key_env, ..ModelOptions::new(model) };
        let variables = set
            .iter()
            .map(|name| (name.to_string(), "k".to_owned()))
            .chain([("GEMINI_API_KEY".to_owned(), " ".to_owned())]);
        let registry = [entry("a", "openai"), entry("b", "google"), entry("c", "openrouter")];
        Route::choose(&options, &registry, &variables.collect())
            .map_or_else(|error| error.to_string(), |route| route.to_string())
    }

    #[test]
    fn direct_with_its_key_or_else_openrouter_and_no_key_goes_elsewhere_unasked() {
        let both = &["OPENAI_API_KEY", "OPENROUTER_API_KEY"];
        let routed =
            "at https://openrouter.ai/api/v1 (openrouter), with the key in `OPENROUTER_API_KEY`";
        let direct = "at https://api.openai.com/v1 (openai), with the key in `OPENAI_API_KEY`";
        assert_eq!(check("a", None, None, both), format!("`a/x` {direct}"));
        assert_eq!(check("b", None, None, both), format!("`maker/b/x` {routed}"));
        assert_eq!(check("c", None, None, both), format!("`maker/c/x` {routed}"));
        assert_eq!(
            check("new", Some("https://api.openai.com/v1/"), None, both),
            format!("`new` {direct}")
        );
        let local = Some("http://me:secret@127.0.0.1:1/v1?key=secret");
        assert_eq!(
            check("a", local, None, both),
            "`a` at http://127.0.0.1:1/v1 (custom), with no key"
        );
        assert!(
            check("a", local, Some("OPENAI_API_KEY"), both)
                .ends_with("the key in `OPENAI_API_KEY`")
        );
        assert!(
            check("a", None, None, &[]).contains("set `OPENAI_API_KEY` or `OPENROUTER_API_KEY`")
        );
        assert!(!check("a", local, Some("sk-pasted"), both).contains("sk-pasted"));
        assert_eq!(check("new", None, None, both), "the registry has no route for `new`");
    }
}
