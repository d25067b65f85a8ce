//! `--with-browsing-text`, which every command takes whose output is made to be passed on.

use anyhow::Result;
use clap::Args;

use crate::cli::messages;
use crate::{Reports, Selection};

#[derive(Args, Clone, Copy)]
pub struct BrowsingText {
    /// Include the text of Web Browsing's samples, which Mind2Web's authors ask not to be shared
    #[arg(long)]
    pub with_browsing_text: bool,
}

impl BrowsingText {
    /// Tells the user if the chosen runs' rows are written without their text.
    pub fn note_withheld_text(self, reports: Reports<'_>, selection: &Selection) -> Result<()> {
        if !self.with_browsing_text && !reports.withheld_text_of(selection)?.is_empty() {
            note("the text of Web Browsing's samples is left out");
        }
        Ok(())
    }

    /// Tells the user if a file leaves out whole samples of these runs.
    pub fn note_withheld_samples<'a>(
        self,
        reports: Reports<'_>,
        mut run_ids: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        let withheld = reports.withheld_text(self.with_browsing_text)?;
        if run_ids.any(|run_id| withheld.is_in_run(run_id)) {
            note("Web Browsing's samples are left out");
        }
        Ok(())
    }
}

fn note(what: &str) {
    messages::notice(format!(
        "{what}, since Mind2Web's authors ask that its text not be shared; `--with-browsing-text` includes it"
    ));
}
