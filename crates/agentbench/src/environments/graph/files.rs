//! The Knowledge Graph's three kinds of file: questions, the list of relations, and the graph.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use workbench_core::database::DataFile;
use workbench_core::episode::{Data, Importing};
use workbench_core::error::InputError;
use workbench_core::python::Literal;
use workbench_core::table_file::{Column, read_rows};
use workbench_core::text_file::read_json;
use workbench_core::{counted, file_name, read_text};

use super::dump;
use super::tree::Predicate;
use crate::task_files::{self, KnownFile, OTHER_FILE};
use crate::task_sets::V0_2;

const QUESTIONS: [KnownFile; 2] =
    [("knowledgegraph/std.json", V0_2, "std"), ("knowledgegraph/dev.json", V0_2, "dev")];
const VOCABULARY: &str = "ontology/vocab.json";

#[derive(Deserialize)]
struct Vocabulary {
    relations: Vec<String>,
    attributes: Vec<String>,
}

pub fn data_files(path: &Path, is_named: bool) -> Option<Vec<PathBuf>> {
    if path.ends_with(VOCABULARY) {
        let roles = path.with_file_name("fb_roles");
        return roles.is_file().then(|| vec![path.to_owned(), roles]);
    }
    if is_schema(path) || is_dump(path) {
        return Some(vec![path.to_owned()]);
    }
    task_files::data_files(path, is_named, &QUESTIONS, ["question", "answer_argument"])
}

pub fn read(path: &Path, importing: &Importing<'_>) -> Result<Data, InputError> {
    if is_dump(path) {
        return read_dump(path, importing);
    }
    let schema = if is_schema(path) {
        read_schema(path)?
    } else if path.ends_with(VOCABULARY) {
        read_ontology(path)?
    } else {
        return read_questions(path);
    };
    let summary = Some(format!("{} of Freebase", counted(schema.len() as u64, "predicate")));
    Ok(Data {
        assets: vec![("schema".to_owned(), json!(schema).to_string())],
        summary,
        ..Data::default()
    })
}

/// Makes an entry of the schema.
pub fn predicate(name: &str, is_attribute: bool, range: &str) -> (String, Predicate) {
    // Upstream's quirk: its database keeps this one number as text, and so sorts it as text.
    let range =
        if name == "base.materials.solid_material.thermalexpansion" { "type.text" } else { range };
    (name.to_owned(), Predicate { is_attribute, range: range.to_owned() })
}

/// The ids and numbers that answer a question.
pub fn labels(answer: &[Value]) -> Option<Vec<String>> {
    answer.iter().map(|it| Some(Literal::from(it.get("answer_argument")?).into_text())).collect()
}

fn is_schema(path: &Path) -> bool {
    ["knowledgegraph/schema.csv", "knowledgegraph/schema.csv.gz"]
        .iter()
        .any(|end| path.ends_with(end))
}

fn is_dump(path: &Path) -> bool {
    regex!(r"(\.nt|^freebase-rdf-[\w-]+|^fb_en\w*\.txt)(\.gz)?$").is_match(&file_name(path))
        && path.is_file()
}

fn read_schema(path: &Path) -> Result<BTreeMap<String, Predicate>, InputError> {
    let columns =
        [Column::required(&["name"]), Column::required(&["kind"]), Column::required(&["range"])];
    let predicates = read_rows(path, &columns, |row| {
        Ok(predicate(row.text(0), row.text(1) == "attribute", row.text(2)))
    })?;
    Ok(predicates.into_iter().collect())
}

/// Reads a checkout's schema: the predicates in its vocabulary, with their ranges from `fb_roles` beside it.
fn read_ontology(path: &Path) -> Result<BTreeMap<String, Predicate>, InputError> {
    let Vocabulary { relations, attributes } = read_json(path)?;
    let roles = read_text(&path.with_file_name("fb_roles"))?;
    let ranges: HashMap<_, _> = roles
        .lines()
        .filter_map(|line| Some((line.split(' ').nth(1)?, line.split(' ').nth(2)?)))
        .collect();
    let entry = |name: &str, is_attribute: bool| {
        predicate(name, is_attribute, ranges.get(name).copied().unwrap_or(""))
    };
    let relations = relations.iter().map(|name| entry(name, false));
    let attributes = attributes.iter().map(|name| entry(name, true));
    Ok(relations.chain(attributes).collect())
}

fn read_questions(path: &Path) -> Result<Data, InputError> {
    let items = task_files::read_items(path)?;
    let mut tasks = task_files::stored_tasks(
        &items,
        task_files::known_file(path, &QUESTIONS).unwrap_or(OTHER_FILE),
        "question",
    );
    for (position, (task, item)) in tasks.iter_mut().zip(&items).enumerate() {
        let labels = item["answer"].as_array().and_then(|answer| labels(answer));
        task.labels = labels
            .ok_or_else(|| task_files::error_at(path, position, "it has no label to grade by"))?;
    }
    Ok(Data { tasks, ..Data::default() })
}

fn read_dump(path: &Path, importing: &Importing<'_>) -> Result<Data, InputError> {
    let text = importing.open_text("Reading the graph (MiB)", path)?;
    let mut name = String::new();
    let file = DataFile::write(&importing.file(""), "2GB", |connection| {
        let dump::Loaded { num_triples, hash } = dump::load(connection, path, text)?;
        name = format!("{hash:.8} of {}", counted(num_triples, "triple"));
        Ok(format!("graph-{hash}"))
    });
    let assets = vec![
        ("file".to_owned(), file.map_err(|error| InputError::of(path, error))?),
        ("name".to_owned(), name.clone()),
    ];
    Ok(Data { assets, summary: Some(format!("the graph {name}")), ..Data::default() })
}
