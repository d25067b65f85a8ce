//! Rows that come by the million, put straight into Arrow columns on any thread.
//!
//! Texts are of Arrow's large kind, since the other panics once a batch has 2 GiB of them.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, LargeStringBuilder, ListBuilder, MapBuilder, PrimitiveArray, PrimitiveBuilder,
    RecordBatch,
};
use arrow::datatypes::{ArrowPrimitiveType, Int64Type};

use super::ROWS_PER_BATCH;
use crate::error::Result;

/// A row of an internal table.
pub trait Columns: Sized {
    const TABLE: &'static str;

    /// The rows as columns. These are in the table's order, since DuckDB appends by position.
    fn columns(rows: &[Self]) -> Result<Vec<ArrayRef>>;
}

/// Rows that are ready for [`super::Database::append_batches`].
#[derive(Clone)]
pub struct Batch {
    pub(super) table: &'static str,
    pub(super) rows: RecordBatch,
}

/// Cuts rows into batches of the size that DuckDB works with.
pub fn batches<T: Columns>(rows: &[T]) -> Result<Vec<Batch>> {
    rows.chunks(ROWS_PER_BATCH).map(batch).collect()
}

/// A batch with a table's columns and no rows.
pub fn empty_batch<T: Columns>() -> Result<Batch> {
    batch::<T>(&[])
}

fn batch<T: Columns>(rows: &[T]) -> Result<Batch> {
    let named = T::columns(rows)?.into_iter().map(|column| ("", column, true));
    Ok(Batch { table: T::TABLE, rows: RecordBatch::try_from_iter_with_nullable(named)? })
}

pub fn numbers<T: ArrowPrimitiveType>(
    cells: impl Iterator<Item = impl Into<Option<T::Native>>>,
) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::from_iter(cells.map(Into::into)))
}

pub fn ids(cells: impl Iterator<Item = i64>) -> ArrayRef {
    numbers::<Int64Type>(cells)
}

pub fn texts<'a>(cells: impl Iterator<Item = impl Into<Option<&'a str>>>) -> ArrayRef {
    let cells: Vec<Option<&str>> = cells.map(Into::into).collect();
    // Transcripts come to megabytes, which a buffer would copy each time that it grew.
    let num_bytes = cells.iter().flatten().map(|it| it.len()).sum();
    let mut column = LargeStringBuilder::with_capacity(cells.len(), num_bytes);
    column.extend(cells);
    Arc::new(column.finish())
}

pub fn id_lists<'a>(cells: impl Iterator<Item = &'a Vec<i64>>) -> ArrayRef {
    let mut lists = ListBuilder::new(PrimitiveBuilder::<Int64Type>::new());
    cells.for_each(|cell| lists.append_value(cell.iter().copied().map(Some)));
    Arc::new(lists.finish())
}

pub fn text_lists<'a>(cells: impl Iterator<Item = impl Into<Option<&'a Vec<String>>>>) -> ArrayRef {
    let mut lists = ListBuilder::new(LargeStringBuilder::new());
    cells.for_each(|cell| lists.append_option(cell.into().map(|items| items.iter().map(Some))));
    Arc::new(lists.finish())
}

pub fn text_maps<'a>(
    cells: impl Iterator<Item = Option<impl Iterator<Item = (&'a str, Option<&'a str>)>>>,
) -> Result<ArrayRef> {
    let mut maps = MapBuilder::new(None, LargeStringBuilder::new(), LargeStringBuilder::new());
    for cell in cells {
        let is_valid = cell.is_some();
        for (key, value) in cell.into_iter().flatten() {
            maps.keys().append_value(key);
            maps.values().append_option(value);
        }
        maps.append(is_valid)?;
    }
    Ok(Arc::new(maps.finish()))
}
