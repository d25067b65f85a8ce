//! Recorded episodes as the store's rows.

use std::sync::Arc;

use arrow::array::{ArrayRef, ListArray, StructArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{Field, Float64Type, Int32Type, Int64Type};
use workbench_core::database::batches::{Columns, ids, numbers, text_lists, texts};
use workbench_core::episode::journal::Usage;
use workbench_core::error::Result;
use workbench_office::files::results::RecordedEpisode;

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
        // For the status, the other models' usage and cost, the time of its end, the result and the details.
        let nulls = || texts(rows.iter().map(|_| None));
        Ok(vec![
            ids(rows.iter().map(|it| it.episode_id)),
            ids(rows.iter().map(|it| it.part_id)),
            ids(rows.iter().map(|it| it.task_key)),
            numbers::<Int32Type>(episodes().map(|it| i32::try_from(it.trial).ok())),
            nulls(),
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
            nulls(),
            nulls(),
            numbers::<Int64Type>(episodes().map(|it| i64::try_from(it.duration_ms?).ok())),
            nulls(),
            nulls(),
            nulls(),
        ])
    }
}

fn messages(rows: &[EpisodeRow]) -> Result<ArrayRef> {
    let transcripts = || rows.iter().map(|it| it.episode.messages.as_ref());
    let lines = || transcripts().flatten().flatten();
    let lines: ArrayRef = Arc::new(StructArray::try_from(vec![
        ("role", texts(lines().map(|it| it.role.as_str()))),
        ("content", texts(lines().map(|it| it.content.as_str()))),
        ("tool", texts(lines().map(|it| it.tool.as_deref()))),
    ])?);
    Ok(Arc::new(ListArray::try_new(
        Arc::new(Field::new_list_field(lines.data_type().clone(), true)),
        OffsetBuffer::from_lengths(transcripts().map(|it| it.map_or(0, Vec::len))),
        lines,
        Some(NullBuffer::from_iter(transcripts().map(|it| it.is_some()))),
    )?))
}
