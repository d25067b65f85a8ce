//! Upstream's files and strings: bytes to typed values and back. Nothing here knows of the store.

pub mod action;
mod csv_file;
pub mod layout;
pub mod python;
pub mod registry;
pub mod results;
pub mod suite;
pub mod summary;
mod text;
mod text_file;
pub mod traces;
pub mod whole_file;

use sha2::{Digest, Sha256};

pub use text::{excerpt, printable, shortened};
pub use text_file::read_text;

/// The SHA-256 of a value's JSON form, in hexadecimal.
pub fn content_hash(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_vec(value).unwrap_or_default();
    format!("{:x}", Sha256::digest(json))
}

/// Rows as the bytes of a CSV file.
pub fn csv_text<R: IntoIterator<Item: AsRef<[u8]>>>(
    rows: impl IntoIterator<Item = R>,
    quoting: csv::QuoteStyle,
) -> crate::Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().quote_style(quoting).from_writer(Vec::new());
    rows.into_iter().try_for_each(|row| writer.write_record(row))?;
    Ok(writer.into_inner().map_err(|error| error.into_error())?)
}
