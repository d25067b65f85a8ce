//! One episode's database, which lives in a helper process so that a query can be killed.

use std::sync::{Mutex, MutexGuard, PoisonError};

use workbench_core::episode::Outage;
use workbench_core::helper::Helper;
use workbench_mysql::Cell;

use super::engine::{HELPER, Request, Response, Row, Table};

/// Helpers that no episode is using. They are kept because starting a process takes longer than most episodes' SQL.
static IDLE: Mutex<Vec<Helper>> = Mutex::new(Vec::new());
const MAX_IDLE: usize = 16;

/// A handle on one episode's database. If its helper is killed, the next call starts another.
pub struct Connection {
    table: Table,
    /// The calls that ran to their end, from which a new helper catches up.
    calls: Vec<String>,
    /// A note on each thing in those calls that we could not run as MySQL does.
    pub unlike_mysql: Vec<String>,
    helper: Option<Helper>,
    /// Why the table is missing or empty, if it could not be loaded.
    pub load_error: Option<String>,
}

impl Connection {
    pub fn new(table: Table) -> Self {
        Connection {
            table,
            calls: Vec::new(),
            unlike_mysql: Vec::new(),
            helper: None,
            load_error: None,
        }
    }

    /// Starts the database now, and not with its first statement.
    pub async fn open(&mut self) -> Result<(), Outage> {
        self.helper = Some(self.take_helper().await?);
        Ok(())
    }

    /// Runs an agent's SQL, and gives its rows or the error to show the agent.
    pub async fn execute(&mut self, mysql: &str) -> Result<Result<Vec<Row>, String>, Outage> {
        let helper = self.take_helper().await?;
        let request = Request::Execute(mysql.to_owned());
        let (helper, response) = match helper.ask::<Response>(&request).await {
            Ok(answered) => answered,
            Err(ended) => {
                self.unlike_mysql.push(format!("A query that {ended}"));
                return Ok(Err(format!("The query {ended}")));
            }
        };
        self.helper = Some(helper);
        self.calls.push(mysql.to_owned());
        self.unlike_mysql.extend(response.unlike_mysql);
        let literals =
            |row: Vec<Cell>| -> Row { row.into_iter().map(Cell::into_literal).collect() };
        Ok(response.rows.map(|rows| rows.into_iter().map(literals).collect()))
    }

    /// Takes this connection's helper, or else sets up an idle or new one with the table and the calls so far.
    async fn take_helper(&mut self) -> Result<Helper, Outage> {
        if let Some(helper) = self.helper.take() {
            return Ok(helper);
        }
        let failed = |cause: &dyn std::fmt::Display| {
            Outage::Passing(format!("the process for its database {cause}"))
        };
        let open = Request::Open(self.table.clone());
        let idle_helper = idle().pop();
        let opened = match idle_helper {
            Some(helper) => helper.ask::<Response>(&open).await.ok(),
            None => None,
        };
        let (mut helper, response) = match opened {
            Some(opened) => opened,
            None => {
                let helper = Helper::start(HELPER.0)
                    .map_err(|cause| failed(&format!("cannot start: {cause}")))?;
                helper.ask(&open).await.map_err(|cause| failed(&cause))?
            }
        };
        self.load_error = response.rows.err();
        for call in &self.calls {
            (helper, _) = helper
                .ask::<Response>(&Request::Execute(call.clone()))
                .await
                .map_err(|cause| failed(&cause))?;
        }
        Ok(helper)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let mut idle = idle();
        if idle.len() < MAX_IDLE {
            idle.extend(self.helper.take());
        }
    }
}

fn idle() -> MutexGuard<'static, Vec<Helper>> {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}
