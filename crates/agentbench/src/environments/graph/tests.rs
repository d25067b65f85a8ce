//! Checks the graph's files, and replays recorded calls on both kinds of graph.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use workbench_core::database::DataFile;
use workbench_core::episode::{Ending, Environment, Message, Record, Texts};
use workbench_core::read_text;

use super::play::Search;
use super::sparql::Server;
use super::tree::{NAMESPACE, Schema};
use super::{Graph, KnowledgeGraph, Question, Source, dump, files};
use crate::environments::testing::{self, calling, each, records, reference};

/// Our prompts, but with observations that are their bare facts.
fn bare_texts() -> Texts {
    let bare = |(name, text): (String, String)| {
        let text = match name.as_str() {
            "list" => "{names}",
            "variable" => "{number} {type}",
            "v0.2.error" => "{check}",
            other => other.strip_prefix("error.").unwrap_or(&text),
        };
        (name.clone(), text.to_owned())
    };
    workbench_core::episode::Benchmark::prompts(&KnowledgeGraph).into_iter().map(bare).collect()
}

fn digest(mut items: Vec<String>) -> Value {
    items.sort();
    json!([items.len(), format!("{:.16x}", Sha256::digest(items.join("\n")))])
}

fn recorded(items: &Value) -> Value {
    if items.is_null() { Value::Null } else { json!([items["n"], items["sha"]]) }
}

fn recorded_schema() -> Schema {
    let data = testing::read_data(
        &KnowledgeGraph,
        &reference("knowledgegraph/schema.csv.gz"),
        Path::new(""),
    );
    serde_json::from_str(&data.assets[0].1).unwrap()
}

async fn replay_all(source: Source) {
    let graph = Arc::new(Graph { schema: recorded_schema(), source });
    let questions = json!({"std": testing::document("knowledgegraph/std.json"), "dev": testing::document("knowledgegraph/dev.json")});
    for record in records("knowledgegraph/sequences.jsonl.gz") {
        let entry = questions[record["split"].as_str().unwrap()]
            [record["index"].as_u64().unwrap() as usize]
            .clone();
        let question = Question {
            entry: serde_json::from_value(entry).unwrap(),
            is_fc: record["release"] == "fc",
            graph: graph.clone(),
        };
        let id = &record["id"];
        let mut search = Search::new(question, bare_texts());
        let mut end = None;
        for round in each(&record["rounds"]) {
            assert!(end.is_none(), "{id} ended early");
            let calls = each(&round["calls"])
                .map(|call| (call["name"].as_str().unwrap(), &call["arguments"]));
            let start = search.turn().messages.len() + 1;
            end = search
                .step(calling(round["reply"].as_str().unwrap_or_default(), calls))
                .await
                .unwrap();
            let seen: Vec<_> = search.turn().messages[start..].iter().map(Message::text).collect();
            assert!(
                end.is_some() || seen.len() == each(&round["outcomes"]).count(),
                "{id}: {seen:?}"
            );
            for (seen, outcome) in seen.into_iter().zip(each(&round["outcomes"])) {
                if let Some(number) = outcome["variable"].as_u64() {
                    assert_eq!(
                        seen,
                        format!("{number} {}", outcome["type"].as_str().unwrap()),
                        "{id}"
                    );
                    let members =
                        search.variables.members(number as usize).await.map_or(Value::Null, digest);
                    assert_eq!(members, recorded(&outcome["members"]), "{id}: {outcome}");
                } else if outcome["names"].is_object() {
                    let names =
                        seen.split(", ").filter(|it| !it.is_empty()).map(str::to_owned).collect();
                    assert_eq!(
                        digest(names),
                        recorded(&outcome["names"]),
                        "{id}: {seen} for {outcome}"
                    );
                } else {
                    assert_eq!(seen, outcome["error"], "{id}: {round}");
                }
            }
        }
        let end = match end {
            Some(end) => end,
            None => search.finish(Ending::Failed("Stopped at the limit".to_owned())).await,
        };
        let Record::Graded(grade) = end else { panic!("it is not graded") };
        assert_eq!(grade.status, record["status"], "{id}");
        assert!(
            record["actions"].is_null() || grade.result["actions"] == record["actions"],
            "{id}: {}",
            grade.result
        );
        assert!(
            record["predict"].is_null()
                || digest(serde_json::from_value(grade.result["predict"].clone()).unwrap())
                    == recorded(&record["predict"]),
            "{id}"
        );
        for measure in ["f1", "em"] {
            assert!(
                (grade.result[measure].as_f64().unwrap() - record[measure].as_f64().unwrap_or(0.0))
                    .abs()
                    < 1e-8,
                "{id}: {measure}"
            );
        }
    }
}

#[tokio::test]
#[ignore = "needs the reference data"]
async fn graph_agrees_with_every_recorded_sequence() {
    let folder = tempfile::tempdir().unwrap();
    let data = testing::read_data(
        &KnowledgeGraph,
        &reference("knowledgegraph/graph.nt.gz"),
        folder.path(),
    );
    replay_all(Source::Embedded(
        DataFile::open(&folder.path().join(&data.assets[0].1), "1GB").unwrap(),
    ))
    .await;
}

