//! Streams WebShop's three files into a catalogue, and makes the goals.

use std::collections::{HashMap, HashSet};
use std::io::BufRead;
use std::path::{Path, PathBuf};

use duckdb::{Connection, params};
use rayon::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use workbench_core::database::DataFile;
use workbench_core::episode::{Data, Importing, StoredTask};
use workbench_core::error::{InputError, Result};
use workbench_core::json_stream::{Entries, Entry};
use workbench_core::python::Random;
use workbench_core::{counted, file_name, json, lines, open_text};

use super::product::{Goal, Instruction, Listing};
use super::search::IndexWriter;
use super::terms::counted_terms;
use crate::task_files::error_at;
use crate::task_sets::V0_2;

/// How many products and goals WebShop's whole catalogue has.
const FULL_SIZE: (usize, usize) = (1_181_430, 12_087);
/// The seed of prices and price limits. Upstream draws them anew whenever it starts; here all users have the same
/// goals.
const PRICE_SEED: u64 = 0;
const ORDER_SEED: u64 = 233;

/// What the other files say of each product, by its ASIN.
struct Annotations {
    attributes: HashMap<String, Attributes>,
    instructions: HashMap<String, Vec<Instruction>>,
    nouns: HashMap<String, Vec<String>>,
}

#[derive(Deserialize)]
struct Attributes {
    attributes: Option<Vec<String>>,
}

struct Loaded {
    num_products: usize,
    goals: Vec<Goal>,
    hash: String,
}

pub fn data_files(path: &Path) -> Option<Vec<PathBuf>> {
    let is_catalogue = regex!(r"^items_shuffle(_1000)?\.json(\.gz)?$").is_match(&file_name(path));
    if !is_catalogue {
        return None;
    }
    let mut files = vec![path.to_owned()];
    files.extend(companions(path).into_iter().filter(|it| it.is_file()));
    Some(files)
}

/// The files of attributes, instructions and nouns beside a catalogue, each gzipped or not.
fn companions(catalogue: &Path) -> [PathBuf; 3] {
    let attributes = if file_name(catalogue).contains("_1000") {
        "items_ins_v2_1000.json"
    } else {
        "items_ins_v2.json"
    };
    [attributes, "items_human_ins.json", "products.jsonl"].map(|name| {
        let gzipped = catalogue.with_file_name(format!("{name}.gz"));
        if gzipped.is_file() { gzipped } else { catalogue.with_file_name(name) }
    })
}

pub fn read(path: &Path, importing: &Importing<'_>) -> Result<Data, InputError> {
    let [attributes, instructions, nouns] = companions(path);
    if let Some(missing) = [&attributes, &instructions].into_iter().find(|it| !it.is_file()) {
        return Err(InputError::new(
            path,
            format!("`{}` must be in the same folder", file_name(missing)),
        ));
    }
    let annotations = Annotations {
        attributes: by_asin(
            &attributes,
            importing.open_text("Reading attributes (MiB)", &attributes)?,
        )?,
        instructions: by_asin(&instructions, open_text(&instructions)?)?,
        nouns: if nouns.is_file() { read_nouns(&nouns)? } else { HashMap::new() },
    };
    let text = importing.open_text("Reading the catalogue (MiB)", path)?;
    let mut data = Data::default();
    let file = DataFile::write(&importing.file(""), "500MB", |connection| {
        let Loaded { num_products, goals, hash } = load(connection, path, text, annotations)?;
        let products = counted(num_products as u64, "product");
        let condition = if (num_products, goals.len()) == FULL_SIZE {
            String::new()
        } else {
            format!("catalogue {hash:.8} of {products}, not WebShop's full one")
        };
        data.assets.push(("condition".to_owned(), condition));
        data.summary = Some(format!("a shop of {products}"));
        data.tasks = goals.iter().take(280).enumerate().map(stored).collect();
        Ok(format!("shop-{hash}"))
    });
    data.assets.push(("file".to_owned(), file.map_err(|error| InputError::of(path, error))?));
    Ok(data)
}

pub fn starter() -> Result<(DataFile, Vec<Goal>)> {
    let path = Path::new("starter");
    let mut goals = Vec::new();
    let annotations = Annotations {
        attributes: by_asin(path, &include_bytes!("starter/items_ins_v2.json")[..])?,
        instructions: by_asin(path, &include_bytes!("starter/items_human_ins.json")[..])?,
        nouns: HashMap::new(),
    };
    let file = DataFile::in_memory(|connection| {
        let loaded =
            load(connection, path, &include_bytes!("starter/items_shuffle.json")[..], annotations)?;
        goals = loaded.goals;
        Ok(loaded.hash)
    })?;
    Ok((file, goals))
}

