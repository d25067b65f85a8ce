//! Writes any query's result as an Arrow IPC stream, in types that pandas, Polars and DuckDB all take.
//!
//! The Python package reads these types itself, in `python/workbench_eval/_ipc.py`.

use std::collections::HashSet;
use std::io::Write;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, StringArray};
use arrow::compute::cast;
use arrow::datatypes::{
    DataType, DurationMicrosecondType, Field, IntervalMonthDayNano, IntervalMonthDayNanoType,
    IntervalUnit, Schema, TimeUnit,
};
use arrow::error::ArrowError;
use arrow::ipc::writer::StreamWriter;
use workbench_core::error::Result;

use super::tabular::{Batches, text_column};

const MICROSECONDS_PER_DAY: i64 = 86_400_000_000;

pub fn write_arrow(schema: &Schema, batches: impl Batches, output: impl Write) -> Result<()> {
    let schema = Arc::new(portable_schema(schema));
    let mut writer = StreamWriter::try_new(output, &schema)?;
    for batch in batches {
        let batch = batch?;
        let mut columns = Vec::new();
        for (column, field) in batch.columns().iter().zip(schema.fields()) {
            columns.push(converted(column, field.data_type())?);
        }
        writer.write(&RecordBatch::try_new(schema.clone(), columns)?)?;
    }
    Ok(writer.finish()?)
}

/// A name that comes again gets a number, as in DuckDB's own data frames, since Polars refuses it.
fn portable_schema(schema: &Schema) -> Schema {
    let mut taken: HashSet<String> = schema.fields().iter().map(|it| it.name().clone()).collect();
    let mut seen = HashSet::new();
    let mut fields = Vec::new();
    for field in schema.fields() {
        let mut name = field.name().clone();
        if !seen.insert(field.name()) {
            let mut number = 0;
            while !taken.insert(name.clone()) {
                number += 1;
                name = format!("{}_{number}", field.name());
            }
        }
        let data_type = match field.data_type() {
            DataType::Interval(IntervalUnit::MonthDayNano) => {
                DataType::Duration(TimeUnit::Microsecond)
            }
            data_type if is_portable(data_type) => data_type.clone(),
            _ => DataType::Utf8,
        };
        fields.push(Field::new(name, data_type, true));
    }
    Schema::new(fields)
}

fn is_portable(data_type: &DataType) -> bool {
    match data_type {
        DataType::List(item) | DataType::FixedSizeList(item, _) | DataType::Map(item, _) => {
            is_portable(item.data_type())
        }
        DataType::Struct(fields) => fields.iter().all(|it| is_portable(it.data_type())),
        DataType::Boolean
        | DataType::Float32
        | DataType::Float64
        | DataType::Decimal128(..)
        | DataType::Utf8
        | DataType::Binary
        | DataType::Date32
        | DataType::Time64(_)
        | DataType::Timestamp(..) => true,
        other => other.is_integer(),
    }
}

fn converted(column: &ArrayRef, wanted: &DataType) -> Result<ArrayRef> {
    match column.data_type() {
        found if found == wanted => Ok(column.clone()),
        DataType::Interval(IntervalUnit::MonthDayNano) => {
            let intervals = column.as_primitive::<IntervalMonthDayNanoType>();
            let durations =
                intervals.try_unary::<_, DurationMicrosecondType, ArrowError>(microseconds)?;
            Ok(Arc::new(durations))
        }
        DataType::Dictionary(..) => Ok(cast(column, wanted)?),
        _ => Ok(Arc::new(StringArray::from(text_column(column.as_ref())?))),
    }
}

/// A month counts as 30 days, as it does when DuckDB compares intervals.
fn microseconds(interval: IntervalMonthDayNano) -> Result<i64, ArrowError> {
    let days = i64::from(interval.months) * 30 + i64::from(interval.days);
    days.checked_mul(MICROSECONDS_PER_DAY)
        .and_then(|whole_days| whole_days.checked_add(interval.nanoseconds / 1000))
        .ok_or_else(|| ArrowError::CastError("an interval is too long for Arrow".to_owned()))
}
