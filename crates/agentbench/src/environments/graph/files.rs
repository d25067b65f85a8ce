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
use crate::task_files::{self, ELSEWHERE, Home};
use crate::task_sets::V0_2;

const QUESTIONS: [Home; 2] =
    [("knowledgegraph/std.json", V0_2, "std"), ("knowledgegraph/dev.json", V0_2, "dev")];
const VOCABULARY: &str = "ontology/vocab.json";

#[derive(Deserialize)]
struct Vocabulary {
    relations: Vec<String>,
    attributes: Vec<String>,
}

pub fn claim(path: &Path, is_named: bool) -> Option<Vec<PathBuf>> {
    match path {
        _ if path.ends_with(VOCABULARY) => {
            Some(vec![path.to_owned(), path.with_file_name("fb_roles")])
                .filter(|it| it[1].is_file())
        }
        _ if is_schema(path) || is_dump(path) => Some(vec![path.to_owned()]),
        _ => task_files::claim(path, is_named, &QUESTIONS, ["question", "answer_argument"]),
    }
}

pub fn read(path: &Path, importing: &Importing<'_>) -> Result<Data, InputError> {
    let schema: BTreeMap<_, _> = match path {
        _ if is_dump(path) => return read_dump(path, importing),
        _ if is_schema(path) => {
            let columns = [
                Column::required(&["name"]),
                Column::required(&["kind"]),
                Column::required(&["range"]),
            ];
            read_rows(path, &columns, |row| {
                Ok(predicate(row.text(0), row.text(1) == "attribute", row.text(2)))
            })?
            .into_iter()
            .collect()
        }
        _ if path.ends_with(VOCABULARY) => {
            let (Vocabulary { relations, attributes }, roles) =
                (read_json(path)?, read_text(&path.with_file_name("fb_roles"))?);
            let ranges: HashMap<_, _> = roles
                .lines()
                .filter_map(|line| line.split(' ').nth(1).zip(line.split(' ').nth(2)))
                .collect();
            let listed = relations
                .iter()
                .map(|it| (it, false))
                .chain(attributes.iter().map(|it| (it, true)));
            listed
                .map(|(name, is_attribute)| {
                    predicate(name, is_attribute, ranges.get(name.as_str()).unwrap_or(&""))
                })
                .collect()
        }
        _ => return read_questions(path),
    };
    let summary = Some(format!("{} of Freebase", counted(schema.len() as u64, "predicate")));
    Ok(Data {
        assets: vec![("schema".to_owned(), json!(schema).to_string())],
        summary,
        ..Data::default()
    })
}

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

fn read_questions(path: &Path) -> Result<Data, InputError> {
    let items = task_files::read_items(path)?;
    let mut tasks = task_files::stored(
        &items,
        task_files::home_of(path, &QUESTIONS).unwrap_or(ELSEWHERE),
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
    let (text, mut name) = (importing.open_text("Reading the graph (MiB)", path)?, String::new());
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
