//! Brings a store's tables to this release's schema.

use super::Store;
use crate::error::{Error, Result};

/// A store's schema version is how many of these it has had. A released one is never edited.
const MIGRATIONS: &[&str] = &[sql!("schema/001_initial")];

impl Store {
    pub fn needs_migration(&self) -> Result<bool> {
        Ok(self.schema_version()? < MIGRATIONS.len())
    }

    pub fn migrate(&self) -> Result<()> {
        for (done, migration) in MIGRATIONS.iter().enumerate().skip(self.schema_version()?) {
            self.run_script(migration)?;
            self.execute(sql!("store/set_schema_version"), &[&(done + 1)])?;
        }
        Ok(())
    }

    fn schema_version(&self) -> Result<usize> {
        if self.values::<bool>(sql!("store/has_schema"), &[])? != [true] {
            return Ok(0);
        }
        let found = self.values(sql!("store/schema_version"), &[])?.pop().unwrap_or(0);
        if found > MIGRATIONS.len() {
            return Err(Error::StoreTooNew { path: self.path.clone(), found, supported: MIGRATIONS.len() });
        }
        Ok(found)
    }
}
