//! Recorded episodes as the store's rows.

use std::sync::Arc;

use arrow::array::{ArrayRef, ListArray, StructArray, new_null_array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType, Field, Float64Type, Int32Type, Int64Type, TimeUnit};
use workbench_core::database::batches::{Columns, ids, numbers, text_lists, texts};
use workbench_core::episode::journal::Usage;
use workbench_core::error::Result;

use crate::files::results::RecordedEpisode;

pub struct EpisodeRow {
    pub episode_id: i64,
    pub part_id: i64,
    pub task_key: i64,
    pub episode: RecordedEpisode,
}

impl Columns for EpisodeRow {
    const TABLE: &'static str = "episodes";

    fn columns(rows: &[Self]) -> Result<Vec<ArrayRef>> {
        let episodes = || rows.iter().map(|it| &it.episode);
        let counts = |count: fn(&Usage) -> Option<u32>| {
            numbers::<Int64Type>(episodes().map(|it| count(&it.usage).map(i64::from)))
        };
        let nulls = |kind: DataType| new_null_array(&kind, rows.len());
        Ok(vec![
            ids(rows.iter().map(|it| it.episode_id)),
            ids(rows.iter().map(|it| it.part_id)),
            ids(rows.iter().map(|it| it.task_key)),
            numbers::<Int32Type>(episodes().map(|it| i32::try_from(it.trial).ok())),
            nulls(DataType::Utf8), // status
            texts(episodes().map(|it| it.error.as_str())),
            texts(episodes().map(|it| it.final_answer.as_deref())),
            text_lists(episodes().map(|it| &it.actions)),
            messages(rows)?,
            counts(|it| it.num_requests),
            counts(|it| it.input_tokens),
            counts(|it| it.output_tokens),
            counts(|it| it.cache_read_tokens),
            counts(|it| it.cache_write_tokens),
            numbers::<Float64Type>(episodes().map(|it| it.usage.billed_usd)),
            numbers::<Float64Type>(episodes().map(|it| it.usage.cost_usd)),
            role_usage(rows)?,
            numbers::<Float64Type>(episodes().map(|it| it.role_cost_usd)),
            numbers::<Int64Type>(episodes().map(|it| i64::try_from(it.duration_ms?).ok())),
            nulls(DataType::Timestamp(TimeUnit::Microsecond, None)), // ended_at
            nulls(DataType::Utf8),                                   // result
            nulls(DataType::Utf8),                                   // details
        ])
    }
}

fn role_usage(rows: &[EpisodeRow]) -> Result<ArrayRef> {
    let lists = || rows.iter().map(|it| it.episode.role_usage.as_ref());
    let uses = || lists().flatten().flatten();
    let counts = |count: fn(&Usage) -> Option<u32>| {
        numbers::<Int64Type>(uses().map(|it| count(&it.usage).map(i64::from)))
    };
    let fields = vec![
        ("model", texts(uses().map(|it| it.model.as_str()))),
        ("input_tokens", counts(|it| it.input_tokens)),
        ("output_tokens", counts(|it| it.output_tokens)),
        ("cache_read_tokens", counts(|it| it.cache_read_tokens)),
        ("cache_write_tokens", counts(|it| it.cache_write_tokens)),
        ("billed_usd", numbers::<Float64Type>(uses().map(|it| it.usage.billed_usd))),
    ];
    struct_lists(fields, lists().map(|it| it.map(Vec::len)).collect())
}

fn messages(rows: &[EpisodeRow]) -> Result<ArrayRef> {
    let transcripts = || rows.iter().map(|it| it.episode.messages.as_ref());
    let lines = || transcripts().flatten().flatten();
    let fields = vec![
        ("role", texts(lines().map(|it| it.role.as_str()))),
        ("content", texts(lines().map(|it| it.content.as_str()))),
        ("tool", texts(lines().map(|it| it.tool.as_deref()))),
    ];
    struct_lists(fields, transcripts().map(|it| it.map(Vec::len)).collect())
}

/// Cuts structs with these fields into lists of these lengths. A list without a length is null.
fn struct_lists(fields: Vec<(&str, ArrayRef)>, lengths: Vec<Option<usize>>) -> Result<ArrayRef> {
    let items: ArrayRef = Arc::new(StructArray::try_from(fields)?);
    Ok(Arc::new(ListArray::try_new(
        Arc::new(Field::new_list_field(items.data_type().clone(), true)),
        OffsetBuffer::from_lengths(lengths.iter().map(|it| it.unwrap_or(0))),
        items,
        Some(NullBuffer::from_iter(lengths.iter().map(Option::is_some))),
    )?))
}
