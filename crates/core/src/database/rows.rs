//! The result of a query.

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use arrow::json::writer::LineDelimited;
use duckdb::Statement;
use serde::de::DeserializeOwned;

use super::exactness::{WideColumn, wide_columns};
use super::json_writer;
use crate::error::Result;

/// A query's result, as an iterator of Arrow batches.
pub struct Rows<'store> {
    statement: Statement<'store>,
    wide_columns: Vec<WideColumn>,
    has_ended: bool,
}

/// A query's whole result, which can be read more than once.
#[derive(Clone)]
pub struct CollectedRows {
    pub schema: SchemaRef,
    pub batches: Vec<RecordBatch>,
}

impl CollectedRows {
    /// Every row as a value whose fields are named after the columns.
    pub fn records<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        let mut records = Vec::new();
        for batch in &self.batches {
            records.extend(records_of::<T>(batch)?);
        }
        Ok(records)
    }
}

impl<'store> Rows<'store> {
    /// The result of a statement that has been executed.
    pub fn new(statement: Statement<'store>) -> Self {
        Rows { statement, wide_columns: Vec::new(), has_ended: false }
    }

    /// The same for a user's SQL, which may give values that Arrow cannot hold.
    pub(super) fn of_any_types(statement: Statement<'store>) -> Result<Self> {
        Ok(Rows { wide_columns: wide_columns(&statement)?, ..Rows::new(statement) })
    }

    fn checked(&self, batch: RecordBatch) -> Result<RecordBatch> {
        self.wide_columns.iter().try_for_each(|column| column.check(&batch))?;
        Ok(batch)
    }

    pub fn schema(&self) -> SchemaRef {
        self.statement.schema()
    }

    /// Every row as a value whose fields are named after the columns.
    pub fn records<T: DeserializeOwned>(self) -> Result<Vec<T>> {
        let mut records = Vec::new();
        self.try_for_each_record(|record| {
            records.push(record);
            Ok(())
        })?;
        Ok(records)
    }

    /// Reads them all.
    pub fn collected(self) -> Result<CollectedRows> {
        let schema = self.schema();
        Ok(CollectedRows { schema, batches: self.collect::<Result<_>>()? })
    }

    /// Like [`Rows::records`], without holding them all.
    pub fn try_for_each_record<T: DeserializeOwned>(
        self,
        mut visit: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        for batch in self {
            records_of(&batch?)?.into_iter().try_for_each(&mut visit)?;
        }
        Ok(())
    }
}

/// Each row of a batch as a value whose fields are named after the columns.
pub fn records_of<T: DeserializeOwned>(batch: &RecordBatch) -> Result<Vec<T>> {
    let mut writer = json_writer::<_, LineDelimited>(Vec::new());
    writer.write(batch)?;
    Ok(serde_json::Deserializer::from_slice(&writer.into_inner())
        .into_iter()
        .collect::<Result<_, _>>()?)
}

impl Iterator for Rows<'_> {
    type Item = Result<RecordBatch>;

    // The `duckdb` crate's own iterator panics when a query fails part-way.
    fn next(&mut self) -> Option<Self::Item> {
        if self.has_ended {
            return None;
        }
        let step = self.statement.step().transpose();
        self.has_ended = !matches!(step, Some(Ok(_)));
        Some(step?.map_err(Into::into).and_then(|batch| self.checked(batch.into())))
    }
}
