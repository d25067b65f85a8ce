//! AgentBench's own commands.

pub mod floors;
pub mod prepare_os;
