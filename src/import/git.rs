//! Fetches the latest commit of a repository with the user's own `git`.

use std::process::Command;

use tempfile::TempDir;
use workbench_core::error::{Error, Result};

/// Whether this is a URL or has git's `user@host:path` form.
pub fn is_url(text: &str) -> bool {
    let has_scheme = ["https://", "http://", "ssh://", "git://", "file://"]
        .iter()
        .any(|it| text.starts_with(it));
    let has_host =
        text.split_once(':').is_some_and(|(host, _)| host.contains('@') && !host.contains('/'));
    has_scheme || (has_host && !std::path::Path::new(text).exists())
}

/// The URL as it can be stored and shown, since a token often stands before the host.
pub fn without_credentials(url: &str) -> String {
    let url = url.trim_end_matches('/');
    match credentials(url) {
        Some(secret) => url.replacen(&format!("{secret}@"), "", 1),
        None => url.to_owned(),
    }
}

pub fn shallow_clone(url: &str) -> Result<TempDir> {
    let failed = |cause: String| Error::Clone {
        url: without_credentials(url),
        cause: credentials(url).map_or(cause.clone(), |secret| cause.replace(secret, "…")),
    };
    let folder = tempfile::tempdir().map_err(|cause| failed(cause.to_string()))?;
    // A link in somebody's repository must not lead us to read files of this machine.
    let settings = ["-c", "core.symlinks=false", "-c", "core.autocrlf=false"];
    let output = Command::new("git")
        .args(settings)
        .args(["clone", "--quiet", "--depth=1", "--", url])
        .arg(folder.path())
        .output()
        .map_err(|cause| failed(format!("`git` could not be run: {cause}")))?;
    if output.status.success() {
        Ok(folder)
    } else {
        Err(failed(String::from_utf8_lossy(&output.stderr).trim().to_owned()))
    }
}

fn credentials(url: &str) -> Option<&str> {
    let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"))?;
    Some(rest.split('/').next()?.rsplit_once('@')?.0).filter(|secret| !secret.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_left_out_of_a_url() {
        assert_eq!(
            without_credentials("https://me:t0k@host.test/a@b.git"),
            "https://host.test/a@b.git"
        );
        assert_eq!(without_credentials("git@host.test:a.git"), "git@host.test:a.git");
    }
}
