//! Figures, and the charts that they are made of. Each is drawn from the rows of one query, which are also its CSV file.

pub mod axis;
pub mod canvas;
pub mod chart;
mod files;
mod font;
pub mod label;
pub mod placement;
mod run_scores;
mod style;

use std::collections::BTreeSet;
use std::path::Path;

use canvas::Canvas;
use rayon::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;
pub use style::{FigureStyle, FigureWidth};
use workbench_core::database::Parameters;
use workbench_core::error::{Error, Result};
use workbench_core::report::json_list;
use workbench_core::spreadsheet;
use workbench_core::whole_file::Staged;

use super::names::Names;
use super::tabular::write_csv;
use super::{Reports, Selection};
use crate::benchmarks::scoreboards::FIGURES;

/// Every figure that the store has data for, and why there are no others.
#[non_exhaustive]
pub struct Figures {
    pub drawn: Vec<Figure>,
    /// A figure's name and the reason.
    pub skipped: Vec<(&'static str, String)>,
    /// Whether their CSV files get an apostrophe before any text that a spreadsheet would run as a formula.
    pub is_spreadsheet_safe: bool,
}

/// One figure, with the rows that it is drawn from.
pub struct Figure {
    /// The stem of its files.
    pub name: &'static str,
    /// The suite that it is about.
    pub(super) suite: String,
    /// Its title, and then what it shows, in sentences.
    pub(super) description: Vec<String>,
    image: String,
    size: (u32, u32),
    /// The rows that it is drawn from.
    pub(super) exact_csv: Vec<u8>,
    /// The same rows, safe to open in a spreadsheet.
    pub(super) escaped_csv: Vec<u8>,
}

impl Default for Figures {
    fn default() -> Self {
        Figures { drawn: Vec::new(), skipped: Vec::new(), is_spreadsheet_safe: true }
    }
}

impl Figures {
    /// Writes each as SVG, PNG, PDF and CSV, and its caption as text. Replacing a file that we did not write needs `force`.
    /// Our own earlier files of a skipped figure are removed.
    pub fn write(&self, folder: impl AsRef<Path>, force: bool) -> Result<()> {
        let folder = folder.as_ref();
        let staged: Vec<_> = self
            .drawn
            .par_iter()
            .map(|figure| figure.stage(folder, force, self.is_spreadsheet_safe))
            .collect();
        let staged = staged.into_iter().collect::<Result<Vec<_>>>()?;
        staged.into_iter().flatten().try_for_each(Staged::publish)?;
        self.skipped.iter().try_for_each(|(name, _)| files::remove_outdated(folder, name))
    }
}

/// Collects the figures that each benchmark draws, and the reasons for those that it skips.
pub struct FigureBuilder<'a> {
    pub reports: Reports<'a>,
    pub names: &'a Names,
    pub selection: &'a Selection,
    pub wanted: Wanted<'a>,
    /// The suite that the next figures are about.
    pub suite: String,
    style: &'a FigureStyle,
    figures: Figures,
    /// Every model that a figure has drawn.
    models: BTreeSet<Model>,
}

/// The columns by which a figure's row names its model, if it has them.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Model {
    model: Option<String>,
    label: Option<String>,
    is_highlighted: Option<bool>,
}

/// Which figures to draw.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    /// One of each kind. Where it could be of any suite and the selection names none, the current one is preferred.
    EachKind { current_suite: Option<&'a str> },
    /// All that are about these suites.
    OfSuites(&'a [&'a str]),
}

impl Reports<'_> {
    pub(crate) fn figures(
        self,
        selection: &Selection,
        current_suite: Option<&str>,
        style: &FigureStyle,
    ) -> Result<Figures> {
        let names = self.names()?;
        names.check_selection(selection)?;
        self.draw_styled_figures(&names, selection, Wanted::EachKind { current_suite }, style)
    }

    pub(super) fn draw_figures(
        self,
        names: &Names,
        selection: &Selection,
        wanted: Wanted<'_>,
    ) -> Result<Figures> {
        self.draw_styled_figures(names, selection, wanted, &FigureStyle::default())
    }

    fn draw_styled_figures(
        self,
        names: &Names,
        selection: &Selection,
        wanted: Wanted<'_>,
        style: &FigureStyle,
    ) -> Result<Figures> {
        let highlighted = json_list(&style.highlighted);
        self.store.execute(sql!("figures/labels", "keep_highlighted"), &[&highlighted])?;
        self.store.run_script(sql!("figures/labels", "keep_run_labels"))?;
        let mut builder = FigureBuilder {
            reports: self,
            names,
            selection,
            wanted,
            suite: String::new(),
            style,
            figures: Figures::default(),
            models: BTreeSet::new(),
        };
        for draw in FIGURES {
            draw(&mut builder)?;
        }
        run_scores::draw(&mut builder)?;
        builder.check_highlights()?;
        Ok(builder.figures)
    }
}

impl FigureBuilder<'_> {
    pub fn wants(&self, suite: &str) -> bool {
        match self.wanted {
            Wanted::EachKind { .. } => true,
            Wanted::OfSuites(suites) => suites.contains(&suite),
        }
    }

    pub fn skip(&mut self, name: &'static str, reason: &str) {
        self.figures.skipped.push((name, reason.to_owned()));
    }

    /// Draws a query's rows or, if it has none, skips the figure for the reason `if_empty`.
    pub fn draw<T: DeserializeOwned>(
        &mut self,
        name: &'static str,
        sql: &str,
        parameters: Parameters<'_>,
        if_empty: &str,
        draw: impl FnOnce(&FigureStyle, &[T]) -> Canvas,
    ) -> Result<()> {
        let rows = self.reports.store.select(sql, parameters)?.collected()?;
        let records: Vec<T> = rows.records()?;
        if records.is_empty() {
            self.skip(name, if_empty);
            return Ok(());
        }
        let as_csv = |escape: fn(&str) -> String| -> Result<Vec<u8>> {
            let mut text = Vec::new();
            write_csv(&rows.schema, rows.batches.iter().cloned().map(Ok), &mut text, escape)?;
            Ok(text)
        };
        self.models.extend(rows.records::<Model>()?);
        let canvas = draw(self.style, &records);
        let (image, size) = canvas.to_svg()?;
        self.figures.drawn.push(Figure {
            name,
            suite: self.suite.clone(),
            description: canvas.description,
            image,
            size,
            exact_csv: as_csv(str::to_owned)?,
            escaped_csv: as_csv(spreadsheet::escaped)?,
        });
        Ok(())
    }

    /// Fails on a name that highlighted nothing, so that a misspelt one is noticed.
    fn check_highlights(&self) -> Result<()> {
        for name in &self.style.highlighted {
            let is_named =
                |it: &Model| [&it.model, &it.label].into_iter().flatten().any(|text| text == name);
            if !self.models.iter().any(|it| it.is_highlighted == Some(true) && is_named(it)) {
                let mut known: Vec<String> =
                    self.models.iter().filter_map(|it| it.model.clone()).collect();
                known.dedup();
                return Err(Error::Unknown { kind: "drawn model", name: name.clone(), known });
            }
        }
        Ok(())
    }
}
