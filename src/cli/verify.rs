//! `workbench verify`

use std::io::Write;

use anyhow::{Result, bail};
use clap::Args;
use workbench_core::counted;

use super::page::Page;
use super::{Location, gates};
use crate::Verification;

const MAX_SHOWN: usize = 20;
const LIMITS: &str = "This shows only that the files agree with themselves. It cannot prove that the named model wrote the replies, \
     that it never saw the answers, that the tokens and costs are true, or that no worse run was thrown away.";

#[derive(Args)]
pub struct Verify {
    /// A run id, a model, or enough of an id to tell, such as gpt-4/all
    run: String,
    /// Look for the run in this suite only
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
}

impl Verify {
    pub fn run(self, location: &Location, output: &mut dyn Write) -> Result<()> {
        let mut workspace = location.open()?;
        let run = workspace.reports().find_run(&self.run, self.suite.as_deref())?;
        let Verification { num_replayed, mismatches, passed_over } = workspace.verify(&run)?;
        let mut page = Page::plain(output);
        let verdict = if mismatches.is_empty() && num_replayed > 0 {
            ", and each gives the recorded actions, results and reward"
        } else {
            ""
        };
        page.text(format!(
            "Replayed {} of {}{verdict}.",
            counted(num_replayed, "episode"),
            run.run_id
        ))?;
        page.paragraph(passed_over.iter().map(|it| format!("Not replayed: {it}")))?;
        let more = (mismatches.len() > MAX_SHOWN)
            .then(|| format!("and {} more", mismatches.len() - MAX_SHOWN));
        page.paragraph(mismatches.iter().take(MAX_SHOWN).chain(&more))?;
        page.text(LIMITS)?;
        output.flush()?;
        match (mismatches.len(), num_replayed) {
            (0, 0) => bail!("nothing of the run could be replayed"),
            (0, _) => Ok(()),
            (count, _) => Err(gates::Failed(format!(
                "the run is not verified, because of {} above",
                counted(count as u64, "finding")
            ))
            .into()),
        }
    }
}
