//! What the environments' tests share.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use workbench_core::episode::{
    Benchmark, CONTEXT_EXCEEDED, Data, Ending, Environment, Grade, Importing, Record, Reply, Texts,
};
use workbench_core::{json, read_text};

pub fn reference(path: &str) -> PathBuf {
    let folder = std::env::var_os("WORKBENCH_REFERENCE")
        .expect("set WORKBENCH_REFERENCE to the reference data");
    Path::new(&folder).join("agentbench").join(path)
}

/// However many lines the file has, which must be some.
pub fn records(path: &str) -> Vec<Value> {
    let records: Vec<_> = read_text(&reference(path))
        .unwrap()
        .lines()
        .map(|line| json::parse(line).unwrap())
        .collect();
    assert!(!records.is_empty(), "{path} is empty");
    records
}

pub fn document(path: &str) -> Value {
    json::parse(&read_text(&reference(path)).unwrap()).unwrap()
}

/// Large data goes into `folder`.
pub fn read_data(benchmark: &impl Benchmark, path: &Path, folder: &Path) -> Data {
    benchmark.read_data(path, &Importing { observer: &|_| {}, folder }).unwrap()
}

pub fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn texts(benchmark: &impl Benchmark) -> Texts {
    benchmark.prompts().into_iter().collect()
}

/// A reply as an endpoint would give it. Each call is a name and its arguments.
pub fn calling<'a>(text: &str, calls: impl Iterator<Item = (&'a str, &'a Value)>) -> Reply {
    let calls: Value = calls
        .map(|(name, arguments)| json!({"function": {"name": name, "arguments": arguments}}))
        .collect();
    Reply::from_chat(json::object(json!({"content": text, "tool_calls": calls})), 0)
}

/// Plays the replies until the episode is over. `None` is a context limit.
pub fn play(
    mut environment: impl Environment,
    replies: impl IntoIterator<Item = Option<Reply>>,
) -> Grade {
    let record = futures::executor::block_on(async {
        if let Some(record) = environment.record_at_start() {
            return record;
        }
        for reply in replies {
            let Some(reply) = reply else {
                return environment.finish(Ending::Failed(CONTEXT_EXCEEDED.to_owned())).await;
            };
            if let Some(record) = environment.step(reply).await.unwrap() {
                return record;
            }
        }
        environment.finish(Ending::Failed("Stopped at the limit".to_owned())).await
    });
    let Record::Graded(grade) = record else { panic!("it is not graded") };
    grade
}
