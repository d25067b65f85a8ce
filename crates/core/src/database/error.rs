//! Turns DuckDB's errors into ours.
//!
//! Its client gives only a text, which starts with the error's class. The rest can quote anybody's data, so it is read
//! only in the classes that are about files.

use crate::error::Error;

/// How the detail of an error starts if the database's file is corrupt or cut short.
const DAMAGE: [&str; 2] = ["Corrupt database file", "Could not read enough bytes"];
/// How the system says that a write had no room.
const NO_ROOM: [&str; 3] = ["No space left on device", "Disk quota exceeded", "File too large"];

impl From<duckdb::Error> for Error {
    fn from(error: duckdb::Error) -> Self {
        classified(error.to_string())
    }
}

fn classified(message: String) -> Error {
    let (class, detail) = message.split_once(" Error: ").unwrap_or_default();
    let is_failed_write = match class {
        "IO" => detail.starts_with("Could not"),
        "TransactionContext" => detail.starts_with("Failed to commit"),
        "FATAL" => true,
        _ => false,
    };
    if class == "IO" && DAMAGE.iter().any(|start| detail.starts_with(start)) {
        Error::StoreDamaged(message)
    } else if is_failed_write && NO_ROOM.iter().any(|cause| detail.contains(cause)) {
        Error::DiskFull(message)
    } else {
        Error::Sql { message }
    }
}

impl Error {
    /// Whether DuckDB gave this error, in this class of its own, such as `Catalog`.
    pub fn has_sql_class(&self, class: &str) -> bool {
        let Error::Sql { message, .. } = self else { return false };
        message.split_once(" Error: ").is_some_and(|(found, _)| found == class)
    }
}
