//! BM25 as upstream's Lucene 8.11 computes it. It is written by hand since the ranking must match to the bit.
//!
//! A term's postings are pairs of LEB128 numbers: the step from the last product's number, and the term's count.

use std::collections::HashMap;

use duckdb::{Connection, params};
use workbench_core::error::Result;

use super::catalogue::look_up;
use super::terms::counted_terms;

const K1: f32 = 0.9;
const B: f32 = 0.4;
const MAX_HITS: usize = 50;
/// How many terms' postings are held at once.
const TERMS_AT_ONCE: usize = 32;

pub struct Index {
    /// For each product, the inverse of the weight that its length has.
    norms: Vec<f32>,
    /// Each product's place in the order of ASINs, which breaks ties.
    asin_ranks: Vec<u32>,
    /// How many products have any term.
    num_indexed: f64,
}

#[derive(Default)]
pub struct IndexWriter(foldhash::HashMap<String, Postings>);

#[derive(Default)]
struct Postings {
    num_products: u32,
    last_number: u32,
    bytes: Vec<u8>,
}

impl IndexWriter {
    /// Adds a product's terms, and returns how many it has. Products must come in the order of their numbers.
    pub fn add(&mut self, number: u32, terms: Vec<(String, u32)>) -> u32 {
        let num_terms = terms.iter().map(|it| it.1).sum();
        for (term, count) in terms {
            let postings = self.0.entry(term).or_default();
            for mut value in [number - postings.last_number, count] {
                while value >= 0x80 {
                    postings.bytes.push(value as u8 | 0x80);
                    value >>= 7;
                }
                postings.bytes.push(value as u8);
            }
            postings.num_products += 1;
            postings.last_number = number;
        }
        num_terms
    }

    pub fn write(self, connection: &Connection) -> Result<()> {
        let mut terms: Vec<_> = self.0.into_iter().collect();
        // So that the same catalogue gives the same file.
        terms.sort_unstable_by(|first, second| first.0.cmp(&second.0));
        let mut appender = connection.appender_to_catalog_and_db("terms", "data", "main")?;
        for (term, postings) in terms {
            appender.append_row(params![term, postings.num_products, postings.bytes])?;
        }
        Ok(appender.flush()?)
    }
}

impl Index {
    pub fn read(connection: &Connection) -> Result<Self> {
        let mut statement = connection.prepare(sql!("shop", "ranks"))?;
        let rows =
            statement.query_map([], |row| Ok((row.get::<_, u32>(0)?, row.get::<_, u32>(1)?)))?;
        let (lengths, asin_ranks): (Vec<_>, Vec<_>) = rows.collect::<Result<_, _>>()?;
        let num_indexed = lengths.iter().filter(|it| **it > 0).count() as f64;
        let average = (lengths.iter().map(|it| f64::from(*it)).sum::<f64>() / num_indexed) as f32;
        let norms = lengths
            .iter()
            .map(|it| 1.0 / (K1 * ((1.0 - B) + B * rounded(*it) as f32 / average)))
            .collect();
        Ok(Index { norms, asin_ranks, num_indexed })
    }

    /// How many products there are.
    pub fn len(&self) -> usize {
        self.norms.len()
    }

    /// The best products' numbers, with their scores.
    pub fn search(&self, connection: &Connection, query: &str) -> Result<Vec<(u32, f32)>> {
        let mut sums = vec![0.0_f64; self.len()];
        for terms in counted_terms(query).chunks(TERMS_AT_ONCE) {
            let statement = sql!("shop", "postings");
            let texts = terms.iter().map(|it| &it.0);
            let found: HashMap<String, (u32, Vec<u8>)> =
                look_up(connection, statement, texts, |row| Ok((row.get(1)?, row.get(2)?)))?;
            for (term, count) in terms {
                if let Some((num_products, postings)) = found.get(term) {
                    self.add_scores(&mut sums, *count, f64::from(*num_products), postings);
                }
            }
        }
        let rank = |hit: &(u32, f32)| self.asin_ranks[hit.0 as usize];
        let keep_best = |hits: &mut Vec<(u32, f32)>| {
            hits.sort_unstable_by(|first, second| {
                second.1.total_cmp(&first.1).then_with(|| rank(first).cmp(&rank(second)))
            });
            hits.truncate(MAX_HITS);
        };
        let mut hits = Vec::new();
        let mut least = f32::MIN_POSITIVE;
        for hit in (0..).zip(sums.iter().map(|it| *it as f32)) {
            if hit.1 >= least {
                hits.push(hit);
            }
            if hits.len() == 4 * MAX_HITS {
                keep_best(&mut hits);
                least = hits[MAX_HITS - 1].1;
            }
        }
        keep_best(&mut hits);
        Ok(hits)
    }

    /// Adds one term's score to the sum of each product that has it. The query has the term `count` times.
    fn add_scores(&self, sums: &mut [f64], count: u32, num_products: f64, postings: &[u8]) {
        let rarity = (1.0 + (self.num_indexed - num_products + 0.5) / (num_products + 0.5)).ln();
        let weight = count as f32 * rarity as f32;
        let mut bytes = postings.iter();
        let mut number = 0;
        while let (Some(step), Some(frequency)) = (next_value(&mut bytes), next_value(&mut bytes)) {
            number += step as usize;
            if let (Some(sum), Some(norm)) = (sums.get_mut(number), self.norms.get(number)) {
                *sum += f64::from(weight - weight / (1.0 + frequency as f32 * norm));
            }
        }
    }
}

fn next_value(bytes: &mut std::slice::Iter<'_, u8>) -> Option<u32> {
    let mut value = 0;
    for shift in [0, 7, 14, 21, 28] {
        let byte = *bytes.next()?;
        value |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            break;
        }
    }
    Some(value)
}

/// Rounds a length as Lucene does to keep it in one byte: above 24, only the four highest bits of the excess are
/// kept.
fn rounded(length: u32) -> u32 {
    let excess = length.saturating_sub(24);
    let num_dropped = (32 - excess.leading_zeros()).saturating_sub(4);
    length - (excess & ((1 << num_dropped) - 1))
}
