//! What every request of ours has in common.

use std::error::Error as _;
use std::time::Duration;

use reqwest::{Client, ClientBuilder, Response, Url};

use super::error::{Error, Result};

/// A client for requests to this address, each of which may take `timeout` in all.
pub fn client(url: &Url, timeout: Duration) -> Result<Client> {
    build(url, Client::builder().timeout(timeout))
}

/// Like [`client`], for a caller that keeps the time itself. Only connecting has a limit.
pub fn client_without_timeout(url: &Url) -> Result<Client> {
    build(url, Client::builder())
}

fn build(url: &Url, builder: ClientBuilder) -> Result<Client> {
    let mut builder = builder
        .user_agent(concat!("workbench/", env!("CARGO_PKG_VERSION")))
        // A redirect could take the key elsewhere.
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(Duration::from_secs(10))
        .tls_built_in_native_certs(url.scheme() == "https");
    if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        builder = builder.no_proxy();
    }
    builder
        .build()
        .map_err(|cause| Error::Setting(format!("cannot set up HTTP: {}", described(cause))))
}

/// Reads a response's body, or gives `None` as soon as it passes `max_bytes`.
pub async fn body(mut response: Response, max_bytes: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        bytes.extend(chunk);
        if bytes.len() > max_bytes {
            return Ok(None);
        }
    }
    Ok(Some(bytes))
}

/// A message for a failed request, with its innermost cause and without the URL, which can hold a key.
pub fn described(error: reqwest::Error) -> String {
    let error = error.without_url();
    let innermost = std::iter::successors(error.source(), |cause| (*cause).source()).last();
    format!(
        "the request failed: {}",
        innermost.map_or_else(|| error.to_string(), ToString::to_string)
    )
}
