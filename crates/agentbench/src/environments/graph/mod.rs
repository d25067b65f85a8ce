//! Knowledge Graph: questions that are answered by walking Freebase, in our own DuckDB file or on a SPARQL server.

mod calls;
mod dump;
mod embedded;
mod files;
mod play;
mod prompts;
mod sparql;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use play::Search;
use serde::Deserialize;
use serde_json::{Value, json};
use sparql::Server;
use tree::{Query, Schema};
use workbench_core::content_hash;
use workbench_core::database::DataFile;
use workbench_core::episode::{
    Benchmark, Data, Definition, Importing, Outage, Services, Setup, TaskSet, Tasks,
};
use workbench_core::error::{Error, InputError, Result};

use crate::task_sets::{self, FC, STARTER, V0_2};

const ROUNDS: u32 = 15;

pub struct KnowledgeGraph;

/// A task: a question, and the graph to answer it from.
#[derive(Clone)]
pub struct Question {
    entry: Entry,
    is_fc: bool,
    graph: Arc<Graph>,
}

/// An entry of a task file.
#[derive(Clone, Deserialize)]
struct Entry {
    question: String,
    /// The id of each entity that the question mentions, by its name.
    entities: IndexMap<String, String>,
    answer: Vec<Value>,
}

struct Graph {
    schema: Schema,
    source: Source,
}

enum Source {
    Embedded(DataFile),
    Sparql(Server),
}

impl Benchmark for KnowledgeGraph {
    type Task = Question;
    type Environment = Search;

    fn name(&self) -> &'static str {
        "kg"
    }

    fn task_sets(&self) -> Vec<TaskSet> {
        task_sets::task_sets("kg", "kg", &[V0_2, FC])
    }

    fn prompts(&self) -> Vec<(String, String)> {
        prompts::all()
    }

    fn load(&self, set: &TaskSet, setup: &Setup<'_>) -> Result<Tasks<Question>> {
        // Both releases have the same task files.
        let definitions = task_sets::definitions(
            &TaskSet { release: V0_2, ..set.clone() },
            setup,
            include_str!("starter/tasks.json"),
            "knowledgegraph",
        )?;
        let (graph, name) = if set.split == STARTER {
            (Graph::starter()?, None)
        } else {
            Graph::open(setup).map(|(graph, name)| (graph, Some(name)))?
        };
        let graph = Arc::new(graph);
        let task = |Definition { sample_index, definition }: &Definition| {
            let entry: Entry = serde_json::from_str(definition)
                .map_err(|cause| task_sets::cannot_run(set, sample_index, cause))?;
            Ok(set.task(
                sample_index,
                entry.question.clone(),
                Question { entry, is_fc: set.release == FC, graph: graph.clone() },
            ))
        };
        let mut tasks = Tasks::new(definitions.iter().map(task).collect::<Result<_>>()?, ROUNDS);
        tasks.hash = content_hash(&definitions);
        tasks.opens_files = matches!(graph.source, Source::Sparql(_));
        // A smaller graph has shorter lists, which makes every task easier.
        if let Some(name) = name {
            tasks.settings.insert("graph".to_owned(), json!(name));
            tasks.conditions.push(format!("graph {name}"));
        }
        Ok(tasks)
    }

    async fn start(&self, question: &Question, services: Services) -> Result<Search, Outage> {
        if let Source::Sparql(server) = &question.graph.source {
            server.check().await?;
        }
        Ok(Search::new(question.clone(), services.texts))
    }

    fn data_files(&self, path: &Path, is_named: bool) -> Option<Vec<PathBuf>> {
        files::data_files(path, is_named)
    }

    fn read_data(&self, path: &Path, importing: &Importing<'_>) -> Result<Data, InputError> {
        files::read(path, importing)
    }
}

impl Graph {
    fn starter() -> Result<Self> {
        let rows = include_str!("starter/schema.csv")
            .lines()
            .skip(1)
            .map(|line| line.split(',').collect::<Vec<_>>());
        let schema = rows
            .filter_map(|row| {
                Some(files::predicate(row.first()?, *row.get(1)? == "attribute", row.get(3)?))
            })
            .collect();
        let triples = include_bytes!("starter/graph.nt").as_slice();
        let file = DataFile::in_memory(|connection| {
            dump::load(connection, Path::new("graph.nt"), triples).map(|it| it.hash)
        })?;
        Ok(Graph { schema, source: Source::Embedded(file) })
    }

    /// Opens the user's SPARQL server or else the imported graph, and gives the name that a run records it under.
    fn open(setup: &Setup<'_>) -> Result<(Self, String)> {
        let assets: BTreeMap<_, _> = setup.assets("")?;
        let schema = assets.get("schema").ok_or_else(|| {
            Error::Setting("the store has no list of relations; import a checkout of AgentBench, which has it in `src/server/tasks/knowledgegraph/ontology`".to_owned())
        })?;
        let (source, name) = if let Some(url) = setup.parameters.get("sparql") {
            let server = Server::new(url)?;
            let name = server.name();
            (Source::Sparql(server), name)
        } else if let (Some(file), Some(name)) = (assets.get("file"), assets.get("name")) {
            (Source::Embedded(DataFile::open(&setup.file(file), "2GB")?), name.clone())
        } else {
            return Err(Error::Setting(
                "the store has no graph; download Freebase's last dump (32 GB; developers.google.com/freebase) and run \
                 `workbench import freebase-rdf-latest.gz`, or give `--sparql URL` a server that has it (github.com/dki-lab/Freebase-Setup)".to_owned(),
            ));
        };
        Ok((Graph { schema: serde_json::from_str(schema)?, source }, name))
    }

    async fn ask(&self, query: Query) -> Result<Vec<String>, Outage> {
        match &self.source {
            Source::Embedded(file) => {
                file.read(move |connection| embedded::answer(connection, &query)).await
            }
            Source::Sparql(server) => server.answer(&query).await,
        }
    }
}
