//! One episode's database, which lives in a helper process so that a query can be killed.

use std::sync::{Mutex, MutexGuard, PoisonError};

use workbench_core::episode::Outage;
use workbench_core::helper::Helper;
use workbench_mysql::Cell;

use super::engine::{Answer, HELPER, Request, Row, Table};

/// Starting a process takes longer than most episodes' SQL, so those that are done with are used again.
static IDLE: Mutex<Vec<Helper>> = Mutex::new(Vec::new());
const MAX_IDLE: usize = 16;

pub struct Connection {
    table: Table,
    /// The calls that ran to their end, from which a new helper catches up.
    calls: Vec<String>,
    /// What in them we could not run as MySQL does.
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

    /// Gives a call's rows, or its error.
    pub async fn execute(&mut self, mysql: &str) -> Result<Result<Vec<Row>, String>, Outage> {
        Ok(
            match self.take_helper().await?.ask::<Answer>(&Request::Execute(mysql.to_owned())).await
            {
                Ok((helper, Answer { rows, unlike_mysql })) => {
                    self.helper = Some(helper);
                    self.calls.push(mysql.to_owned());
                    self.unlike_mysql.extend(unlike_mysql);
                    rows.map(|rows| {
                        rows.into_iter()
                            .map(|row| row.into_iter().map(Cell::into_literal).collect())
                            .collect()
                    })
                }
                Err(ended) => {
                    self.unlike_mysql.push(format!("A query that {ended}"));
                    Err(format!("The query {ended}"))
                }
            },
        )
    }

    async fn take_helper(&mut self) -> Result<Helper, Outage> {
        if let Some(helper) = self.helper.take() {
            return Ok(helper);
        }
        let failed = |cause: &dyn std::fmt::Display| {
            Outage::Passing(format!("the process for its database {cause}"))
        };
        let (open, used) = (Request::Open(self.table.clone()), idle().pop());
        let opened = match used {
            Some(helper) => helper.ask::<Answer>(&open).await.ok(),
            None => None,
        };
        let (mut helper, answer) = match opened {
            Some(opened) => opened,
            None => {
                let helper = Helper::start(HELPER.0)
                    .map_err(|cause| failed(&format!("cannot start: {cause}")))?;
                helper.ask(&open).await.map_err(|cause| failed(&cause))?
            }
        };
        self.load_error = answer.rows.err();
        for call in &self.calls {
            (helper, _) = helper
                .ask::<Answer>(&Request::Execute(call.clone()))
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
