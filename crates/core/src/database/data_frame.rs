//! Query results for Polars.

use std::io::Cursor;

use arrow::ipc::writer::StreamWriter;
use polars::prelude::{DataFrame, IpcStreamReader, SerReader};

use super::Rows;
use crate::error::{Error, Result};

impl Rows<'_> {
    /// The whole result as a Polars data frame.
    pub fn into_data_frame(self) -> Result<DataFrame> {
        // Polars has an Arrow of its own, and the stream format is the safe bridge between the two.
        let mut writer = StreamWriter::try_new(Vec::new(), &self.schema())?;
        for batch in self {
            writer.write(&batch?)?;
        }
        let reader = IpcStreamReader::new(Cursor::new(writer.into_inner()?));
        reader.finish().map_err(|cause| Error::Conversion(cause.to_string()))
    }
}
