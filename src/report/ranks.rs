//! Ranks runs, each with the best and the worst place that it could have.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{Int64Array, RecordBatch};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use serde::Deserialize;
use workbench_core::database::{CollectedRows, records_of};
use workbench_core::error::Result;
use workbench_core::report::json_list;

use super::{Reports, Run, Selection};

/// The ranks of the runs that are shown together, by `RUN_ID/TASK_SET`.
pub(super) struct Ranks(HashMap<String, Rank>);

/// A row of `internal.ranks`.
#[derive(Deserialize)]
struct Rank {
    run_id: String,
    task_set: String,
    rank_best: i64,
    rank_worst: i64,
}

/// What a row of any scoreboard is the score of.
#[derive(Deserialize)]
struct Scored {
    suite: String,
    run_id: String,
    /// Without one, the suite is its one task set.
    #[serde(alias = "task")]
    task_set: Option<String>,
}

/// Runs that were named to be ranked among themselves.
pub struct Ranking {
    /// Those of the `rank_runs` macro.
    pub rows: CollectedRows,
    /// How many tasks are not the same in all the runs that have them.
    pub num_changed_tasks: u64,
}

impl Reports<'_> {
    /// Ranks the runs in these scoreboards' rows. One query serves them all, since planning it is most of its cost.
    pub(super) fn ranks<'r>(
        self,
        selection: &Selection,
        tables: impl Iterator<Item = &'r CollectedRows>,
    ) -> Result<Ranks> {
        let mut names = Vec::new();
        for table in tables {
            names.extend(table.records::<Scored>()?.iter().map(Scored::name));
        }
        let names = json_list(names);
        let rules = &selection.rules;
        let ranks: Vec<Rank> = if selection.domains.is_empty() {
            self.store.records(sql!("report/ranks", "shown"), &[&names, rules])?
        } else {
            let domains = json_list(&selection.domains);
            let sql = sql!("report/ranks", "shown_in_domains");
            self.store.records(sql, &[&names, rules, &domains])?
        };
        let by_name = ranks.into_iter().map(|it| (format!("{}/{}", it.run_id, it.task_set), it));
        Ok(Ranks(by_name.collect()))
    }

    /// Fails unless the runs are of one suite. Empty `rules` are the suite's own.
    pub(crate) fn ranking(self, runs: &[&Run], rules: &str) -> Result<Ranking> {
        let rules = self.shared_rules(runs, rules)?;
        let run_ids = json_list(runs.iter().map(|run| run.run_id.as_str()));
        let rows = self.store.select(sql!("report/ranks", "named"), &[&run_ids, &rules])?;
        Ok(Ranking { rows: rows.collected()?, num_changed_tasks: self.count_changed_tasks(runs)? })
    }

    /// How many task ids do not stand for the same task in all of the runs that have them.
    pub(crate) fn count_changed_tasks(self, runs: &[&Run]) -> Result<u64> {
        let run_ids = json_list(runs.iter().map(|run| run.run_id.as_str()));
        let counts: Vec<u64> =
            self.store.values(sql!("report/ranks", "changed_tasks"), &[&run_ids])?;
        Ok(counts.into_iter().sum())
    }
}

impl Ranks {
    /// A scoreboard's rows, with `rank_best` and `rank_worst` as their last columns.
    pub fn added_to(&self, rows: &CollectedRows) -> Result<CollectedRows> {
        let mut batches = Vec::new();
        for batch in &rows.batches {
            let scored: Vec<Scored> = records_of(batch)?;
            let ranks: Vec<Option<&Rank>> =
                scored.iter().map(|row| self.0.get(&row.name())).collect();
            let best: Int64Array = ranks.iter().map(|rank| rank.map(|it| it.rank_best)).collect();
            let worst: Int64Array = ranks.iter().map(|rank| rank.map(|it| it.rank_worst)).collect();
            let mut columns = batch.columns().to_vec();
            columns.push(Arc::new(best));
            columns.push(Arc::new(worst));
            batches.push(RecordBatch::try_new(with_rank_fields(&batch.schema()), columns)?);
        }
        Ok(CollectedRows { schema: with_rank_fields(&rows.schema), batches })
    }
}

impl Scored {
    fn name(&self) -> String {
        format!("{}/{}", self.run_id, self.task_set.as_ref().unwrap_or(&self.suite))
    }
}

fn with_rank_fields(schema: &Schema) -> SchemaRef {
    let mut fields = schema.fields().to_vec();
    for name in ["rank_best", "rank_worst"] {
        fields.push(Arc::new(Field::new(name, DataType::Int64, true)));
    }
    Arc::new(Schema::new(fields))
}