fn stored((index, goal): (usize, &Goal)) -> StoredTask {
    StoredTask {
        release: V0_2,
        split: if index < 200 { "std" } else { "dev" },
        sample_index: index.to_string(),
        question: goal.text.clone(),
        definition: json!(goal).to_string(),
        ..StoredTask::default()
    }
}

fn by_asin<T: DeserializeOwned>(
    path: &Path,
    text: impl BufRead,
) -> Result<HashMap<String, T>, InputError> {
    let mut all = HashMap::new();
    for entry in Entries::of_object(path, text) {
        all.extend(entry?.parse::<HashMap<String, T>>()?);
    }
    Ok(all)
}

fn read_nouns(path: &Path) -> Result<HashMap<String, Vec<String>>, InputError> {
    #[derive(Deserialize)]
    struct Row {
        asin: String,
        nouns: Vec<String>,
    }
    let mut nouns = HashMap::new();
    for (position, line) in lines(open_text(path)?).enumerate() {
        let line = line.map_err(|cause| InputError::new(path, cause))?;
        if !line.trim_ascii().is_empty() {
            let row: Row = json::parse_as(&String::from_utf8_lossy(&line))
                .map_err(|cause| error_at(path, position, cause))?;
            nouns.insert(row.asin, row.nouns);
        }
    }
    Ok(nouns)
}

/// Writes a catalogue's products and their search index to the database, and makes the goals.
fn load(
    connection: &Connection,
    path: &Path,
    text: impl BufRead,
    mut annotations: Annotations,
) -> Result<Loaded> {
    connection.execute_batch(sql!("shop", "begin_import"))?;
    let mut products = connection.appender_to_catalog_and_db("products", "data", "main")?;
    let mut index = IndexWriter::default();
    let mut hasher = Sha256::new();
    let mut random = Random::new(PRICE_SEED);
    let mut seen = HashSet::new();
    let mut wishes = Vec::new();
    let mut entries = Entries::of_list(path, text);
    loop {
        let batch = next_batch(&mut entries)?;
        if batch.is_empty() {
            break;
        }
        let prepare = |entry: &Entry<'_>| {
            let (product, highest) =
                entry.parse::<Listing>()?.into_product().map_err(|cause| entry.error(cause))?;
            Ok((counted_terms(&product.indexed_text()), product, highest))
        };
        let prepared: Vec<Result<_, InputError>> = batch.par_iter().map(prepare).collect();
        for (entry, prepared) in batch.iter().zip(prepared) {
            let is_skipped =
                |asin: &str| asin == "nan" || asin.chars().count() > 10 || seen.contains(asin);
            let (terms, mut product, highest) = match prepared {
                Ok((_, product, _)) if is_skipped(&product.asin) => continue,
                // An entry that is skipped may hold anything.
                Err(_) if entry.parse::<Value>()?["asin"].as_str().is_some_and(is_skipped) => {
                    continue;
                }
                prepared => prepared?,
            };
            let number = seen.len() as u32;
            seen.insert(product.asin.clone());
            product.price +=
                highest.map_or(0.0, |highest| (highest - product.price) * random.fraction());
            product.attributes = annotations
                .attributes
                .remove(&product.asin)
                .and_then(|it| it.attributes)
                .unwrap_or_else(|| vec!["DUMMY_ATTR".to_owned()]);
            product.nouns = annotations.nouns.remove(&product.asin);
            let instructions = annotations.instructions.remove(&product.asin).into_iter().flatten();
            wishes.extend(
                instructions
                    .filter(|it| !it.instruction_attributes.is_empty())
                    .map(|it| (it, number, product.price)),
            );
            let num_terms = index.add(number, terms);
            let text = serde_json::to_string(&product)?;
            hasher.update(&text);
            products.append_row(params![
                number,
                product.asin,
                product.query,
                product.category,
                num_terms,
                text
            ])?;
        }
    }
    products.flush()?;
    index.write(connection)?;
    connection.execute_batch(sql!("shop", "finish_import"))?;
    let mut goals: Vec<_> = wishes
        .into_iter()
        .map(|(it, number, price)| it.into_goal(number, price, &mut random))
        .collect();
    if goals.is_empty() {
        return Err(InputError::new(
            path,
            "none of its products has an instruction in `items_human_ins.json`",
        )
        .into());
    }
    Random::new(ORDER_SEED).shuffle(&mut goals);
    Ok(Loaded { num_products: seen.len(), goals, hash: format!("{:.16x}", hasher.finalize()) })
}

/// Reads enough entries to keep all cores busy.
fn next_batch<'a>(entries: &mut Entries<'a, impl BufRead>) -> Result<Vec<Entry<'a>>, InputError> {
    let mut batch = Vec::new();
    let mut size = 0;
    while size < 8 << 20
        && let Some(entry) = entries.next().transpose()?
    {
        size += entry.text.len() + 100;
        batch.push(entry);
    }
    Ok(batch)
}
