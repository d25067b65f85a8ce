//! Writes Arrow values as JSON.

use std::io::Write;
use std::sync::Arc;

use arrow::array::{Array, AsArray};
use arrow::datatypes::{DataType, FieldRef};
use arrow::error::ArrowError;
use arrow::json::writer::{Encoder, EncoderFactory, EncoderOptions, JsonFormat, NullableEncoder};
use arrow::json::{Writer, WriterBuilder};
use arrow::util::display::{ArrayFormatter, FormatOptions};

/// Writes batches as JSON objects that name every column, null or not.
pub fn json_writer<W: Write, F: JsonFormat>(output: W) -> Writer<W, F> {
    let builder = WriterBuilder::new().with_encoder_factory(Arc::new(TextFallback));
    builder.with_explicit_nulls(true).build(output)
}

/// The settings of [`json_writer`], for encoding one column.
pub fn json_options() -> EncoderOptions {
    EncoderOptions::default().with_encoder_factory(Arc::new(TextFallback)).with_explicit_nulls(true)
}

/// Writes as a string what JSON has no form for, such as the map from numbers of a `histogram`.
#[derive(Debug)]
struct TextFallback;

struct TextEncoder<'a>(ArrayFormatter<'a>);

impl EncoderFactory for TextFallback {
    fn make_default_encoder<'a>(
        &self,
        _: &'a FieldRef,
        array: &'a dyn Array,
        _: &'a EncoderOptions,
    ) -> Result<Option<NullableEncoder<'a>>, ArrowError> {
        let map = array.as_map_opt();
        let has_non_text_keys = map.is_some_and(|map| *map.key_type() != DataType::Utf8);
        if !has_non_text_keys && !matches!(array.data_type(), DataType::Union(..)) {
            return Ok(None);
        }
        let encoder = TextEncoder(ArrayFormatter::try_new(array, &FormatOptions::new())?);
        Ok(Some(NullableEncoder::new(Box::new(encoder), array.logical_nulls())))
    }
}

impl Encoder for TextEncoder<'_> {
    fn encode(&mut self, index: usize, output: &mut Vec<u8>) {
        output.extend(serde_json::Value::from(self.0.value(index).to_string()).to_string().bytes());
    }
}
