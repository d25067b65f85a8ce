//! Writes any query's result as CSV, JSON or Parquet, a batch at a time.

use std::io::Write;
use std::sync::Arc;

use arrow::array::{Array, RecordBatch};
use arrow::datatypes::{DataType, Field, SchemaRef};
use arrow::json::writer::{JsonFormat, make_encoder};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use workbench_core::database::{json_options, json_writer};
use workbench_core::error::{Error, Result};

/// A query's result, a batch at a time.
pub trait Batches: Iterator<Item = Result<RecordBatch>> {}
impl<T: Iterator<Item = Result<RecordBatch>>> Batches for T {}

/// Writes a null as an empty cell. `escape` is applied to each title, and to each cell that is not a number.
pub fn write_csv(
    schema: &SchemaRef,
    batches: impl Batches,
    output: impl Write,
    escape: fn(&str) -> String,
) -> Result<()> {
    let cell = |(text, field): (Option<String>, &Arc<Field>)| match text.unwrap_or_default() {
        number if field.data_type().is_numeric() => number,
        text => escape(&text),
    };
    let mut writer = csv::Writer::from_writer(output);
    writer.write_record(schema.fields().iter().map(|field| escape(field.name())))?;
    for batch in batches {
        for row in text_rows(&batch?)? {
            writer.write_record(row.into_iter().zip(schema.fields()).map(cell))?;
        }
    }
    Ok(writer.flush()?)
}

pub fn write_json<F: JsonFormat>(batches: impl Batches, output: impl Write) -> Result<()> {
    let mut writer = json_writer::<_, F>(output);
    for batch in batches {
        writer.write(&batch?)?;
    }
    Ok(writer.finish()?)
}

/// Returns how many rows it wrote.
pub fn write_parquet(
    schema: SchemaRef,
    batches: impl Batches,
    metadata: &[(&str, &str)],
    output: impl Write + Send,
) -> Result<u64> {
    // The `parquet` crate would panic.
    if let Some(field) =
        schema.flattened_fields().iter().find(|it| matches!(it.data_type(), DataType::Union(..)))
    {
        return Err(Error::Conversion(format!(
            "Parquet has no type for the union `{}`",
            field.name()
        )));
    }
    let metadata =
        metadata.iter().map(|&(key, value)| KeyValue::new(key.to_owned(), value.to_owned()));
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        // Lists and maps get the field names of Parquet's specification, which some readers insist on.
        .set_coerce_types(true)
        .set_key_value_metadata(Some(metadata.collect()));
    let mut writer = ArrowWriter::try_new(output, schema, Some(properties.build()))?;
    for batch in batches {
        writer.write(&batch?)?;
    }
    Ok(writer.close()?.file_metadata().num_rows().unsigned_abs())
}

/// Each cell as text, or `None` for a null.
pub fn text_rows(batch: &RecordBatch) -> Result<Vec<Vec<Option<String>>>> {
    let mut rows = vec![Vec::with_capacity(batch.num_columns()); batch.num_rows()];
    for column in batch.columns() {
        for (row, cell) in rows.iter_mut().zip(text_column(column)?) {
            row.push(cell);
        }
    }
    Ok(rows)
}

pub fn text_column(column: &dyn Array) -> Result<Vec<Option<String>>> {
    let nulls = column.logical_nulls();
    let is_null = |at: usize| nulls.as_ref().is_some_and(|it| it.is_null(at));
    let filled_rows = (0..column.len()).filter(|at| !is_null(*at));
    let mut cells = vec![None; column.len()];

    // Lists and the like are written as JSON, so that they can be read back.
    let field = Arc::new(Field::new("", column.data_type().clone(), true));
    let options = json_options();
    if column.data_type().is_nested() {
        let mut encoder = make_encoder(&field, column, &options)?;
        for at in filled_rows {
            let mut bytes = Vec::new();
            encoder.encode(at, &mut bytes);
            cells[at] = Some(String::from_utf8_lossy(&bytes).into_owned());
        }
        return Ok(cells);
    }
    let options = FormatOptions::new().with_timestamp_format(Some("%Y-%m-%d %H:%M:%S%.f"));
    let formatter = ArrayFormatter::try_new(column, &options)?;
    for at in filled_rows {
        cells[at] = Some(formatter.value(at).try_to_string()?);
    }
    Ok(cells)
}
