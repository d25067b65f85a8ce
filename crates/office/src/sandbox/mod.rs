//! The simulated company that agents work in: its tables and the 27 tools over them.
//!
//! Nothing here knows of the store, files or the network. A [`Sandbox`] never changes; each episode
//! works in a [`Session`], which copies only the rows that it writes.

mod analytics;
mod briefing;
mod calendar;
mod changes;
mod customers;
mod dates;
mod directory;
mod email;
mod id_index;
mod overlay;
mod own;
mod projects;
mod records;
mod session;
mod sql;
mod table;
mod tool;

pub use briefing::{AUTONOMY, BRIEFING, with_clock};
pub use changes::RowChange;
pub use own::{Own, OwnTable, OwnTool};
pub use session::{Edition, Session};
pub use sql::SQL_HELPER;
pub(crate) use sql::reads_replies;
pub use table::{Cell, Row, Sandbox, Table};
pub use tool::{Failure, Parameter, Tool};
