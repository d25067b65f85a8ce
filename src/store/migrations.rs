//! Brings a store's tables to this release's schema.

use workbench_core::error::{Error, Result};

use super::Store;

/// The scripts that build the schema. A store's schema version is how many it has had, so a released one is never edited.
const MIGRATIONS: &[&str] = &[
    sql!("schema/001_initial"),
    sql!("schema/002_readers_and_parts"),
    sql!("schema/003_one_model"),
];

impl Store {
    pub fn needs_migration(&self) -> Result<bool> {
        Ok(self.schema_version()? < MIGRATIONS.len())
    }

    pub fn migrate(&self) -> Result<()> {
        for (done, migration) in MIGRATIONS.iter().enumerate().skip(self.schema_version()?) {
            self.run_script(migration)?;
            self.forget_table_columns();
            self.execute(sql!("store/state", "set_schema_version"), &[&(done + 1)])?;
        }
        Ok(())
    }

    fn schema_version(&self) -> Result<usize> {
        let found = match self.values(sql!("store/state", "schema_version"), &[]) {
            Err(error) if error.has_sql_class("Catalog") => 0,
            versions => versions?.pop().unwrap_or(0),
        };
        if found > MIGRATIONS.len() {
            return Err(Error::StoreTooNew {
                path: self.path.clone(),
                found,
                supported: MIGRATIONS.len(),
            });
        }
        Ok(found)
    }
}