struct Virtuoso(Child);

impl Drop for Virtuoso {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

/// The dump as upstream's database has it: numbers are typed, and dates have a zone.
fn as_upstream_has_it(dump: &str, schema: &Schema) -> String {
    let line = |line: &str| {
        let [subject, predicate, object, _] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let name = predicate.trim_matches(['<', '>']).trim_start_matches(NAMESPACE);
        let typed = |kind| {
            format!(
                "\"{}\"^^<http://www.w3.org/2001/XMLSchema#{kind}>",
                object.split("^^").next().unwrap().trim_matches('"')
            )
        };
        let object = match schema.get(name).filter(|it| it.is_attribute).map(|it| it.range.as_str())
        {
            Some("type.int") => typed("integer"),
            Some("type.float") => typed("float"),
            _ if regex!(r#"#(gYear|date)"#).is_match(object)
                && !regex!(r#"(Z|[+-]\d\d:\d\d)"\^"#).is_match(object) =>
            {
                object.replace("\"^^", "-08:00\"^^")
            }
            _ => object.to_owned(),
        };
        format!("{subject} {predicate} {object} .\n")
    };
    dump.lines().map(line).collect()
}

#[tokio::test]
#[ignore = "needs the reference data and Virtuoso"]
async fn graph_agrees_with_every_recorded_sequence_through_sparql() {
    let folder = tempfile::tempdir().unwrap();
    let listeners = [(); 2].map(|()| std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let [sql, http] = listeners.map(|it| it.local_addr().unwrap().to_string());
    let settings = format!(
        "[Database]\nDatabaseFile = v.db\nErrorLogFile = v.log\nTransactionFile = v.trx\nxa_persistent_file = v.pxa\n\
         [Parameters]\nServerPort = {sql}\nDisableUnixSocket = 1\nDirsAllowed = .\nCaseMode = 2\n[HTTPServer]\nServerPort = {http}\n[SPARQL]\nResultSetMaxRows = 50000\n"
    );
    std::fs::write(folder.path().join("virtuoso.ini"), settings).unwrap();
    std::fs::write(
        folder.path().join("graph.nt"),
        as_upstream_has_it(
            &read_text(&reference("knowledgegraph/graph.nt.gz")).unwrap(),
            &recorded_schema(),
        ),
    )
    .unwrap();
    let started = Command::new("virtuoso-t")
        .arg("+foreground")
        .current_dir(&folder)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
    let _server = Virtuoso(started.expect("install Virtuoso"));
    let load = "exec=DB.DBA.TTLP(file_to_string_output('graph.nt'), '', 'urn:graph', 255);";
    let is_loaded = (0..120).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(500));
        std::net::TcpStream::connect(&http).is_ok()
            && Command::new("isql-vt")
                .args([&sql, "dba", "dba", load])
                .output()
                .unwrap()
                .status
                .success()
    });
    assert!(is_loaded, "Virtuoso did not start");
    let server = Server::new(&format!("http://{http}/sparql")).unwrap();
    server.check().await.unwrap();
    replay_all(Source::Sparql(server)).await;
}

#[test]
fn a_dump_gives_the_same_graph_in_each_of_its_forms() {
    let hash = |text: &str| {
        let mut hash = Err(String::new());
        drop(DataFile::in_memory(|connection| {
            hash = dump::load(connection, Path::new("g.nt"), text.as_bytes())
                .map(|it| it.hash)
                .map_err(|it| it.to_string());
            Ok(String::new())
        }));
        hash
    };
    let triple = ["m.1", "a.b.c", "m.2"].map(|it| format!("<{NAMESPACE}{it}>"));
    let expected = hash("m.1\ta.b.c\tm.2\nm.1\ttype.object.name\tOne thing\n").unwrap();
    assert_eq!(
        [
            hash(&(triple.join("\t") + "\t.\n")),
            hash(&format!("# A note\r\n{} .\r\n\r\n", triple.join(" ")))
        ],
        [Ok(expected.clone()), Ok(expected)]
    );
    assert!(
        hash(&format!("{} .\n{}", triple.join(" "), triple.join(" ")))
            .unwrap_err()
            .contains("row 2")
    );
}

#[test]
fn a_checkouts_ontology_gives_each_listed_predicate_its_last_range() {
    let folder = tempfile::tempdir().unwrap();
    let vocabulary = folder.path().join("ontology/vocab.json");
    std::fs::create_dir(folder.path().join("ontology")).unwrap();
    std::fs::write(&vocabulary, r#"{"relations": ["a.b"], "attributes": ["a.n"], "classes": []}"#)
        .unwrap();
    std::fs::write(
        vocabulary.with_file_name("fb_roles"),
        "a a.b old\na a.n type.int\na a.b new extra\na a.unlisted b\n",
    )
    .unwrap();
    assert!(files::data_files(&vocabulary, false).is_some());
    let expected = json!({"a.b": {"is_attribute": false, "range": "new"}, "a.n": {"is_attribute": true, "range": "type.int"}});
    assert_eq!(
        testing::read_data(&KnowledgeGraph, &vocabulary, folder.path()).assets[0].1,
        expected.to_string()
    );
}
