//! Refuses the values of a user's query that DuckDB would hand to Arrow as other values.

use arrow::array::{Array, ArrayData, Decimal128Array, RecordBatch};
use arrow::datatypes::{DECIMAL128_MAX_PRECISION, DataType};
use duckdb::Statement;
use duckdb::core::{LogicalTypeHandle, LogicalTypeId};

use crate::error::{Error, Result};
use crate::excerpt;

/// These arrive as DuckDB's own bytes, or without their time zone.
const GARBLED_TYPES: [(LogicalTypeId, &str); 3] = [
    (LogicalTypeId::Bit, "bit"),
    (LogicalTypeId::Bignum, "bignum"),
    (LogicalTypeId::TimeTZ, "timetz"),
];

/// A column with integers of 128 bits, which arrive as signed decimals of 38 digits.
pub(super) struct WideColumn {
    at: usize,
    is_unsigned: bool,
}

/// The result's columns whose values must be checked. Fails if one has a type that never arrives whole.
pub(super) fn wide_columns(statement: &Statement<'_>) -> Result<Vec<WideColumn>> {
    let mut columns = Vec::new();
    for (at, name) in statement.column_names().iter().enumerate() {
        let column_type = statement.column_logical_type(at);
        if let Some((_, garbled)) = GARBLED_TYPES.iter().find(|it| has_type(&column_type, it.0)) {
            let name = excerpt(name);
            return Err(Error::Conversion(format!("`{name}` holds the type `{garbled}`")));
        }
        let is_unsigned = has_type(&column_type, LogicalTypeId::UHugeint);
        if is_unsigned || has_type(&column_type, LogicalTypeId::Hugeint) {
            columns.push(WideColumn { at, is_unsigned });
        }
    }
    Ok(columns)
}

impl WideColumn {
    pub(super) fn check(&self, batch: &RecordBatch) -> Result<()> {
        if self.fits(&batch.column(self.at).to_data()) {
            return Ok(());
        }
        let name = excerpt(batch.schema_ref().field(self.at).name());
        Err(Error::Conversion(format!("`{name}` holds an integer of 39 digits")))
    }

    fn fits(&self, data: &ArrayData) -> bool {
        if *data.data_type() != DataType::Decimal128(DECIMAL128_MAX_PRECISION, 0) {
            return data.child_data().iter().all(|child| self.fits(child));
        }
        let numbers = Decimal128Array::from(data.clone());
        let has_wrapped = self.is_unsigned && numbers.iter().flatten().any(|it| it < 0);
        !has_wrapped && numbers.validate_decimal_precision(DECIMAL128_MAX_PRECISION).is_ok()
    }
}

/// Whether it is that type, or holds it at any depth.
fn has_type(whole: &LogicalTypeHandle, wanted: LogicalTypeId) -> bool {
    whole.id() == wanted || (0..whole.num_children()).any(|at| has_type(&whole.child(at), wanted))
}
