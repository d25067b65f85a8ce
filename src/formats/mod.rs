//! Upstream's files and strings: bytes to typed values and back. Nothing here knows of the store.

pub mod action;
mod cells;
mod csv_rows;
pub mod items;
pub mod journal;
pub mod json;
pub mod layout;
pub mod limits;
pub mod python;
mod records;
pub mod registry;
pub mod results;
pub mod sandbox_files;
pub mod suite;
pub mod suite_files;
pub mod summary;
pub mod table_file;
mod text;
mod text_file;
pub mod traces;
pub mod whole_file;

use sha2::{Digest, Sha256};

pub use text::{excerpt, inert_in_a_spreadsheet, printable, shortened};
pub use text_file::{lines, open_text, read_text};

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
/// 128 bits that nobody can guess, in hexadecimal.
pub fn random_token() -> std::io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|cause| std::io::Error::other(cause.to_string()))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
