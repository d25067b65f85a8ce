//! Keeps the companies of a training set in the store. The set is one suite, and each company is a domain of it.
//!
//! A trainer may visit thousands, so a company's tables are one packed value, and no rows.

use std::collections::HashSet;
use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use jiff::civil::DateTime;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use workbench_core::database::Database;
use workbench_core::error::{Error, Result};

use crate::files::suite::{Caps, Suite, Task};
use crate::sandbox::{Row, Sandbox, Table};
use crate::stored;

/// A company in the form that the store keeps.
pub struct PackedCompany {
    clock: DateTime,
    mail_domain: Option<String>,
    sandbox: Vec<u8>,
    tasks: Vec<u8>,
}

/// All of a company but its tasks.
#[derive(Deserialize, Serialize)]
struct Premises {
    clock: DateTime,
    caps: Caps,
    /// In the order of [`Table::ALL`].
    tables: Vec<Vec<Row>>,
}

impl PackedCompany {
    pub fn of(suite: &Suite) -> Result<Self> {
        let clock = suite.sandbox.clock();
        let tables = Table::ALL.iter().map(|table| suite.sandbox.rows(*table).to_vec()).collect();
        Ok(PackedCompany {
            clock,
            mail_domain: suite.sandbox.mail_domain().map(str::to_owned),
            sandbox: pack(&Premises { clock, caps: suite.caps, tables })?,
            tasks: pack(&suite.tasks)?,
        })
    }

    /// `name` and `hash` are those that its journals give.
    pub fn add(
        &self,
        db: &Database,
        suite_id: i64,
        domain: &str,
        name: &str,
        hash: &str,
    ) -> Result<()> {
        let PackedCompany { clock, mail_domain, sandbox, tasks } = self;
        db.execute(
            sql!("companies", "add"),
            &[&suite_id, &domain, &name, &hash, &clock.to_string(), mail_domain, sandbox, tasks],
        )
    }
}

/// The domains of a training set's companies, or of one lot of them.
pub fn domains(db: &Database, suite_id: i64, lot: Option<i64>) -> Result<Vec<String>> {
    db.values(sql!("companies", "domains"), &[&suite_id, &lot])
}

/// A company with those of its tasks that were played.
pub fn as_played(db: &Database, suite_id: i64, domain: &str) -> Result<Suite> {
    let tasks = db.records(sql!("companies", "tasks"), &[&suite_id, &domain])?;
    with_tasks(db, suite_id, domain, tasks)
}

/// A company with all of its tasks, as its run kept it.
pub fn whole(db: &Database, suite_id: i64, domain: &str) -> Result<Suite> {
    let tasks = unpack(db, sql!("companies", "packed_tasks"), suite_id, domain)?;
    with_tasks(db, suite_id, domain, tasks)
}

/// Makes a company's tasks that were played into tasks of its training set, unless they are.
pub fn add_played(
    db: &Database,
    suite_id: i64,
    domain: &str,
    is_played: impl Fn(&Task) -> bool,
) -> Result<()> {
    let known: Vec<String> = db.values(sql!("companies", "task_ids"), &[&suite_id, &domain])?;
    let known: HashSet<String> = known.into_iter().collect();
    let mut tasks: Vec<Task> = unpack(db, sql!("companies", "packed_tasks"), suite_id, domain)?;
    tasks.retain(|task| is_played(task) && !known.contains(&task.task_id));
    stored::add_tasks(db, suite_id, &tasks)
}

fn with_tasks(db: &Database, suite_id: i64, domain: &str, tasks: Vec<Task>) -> Result<Suite> {
    let premises: Premises = unpack(db, sql!("companies", "packed_sandbox"), suite_id, domain)?;
    let mut sandbox = Sandbox::new(premises.clock);
    for (table, rows) in Table::ALL.into_iter().zip(premises.tables) {
        for row in rows {
            sandbox.push(table, row);
        }
    }
    Ok(Suite { sandbox, tasks, caps: premises.caps, rules: None })
}

fn pack(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(3));
    encoder.write_all(&serde_json::to_vec(value)?)?;
    Ok(encoder.finish()?)
}

/// The packed value that `query` selects of a company.
fn unpack<T: DeserializeOwned>(
    db: &Database,
    query: &str,
    suite_id: i64,
    domain: &str,
) -> Result<T> {
    let Some(packed) = db.values::<Vec<u8>>(query, &[&suite_id, &domain])?.pop() else {
        return Err(Error::Nothing(format!("company `{domain}`")));
    };
    let mut json = Vec::new();
    GzDecoder::new(packed.as_slice()).read_to_end(&mut json)?;
    Ok(serde_json::from_slice(&json)?)
}
