//! The products, which stay on disk until a page needs them.

use std::collections::HashMap;
use std::hash::Hash;

use duckdb::types::FromSql;
use duckdb::{Connection, Row, ToSql, params_from_iter};
use tokio::sync::Semaphore;
use workbench_core::database::DataFile;
use workbench_core::error::Result;
use workbench_core::python::{Random, strip};

use super::product::Product;
use super::search::Index;

pub struct Catalogue {
    pub file: DataFile,
    pub index: Index,
    /// Limits how many actions are under way at once, since a search holds a score for every product.
    pub permits: Semaphore,
}

impl Catalogue {
    pub fn open(file: DataFile) -> Result<Self> {
        Ok(Catalogue { index: Index::read(&file.connect()?)?, file, permits: Semaphore::new(2) })
    }

    /// The numbers of the products that a search lists, or `None` if upstream fails on that search.
    pub fn find(
        &self,
        connection: &Connection,
        keywords: &str,
        seed: u64,
    ) -> Result<Option<Vec<u32>>> {
        let listed = |statement: &str, value: &str| -> Result<_> {
            Ok(Some(
                connection
                    .prepare(statement)?
                    .query_map([value], |row| row.get(0))?
                    .collect::<Result<_, _>>()?,
            ))
        };
        // Upstream's quirk: the codes behind its menus can be typed as searches.
        let (code, rest) =
            keywords.split_once(' ').map_or((keywords, None), |it| (it.0, Some(it.1)));
        match (code, rest) {
            ("<a>", _) | ("<c>", None) => Ok(None),
            ("<c>", Some(rest)) => {
                listed(sql!("shop", "of_category"), strip(rest.split(' ').next().unwrap_or(rest)))
            }
            ("<q>", _) => listed(sql!("shop", "of_query"), strip(rest.unwrap_or(""))),
            ("<r>", _) => {
                let mut random = Random::new(seed);
                let mut numbers = indexmap::IndexSet::new();
                while numbers.len() < self.index.len().min(50) {
                    numbers.insert(random.below(self.index.len()) as u32);
                }
                Ok(Some(numbers.into_iter().collect()))
            }
            _ => Ok(Some(
                self.index.search(connection, keywords)?.into_iter().map(|it| it.0).collect(),
            )),
        }
    }
}

pub fn product(connection: &Connection, number: u32) -> Result<Product> {
    Ok(products(connection, &[number])?.swap_remove(0))
}

/// Reads the products that have these numbers, in the same order.
pub fn products(connection: &Connection, numbers: &[u32]) -> Result<Vec<Product>> {
    let texts: HashMap<u32, String> =
        look_up(connection, sql!("shop", "products"), numbers.iter(), |row| row.get(1))?;
    let product = |number| {
        Ok(serde_json::from_str(texts.get(number).ok_or(duckdb::Error::QueryReturnedNoRows)?)?)
    };
    numbers.iter().map(product).collect()
}

/// The rows that a statement with `in (?)` finds for all the keys at once, by their first column.
pub fn look_up<K: FromSql + Eq + Hash, V>(
    connection: &Connection,
    statement: &str,
    keys: impl ExactSizeIterator<Item: ToSql>,
    read: impl Fn(&Row<'_>) -> duckdb::Result<V>,
) -> Result<HashMap<K, V>> {
    if keys.len() == 0 {
        return Ok(HashMap::new());
    }
    let mut statement =
        connection.prepare(&statement.replace('?', &vec!["?"; keys.len()].join(", ")))?;
    let rows = statement.query_map(params_from_iter(keys), |row| Ok((row.get(0)?, read(row)?)))?;
    Ok(rows.collect::<Result<_, _>>()?)
}
