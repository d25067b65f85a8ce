//! `workbench prepare-os`

use anyhow::Result;
use clap::Args;
use workbench_agentbench::environments::os::Machine;

use crate::cli::messages;

#[derive(Args)]
pub struct PrepareOs {
    /// The Debian mirror [default: debootstrap's]
    #[arg(long, value_name = "URL")]
    mirror: Option<String>,
}

impl PrepareOs {
    pub fn run(self) -> Result<()> {
        let folder = Machine::prepare(self.mirror.as_deref(), |line| messages::done(line))?;
        messages::done(format!("a sandbox starts on the Debian root in `{}`", folder.display()));
        Ok(())
    }
}
