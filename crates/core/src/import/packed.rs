//! Runs as a bundle holds them in place of another harness's log, whose configuration may have keys.
//!
//! The file is JSON Lines: a mark, and then each part followed by its episodes.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{PartEpisode, Reader, RunPart};
use crate::error::{InputError, Place};
use crate::text_file::{lines, open_log};

/// The first line of such a file.
const MARK: &[u8] = b"{\"workbench_parts\":1}\n";

/// The reader of what [`pack_parts`] writes.
pub struct PackedReader;

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Line {
    Part(Box<RunPart>),
    Episode(Box<PartEpisode>),
}

/// The content of a file that holds these parts.
pub fn pack_parts(parts: Vec<RunPart>) -> serde_json::Result<Vec<u8>> {
    let mut text = MARK.to_vec();
    for mut part in parts {
        let episodes = std::mem::take(&mut part.episodes);
        let episodes = episodes.into_iter().map(|it| Line::Episode(Box::new(it)));
        for line in [Line::Part(Box::new(part))].into_iter().chain(episodes) {
            serde_json::to_writer(&mut text, &line)?;
            text.push(b'\n');
        }
    }
    Ok(text)
}

impl Reader for PackedReader {
    fn name(&self) -> &'static str {
        "packed"
    }

    fn files_at(&self, path: &Path) -> Option<Vec<PathBuf>> {
        if path.extension()? != "jsonl" || !path.is_file() {
            return None;
        }
        let mut start = [0; MARK.len()];
        File::open(path).ok()?.read_exact(&mut start).ok()?;
        (start.as_slice() == MARK).then(|| vec![path.to_owned()])
    }

    fn read(&self, path: &Path) -> Result<Vec<RunPart>, InputError> {
        let mut parts: Vec<RunPart> = Vec::new();
        for (row, text) in lines(open_log(path)?).enumerate().skip(1) {
            let place = Place { row, line: Some(row as u64 + 1) };
            let text = text.map_err(|cause| InputError::new(path, cause))?;
            let line: Line = serde_json::from_slice(&text)
                .map_err(|cause| InputError::at(path, place, cause))?;
            match line {
                Line::Part(part) => parts.push(*part),
                Line::Episode(episode) => match parts.last_mut() {
                    Some(part) => part.episodes.push(*episode),
                    None => return Err(InputError::at(path, place, "it belongs to no run")),
                },
            }
        }
        Ok(parts)
    }
}
