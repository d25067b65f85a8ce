//! AgentBench's own commands and figures.

pub mod browsing_text;
pub mod figures;
pub mod floors;
pub mod prepare_os;
