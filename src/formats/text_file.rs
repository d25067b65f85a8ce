//! Reads a user's file as text. Every reader starts here.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use flate2::bufread::MultiGzDecoder;

use super::limits;
use crate::error::InputError;

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

/// The file's text, unzipped if need be and without a byte-order mark.
pub fn read_text(path: &Path) -> Result<String, InputError> {
    read_bytes(path).and_then(decode).map_err(|cause| InputError::new(path, cause))
}

/// Reads a JSON file. Its errors give the line and column.
pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, InputError> {
    serde_json::from_str(&read_text(path)?).map_err(|cause| InputError::new(path, cause))
}

pub fn too_large() -> String {
    format!("it holds over {} GiB, which is the limit; split it", limits::FILE_BYTES >> 30)
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, String> {
    let file = File::open(path).map_err(|cause| cause.to_string())?;
    let size = file.metadata().map_or(0, |it| it.len());
    if size > limits::FILE_BYTES {
        return Err(too_large());
    }
    let (mut file, mut bytes) = (BufReader::new(file), Vec::with_capacity(size as usize));
    if file.fill_buf().map_err(|cause| cause.to_string())?.starts_with(GZIP_MAGIC) {
        MultiGzDecoder::new(file).take(limits::FILE_BYTES + 1).read_to_end(&mut bytes).map_err(
            |cause| {
                format!(
                    "the gzip data is cut short or damaged near line {} ({cause})",
                    line_at_end(&bytes)
                )
            },
        )?;
    } else {
        file.take(limits::FILE_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(|cause| cause.to_string())?;
    }
    if bytes.len() as u64 > limits::FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
}

fn decode(bytes: Vec<u8>) -> Result<String, String> {
    // Without a mark, UTF-16 shows by the zero in each of its first plain letters.
    let (encoding, mark_length) = Encoding::for_bom(&bytes).unwrap_or(match bytes[..] {
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            return Err("it is a workbook or a zip file; save it as CSV".to_owned());
        }
        [1..=255, 0, 1..=255, 0, ..] => (UTF_16LE, 0),
        [0, 1..=255, 0, 1..=255, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    if encoding != UTF_8 {
        let text =
            encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark_length..]);
        return text.map(Into::into).ok_or_else(|| "its UTF-16 is cut short or damaged".to_owned());
    }
    let error = match String::from_utf8(bytes) {
        Ok(mut text) => {
            text.drain(..mark_length);
            return Ok(text);
        }
        Err(error) => error,
    };
    // Any sound UTF-8 beyond ASCII means that this is UTF-8 with a fault, which Windows-1252 would misread.
    let (bytes, fault) = (error.as_bytes(), error.utf8_error());
    let is_all_legacy = bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii());
    let (text, _) = WINDOWS_1252.decode_without_bom_handling(bytes);
    if is_all_legacy
        && fault.error_len().is_some()
        && !text.contains(|it| matches!(it, '\0' | '\u{80}'..='\u{9f}'))
    {
        return Ok(text.into_owned());
    }
    let line = line_at_end(&bytes[..fault.valid_up_to()]);
    Err(format!(
        "line {line} is not UTF-8, and the file is not Windows-1252 either; save it as UTF-8"
    ))
}

fn line_at_end(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| **byte == b'\n').count() + 1
}
