//! Streams a Freebase dump into DuckDB: N-Triples, or FastRDFStore's three bare fields.

use std::borrow::Cow;
use std::io::BufRead;
use std::path::Path;

use duckdb::Connection;
use sha2::{Digest, Sha256};
use workbench_core::error::{InputError, Place, Result};
use workbench_core::lines;

use super::tree::NAMESPACE;

pub struct Loaded {
    pub num_triples: u64,
    pub hash: String,
}

/// Writes a dump's triples to the database. The list of relations may be imported later, so every predicate is kept
/// but for the kinds that it never lists.
pub fn load(connection: &Connection, path: &Path, text: impl BufRead) -> Result<Loaded> {
    connection.execute_batch(sql!("graph", "begin_import"))?;
    let mut appender = connection.appender("unsorted")?;
    let mut hasher = Sha256::new();
    let mut num_triples = 0_u64;
    for (row, line) in (1..).zip(lines(text)) {
        let line = line.map_err(|cause| InputError::new(path, cause))?;
        let line = String::from_utf8_lossy(&line);
        if line.trim().is_empty() || line.starts_with('#') {
            continue;
        }
        let (subject, predicate, object) =
            triple(line.trim_end_matches(['\r', '\n'])).ok_or_else(|| {
                InputError::at(
                    path,
                    Place { row, line: None },
                    "it is not a subject, a predicate and an object",
                )
            })?;
        if !predicate.contains('/')
            && !["type.", "common."].iter().any(|start| predicate.starts_with(start))
        {
            for part in [subject, "\t", predicate, "\t", &object, "\n"] {
                hasher.update(part);
            }
            appender.append_row([subject, predicate, &object])?;
            num_triples += 1;
        }
    }
    if num_triples == 0 {
        return Err(InputError::new(path, "it has no triple of Freebase's").into());
    }
    appender.flush()?;
    connection.execute_batch(sql!("graph", "finish_import"))?;
    Ok(Loaded { num_triples, hash: format!("{:.16x}", hasher.finalize()) })
}

fn triple(line: &str) -> Option<(&str, &str, Cow<'_, str>)> {
    let (subject, rest) = line.trim_start().split_once(['\t', ' '])?;
    let (predicate, object) = rest.trim_start().split_once(['\t', ' '])?;
    if !predicate.starts_with('<') {
        return line.contains('\t').then_some((subject, predicate, object.into()));
    }
    let object = object.trim().strip_suffix('.')?.trim_end();
    Some((
        id(subject),
        id(predicate),
        if object.starts_with('"') { unescaped(object) } else { id(object).into() },
    ))
}

fn id(term: &str) -> &str {
    let iri = term.strip_prefix('<').and_then(|it| it.strip_suffix('>')).unwrap_or(term);
    iri.strip_prefix(NAMESPACE).unwrap_or(iri)
}

fn unescaped(literal: &str) -> Cow<'_, str> {
    regex!(r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)").replace_all(
        literal,
        |found: &regex::Captures<'_>| match &found[1] {
            "n" => "\n".to_owned(),
            "t" => "\t".to_owned(),
            "r" => "\r".to_owned(),
            code if code.len() > 4 => u32::from_str_radix(&code[1..], 16)
                .ok()
                .and_then(char::from_u32)
                .unwrap_or('\u{fffd}')
                .to_string(),
            other => other.to_owned(),
        },
    )
}
