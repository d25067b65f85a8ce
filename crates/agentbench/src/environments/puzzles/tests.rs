//! Replays recorded episodes against a recorded host, and reads a workbook.

use std::collections::{BTreeMap, VecDeque};
use std::io::Write;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use serde_json::{Value, json};
use workbench_core::episode::journal::RoleCall;
use workbench_core::episode::meter::Meter;
use workbench_core::episode::{
    CONTEXT_EXCEEDED, Ending, Environment, Message, Outage, Record, Reply, Role, Services,
};

use super::play::PuzzleEpisode;
use crate::environments::testing::{each, records};

/// Prompts that give their kind and their inputs, and nothing else.
const PROMPTS: [(&str, &str); 8] = [
    ("reminder", "reminder"),
    ("in_story", "in_story"),
    ("host.answer.facts", "{facts}"),
    ("host.answer.question", "answer|{question}"),
    ("host.affirm", "affirm|{question}"),
    ("host.negate", "negate|{question}"),
    ("host.merge", "merge|{statements}"),
    ("host.compare", "compare|{key}{statement}"),
];

/// The recorded calls that are still to come, by kind.
struct RecordedHost(Mutex<BTreeMap<String, VecDeque<Value>>>);

#[async_trait]
impl Role for RecordedHost {
    async fn ask(&self, role: &str, messages: &[Message], _: &Meter) -> Result<RoleCall, Outage> {
        let (kind, inputs) = messages.last().unwrap().text().split_once('|').unwrap();
        let call = self
            .0
            .lock()
            .unwrap()
            .get_mut(kind)
            .unwrap()
            .pop_front()
            .expect("a call that was not recorded");
        let expected: String = ["question", "statements", "key", "statement"]
            .iter()
            .filter_map(|key| call[key].as_str())
            .collect();
        assert_eq!(
            (inputs, messages.get(1).filter(|_| messages.len() > 2).map(Message::text)),
            (expected.as_str(), call["facts"].as_str())
        );
        let answer = |text: &str| RoleCall {
            role: role.to_owned(),
            model: String::new(),
            messages: Vec::new(),
            text: text.to_owned(),
            usage: Default::default(),
        };
        call["reply"].as_str().map(answer).ok_or_else(|| Outage::Passing("down".to_owned()))
    }
}

async fn replay(record: &Value) {
    let id = &record["id"];
    let calls = serde_json::from_value(record["host"].clone()).unwrap();
    let host = Arc::new(RecordedHost(Mutex::new(calls)));
    let mut services = Services::new(
        Arc::new([("host".to_owned(), host.clone() as Arc<dyn Role>)].into()),
        0,
        "",
        1,
    );
    services.texts =
        PROMPTS.iter().map(|(name, text)| (name.to_string(), text.to_string())).collect();
    let puzzle = serde_json::from_value(record["puzzle"].clone()).unwrap();
    let mut inquiry = PuzzleEpisode::new(puzzle, services);
    let mut end = Ok(None);
    for reply in each(&record["replies"]) {
        assert!(matches!(end, Ok(None)), "{id} ended early");
        let cause = if reply["error"] == "context" { CONTEXT_EXCEEDED } else { "cancelled" };
        end = match reply.as_str() {
            Some(text) => inquiry.step(Reply::saying(text)).await,
            None => Ok(Some(inquiry.finish(Ending::Failed(cause.to_owned())).await)),
        };
    }
    assert!(host.0.lock().unwrap().values().all(VecDeque::is_empty), "{id} left calls out");
    // Where upstream's host fails, it files a task error. We leave the task open.
    let Ok(Some(Record::Graded(grade))) = end else {
        return assert!(end.is_err() && record["status"] == "task error", "{id}");
    };
    assert_eq!(
        (json!(grade.status), grade.result.is_null()),
        (record["status"].clone(), record["result"].is_null()),
        "{id}"
    );
    for (name, expected) in record["result"].as_object().into_iter().flatten() {
        let is_close = expected
            .as_f64()
            .zip(grade.result[name].as_f64())
            .is_some_and(|(left, right)| (left - right).abs() < 1e-9);
        assert!(
            is_close || grade.result[name] == *expected,
            "{id}: {name} is {} and not {expected}",
            grade.result[name]
        );
    }
    let rounds = each(&record["rounds"]).zip(1..).flat_map(|(round, number)| {
        [
            json!(format!("Round {number}: {}", round["question"].as_str().unwrap())),
            round[if round["outcome"] == "host" { "text" } else { "outcome" }].clone(),
        ]
    });
    assert_eq!(
        each(&grade.result["history"]).skip(2).cloned().collect::<Value>(),
        rounds.collect::<Value>(),
        "{id}"
    );
}

#[tokio::test]
#[ignore = "needs the reference data"]
async fn puzzles_agree_with_every_recorded_episode() {
    for record in records("ltp/scripted.jsonl.gz") {
        replay(&record).await;
    }
}

#[test]
fn a_workbook_gives_the_same_puzzles_as_its_copy_in_json_lines() {
    let folder = tempfile::tempdir().unwrap();
    let workbook = folder.path().join("dev.xlsx");
    let copy = folder.path().join("dev.jsonl");
    let cells = [
        "故事",
        "b",
        "c",
        "d",
        " A bell rings. ",
        "It is noon.",
        "A bell rings.",
        "1. It is noon.\r\n2. The clock works.\r\n",
    ];
    let strings: String =
        cells.iter().map(|text| format!("<si><t xml:space=\"preserve\">{text}</t></si>")).collect();
    let row = |row: usize| {
        (0..4)
            .map(|at| {
                format!(
                    "<c r=\"{}{}\" t=\"s\"><v>{}</v></c>",
                    &"ABCD"[at..=at],
                    row + 1,
                    4 * row + at
                )
            })
            .collect::<String>()
    };
    let relationship = |kind, target| {
        format!(
            r#"<Relationships><Relationship Id="rId1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}" Target="{target}"/></Relationships>"#
        )
    };
    let mut zip = zip::ZipWriter::new(std::fs::File::create(&workbook).unwrap());
    for (name, text) in [
        ("_rels/.rels", relationship("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", relationship("worksheet", "worksheets/sheet1.xml")),
        ("xl/workbook.xml", r#"<workbook xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><sheets><sheet name=" Puzzles" sheetId="1" r:id="rId1"/></sheets></workbook>"#.to_owned()),
        ("xl/sharedStrings.xml", format!("<sst>{strings}</sst>")),
        ("xl/worksheets/sheet1.xml", format!(r#"<worksheet><sheetData><row r="1">{}</row><row r="2">{}</row></sheetData></worksheet>"#, row(0), row(1))),
    ] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap();
    let puzzle = json!({"story": "A bell rings.", "answer": "It is noon.", "story_keys": "A bell rings.", "answer_keys": "1. It is noon.\n2. The clock works."});
    std::fs::write(&copy, puzzle.to_string()).unwrap();
    for file in [workbook, copy] {
        assert_eq!(
            super::files::read(&file).unwrap().iter().map(|it| &it.definition).collect::<Vec<_>>(),
            [&puzzle.to_string()]
        );
    }
}
