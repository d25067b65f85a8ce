//! Reads a user's file as text. Every reader starts here.

use std::fs;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::error::InputError;

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

/// The file's UTF-8 text, unzipped if need be and without a byte-order mark.
pub fn read_text(path: &Path) -> Result<String, InputError> {
    let mut bytes = fs::read(path).map_err(|cause| InputError::new(path, cause))?;
    if bytes.starts_with(GZIP_MAGIC) {
        let mut unzipped = Vec::new();
        if let Err(cause) = MultiGzDecoder::new(bytes.as_slice()).read_to_end(&mut unzipped) {
            let line = line_at_end(&unzipped);
            let cause = format!("the gzip data is cut short or damaged near line {line} ({cause})");
            return Err(InputError::new(path, cause));
        }
        bytes = unzipped;
    }
    if bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]) {
        return Err(InputError::new(path, "it is saved as UTF-16; save it as UTF-8"));
    }
    let mut text = String::from_utf8(bytes).map_err(|error| {
        let line = line_at_end(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
        InputError::new(path, format!("line {line} is not UTF-8; save the file as UTF-8"))
    })?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}

/// Reads a JSON file. Its errors give the line and column.
pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, InputError> {
    serde_json::from_str(&read_text(path)?).map_err(|cause| InputError::new(path, cause))
}

fn line_at_end(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| **byte == b'\n').count() + 1
}
