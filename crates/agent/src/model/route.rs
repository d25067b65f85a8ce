//! Which endpoint a model's requests go to, and with whose key.

use std::fmt;

use reqwest::Url;
use reqwest::header::HeaderName;
use workbench_core::error::{Error, Result};
use workbench_core::redaction::redacted;

use super::registry::Model;
use super::{Api, ModelOptions};
use crate::secrets::{Variables, in_url};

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

const AZURE_VARIABLE: &str = "AZURE_OPENAI_API_KEY";
/// A header with one of these names takes the place of the provider's key.
const KEY_HEADERS: [&str; 3] = ["authorization", "x-api-key", "api-key"];

/// Where a model's requests go, in which API and with which key. It has no `Debug`, which would show the key.
pub struct Route {
    pub provider: &'static str,
    pub base_url: Url,
    pub model_id: String,
    pub api: Api,
    pub supports_temperature: bool,
    /// Whether a provider runs the model, and not a server of the user's own.
    pub is_hosted: bool,
    /// The name of the variable that holds the key, and the key.
    pub key: Option<(String, String)>,
    pub headers: Vec<Header>,
}

/// A header of the user's own.
pub struct Header {
    pub name: HeaderName,
    pub variable: String,
    pub value: String,
}

impl Route {
    pub fn choose(
        options: &ModelOptions,
        registry: &[Model],
        variables: &Variables,
    ) -> Result<Route> {
        let entry = registry.iter().find(|it| it.model == options.model);
        let key_variable = options.api_key_env.as_deref();
        let given_url = options.base_url.as_deref().map(parse_base_url).transpose()?;
        let headers = options
            .headers
            .iter()
            .map(|(name, variable)| Header::read(name, variable, variables))
            .collect::<Result<Vec<_>>>()?;
        let key_header = headers.iter().find(|it| KEY_HEADERS.contains(&it.name.as_str()));
        // Otherwise the keys that are set choose the provider, and this one could go to the wrong one.
        if let (Some(header), None) = (key_header, &given_url) {
            return Err(Error::Setting(format!(
                "the header `{}` carries a key, so name its endpoint with `--base-url`",
                header.name
            )));
        }
        let (provider, base_url, model_id) = match (&given_url, entry) {
            (Some((url, _)), _) => {
                let url = url.as_str().trim_end_matches('/');
                (PROVIDERS.iter().find(|it| it.base_url == url), url, options.model.as_str())
            }
            (None, Some(entry @ Model { model_id: Some(id), .. })) => {
                let is_direct = |it: &&Provider| {
                    Some(it.name) == entry.provider.as_deref()
                        && it.name != OPENROUTER.name
                        && variables.get(key_variable.unwrap_or(it.variable)).is_some()
                };
                match PROVIDERS.iter().find(is_direct) {
                    Some(direct) => (
                        Some(direct),
                        direct.base_url,
                        id.split_once('/').map_or(id.as_str(), |it| it.1),
                    ),
                    None => (
                        Some(&OPENROUTER),
                        OPENROUTER.base_url,
                        entry.openrouter_id.as_ref().unwrap_or(id).as_str(),
                    ),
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

        let (base_url, _) = parse_base_url(base_url)?;
        let is_azure = base_url.host_str().is_some_and(|host| host.ends_with(".azure.com"));
        let usual_variable = match provider {
            _ if key_header.is_some() => None,
            Some(provider) => Some(provider.variable),
            None if is_azure && variables.get(AZURE_VARIABLE).is_some() => Some(AZURE_VARIABLE),
            None => None,
        };
        let mut key = None;
        if let Some(variable) = key_variable.or(usual_variable) {
            let value =
                variables.get(variable).ok_or_else(|| missing_key(variable, options, entry))?;
            key = Some((variable.to_owned(), value.to_owned()));
        }
        // A gateway in front of a provider may speak only Chat Completions, and so does an Azure deployment's own path.
        let api_provider = if is_azure && !base_url.path().contains("/deployments/") {
            Some("openai")
        } else {
            provider.map(|it| it.name)
        };
        let registered_api = entry
            .filter(|it| it.provider.is_none() || it.provider.as_deref() == api_provider)
            .and_then(|it| it.api_for(options.reasoning_effort.as_deref()));
        Ok(Route {
            provider: provider.map_or("custom", |it| it.name),
            model_id: model_id.to_owned(),
            api: options
                .api
                .or(given_url.as_ref().and_then(|it| it.1))
                .or(registered_api)
                .unwrap_or(Api::Chat),
            supports_temperature: entry
                .is_none_or(|it| it.supports_temperature.unwrap_or(it.api.is_none())),
            is_hosted: provider.is_some()
                || is_azure
                || entry.is_some_and(|it| it.provider.is_some() && it.open_weights != Some(true)),
            base_url,
            key,
            headers,
        })
    }

    /// Whether it is one of Azure's paths that take the key in a header of their own.
    pub fn is_versioned_azure(&self) -> bool {
        self.base_url.path().contains("/openai/deployments/")
            || self.base_url.query_pairs().any(|(name, _)| name == "api-version")
    }

    /// The base URL as it may be written down: without a password or a query, either of which can hold a key, and
    /// without any secret in its path.
    pub fn shown_url(&self) -> String {
        let path = redacted(self.base_url.path().trim_end_matches('/'), &self.secrets());
        self.base_url.origin().ascii_serialization() + &path
    }

    /// All that must not be written down.
    pub fn secrets(&self) -> Vec<String> {
        // A scheme such as `Bearer` is no part of a secret.
        let in_headers = self.headers.iter().flat_map(|header| {
            let last_word = header.value.split_whitespace().last().unwrap_or_default();
            [header.value.clone(), last_word.to_owned()]
        });
        self.key
            .iter()
            .map(|key| key.1.clone())
            .chain(in_url(&self.base_url))
            .chain(in_headers)
            .collect()
    }
}

impl Header {
    fn read(name: &str, variable: &str, variables: &Variables) -> Result<Header> {
        let name = HeaderName::from_bytes(name.as_bytes()).map_err(|_| {
            Error::Setting("a header must be like `--header X-Team=TEAM_VARIABLE`".to_owned())
        })?;
        let value = variables.get(variable).ok_or_else(|| {
            Error::Setting(format!(
                "there is no value for the header `{name}`: set {} in the environment or in `.env`",
                shown_variable(variable, "--header")
            ))
        })?;
        Ok(Header { name, variable: variable.to_owned(), value: value.to_owned() })
    }
}

/// The error for a key's `variable` that is not set. It also names that of the model's own provider, if that would do.
fn missing_key(variable: &str, options: &ModelOptions, entry: Option<&Model>) -> Error {
    let own_provider = entry.and_then(|it| it.provider.as_deref());
    let is_route_open = options.api_key_env.is_none() && options.base_url.is_none();
    let also = match PROVIDERS.iter().find(|it| Some(it.name) == own_provider) {
        Some(direct) if is_route_open && direct.variable != variable => {
            format!("`{}` or ", direct.variable)
        }
        _ => String::new(),
    };
    let variable = shown_variable(variable, "--api-key-env");
    Error::Setting(format!(
        "there is no key for `{}`: set {also}{variable} in the environment or in `.env`",
        options.model
    ))
}

/// A variable's name for a message. One that looks like a key, pasted after the flag by mistake, is not echoed.
fn shown_variable(variable: &str, flag: &str) -> String {
    if variable.chars().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || it == '_') {
        format!("`{variable}`")
    } else {
        format!("the variable that `{flag}` names")
    }
}

/// A base URL, and the API whose path was pasted with it.
fn parse_base_url(text: &str) -> Result<(Url, Option<Api>)> {
    let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    let mut url = url.ok_or_else(|| {
        Error::Setting("the base URL must be like `http://localhost:8000/v1`".to_owned())
    })?;
    let path = url.path().trim_end_matches('/').to_owned();
    let api = [Api::Chat, Api::Responses, Api::Messages]
        .into_iter()
        .find(|api| path.ends_with(api.path()));
    url.set_path(path.trim_end_matches(api.map_or("/", Api::path)));
    Ok((url, api))
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = self
            .key
            .as_ref()
            .map_or("no key".to_owned(), |(variable, _)| format!("the key in `{variable}`"));
        let api = if self.api == Api::Chat {
            String::new()
        } else {
            format!(", through the {:?} API", self.api)
        };
        write!(
            f,
            "`{}` at {} ({}){api}, with {key}",
            self.model_id,
            self.shown_url(),
            self.provider
        )?;
        for Header { name, variable, .. } in &self.headers {
            write!(f, ", and the header `{name}` from `{variable}`")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Choosing a route sends nothing.
    fn check(
        model: &str,
        base_url: Option<&str>,
        key_variable: Option<&str>,
        set: &[&str],
    ) -> String {
        let entry = |model: &str, provider: &str| Model {
            model: model.to_owned(),
            provider: Some(provider.to_owned()),
            model_id: Some(format!("maker/{model}/x")),
            ..Model::default()
        };
        let base_url = base_url.map(str::to_owned);
        let api_key_env = key_variable.map(str::to_owned);
        let options = ModelOptions { base_url, api_key_env, ..ModelOptions::new(model) };
        let variables = set
            .iter()
            .map(|name| (name.to_string(), "k".to_owned()))
            .chain([("GEMINI_API_KEY".to_owned(), " ".to_owned())]);
        let newer = Model {
            api: Some(Api::Responses),
            openrouter_id: Some("maker/d.1".to_owned()),
            ..entry("d", "openai")
        };
        let registry =
            [entry("a", "openai"), entry("b", "google"), entry("c", "openrouter"), newer];
        Route::choose(&options, &registry, &variables.collect())
            .map_or_else(|error| error.to_string(), |route| route.to_string())
    }

    #[test]
    fn the_registrys_api_is_for_the_makers_own_endpoint() {
        assert!(check("d", None, None, &["OPENAI_API_KEY"]).contains("through the Responses API"));
        assert!(
            check("d", None, None, &["OPENROUTER_API_KEY"])
                .starts_with("`maker/d.1` at https://openrouter.ai/api/v1 (openrouter), with")
        );
        let at = |url| check("d", Some(url), None, &[AZURE_VARIABLE]);
        assert_eq!(
            at("http://127.0.0.1:1/v1"),
            "`d` at http://127.0.0.1:1/v1 (custom), with no key"
        );
        assert_eq!(
            at("http://127.0.0.1:1/v1/messages"),
            "`d` at http://127.0.0.1:1/v1 (custom), through the Messages API, with no key"
        );
        assert!(
            at("https://x.openai.azure.com/openai/v1")
                .ends_with("Responses API, with the key in `AZURE_OPENAI_API_KEY`")
        );
        assert!(
            at("https://x.openai.azure.com/openai/deployments/d?api-version=1")
                .contains("(custom), with the key")
        );
    }

    #[test]
    fn a_key_in_a_header_replaces_the_providers_and_goes_only_to_a_named_endpoint() {
        let variables: Variables =
            [("MINE".to_owned(), "Bearer k".to_owned())].into_iter().collect();
        let route = |base_url: Option<&str>| {
            let options = ModelOptions {
                base_url: base_url.map(str::to_owned),
                headers: vec![("Authorization".to_owned(), "MINE".to_owned())],
                ..ModelOptions::new("m")
            };
            Route::choose(&options, &[], &variables)
                .map_or_else(|error| error.to_string(), |route| route.to_string())
        };
        assert!(
            route(Some(PROVIDERS[1].base_url))
                .ends_with("with no key, and the header `authorization` from `MINE`")
        );
        assert!(route(None).contains("carries a key"));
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
