//! Times AgentBench's environments at their real sizes.
//!
//! `cargo bench --bench environments -- AGENTBENCH [cards|graph|shop|harness]`, where `AGENTBENCH` is the reference data.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/it/mock.rs"]
mod mock;
mod support;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use mock::{Mock, saying};
use serde_json::{Value, json};
use support::timer::time_calls;
use support::{check, median};
use workbench::cards::{Player, Strategy, play_scripted};
use workbench::{Options, Workspace};

const NUM_NODES: u64 = 10_000_000;
const NUM_PRODUCTS: usize = 1_181_430;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|it| !it.starts_with("--")).collect();
    let (data, parts) = arguments.split_first().context("name the folder of AgentBench's data")?;
    let data = fs::canonicalize(data)?;
    type Part = fn(&Path, &Path) -> Result<()>;
    let all: [(&str, Part); 4] =
        [("cards", cards), ("graph", graph), ("shop", shop), ("harness", harness)];
    for (_, part) in
        all.iter().filter(|it| parts.is_empty() || parts.iter().any(|name| name == it.0))
    {
        part(&data, tempfile::tempdir()?.path())?;
    }
    Ok(())
}

/// The seconds and the megabytes that a command took.
fn measure(folder: &Path, arguments: &[&str]) -> Result<(f64, u64)> {
    let cost = support::run(folder, arguments)?.cost;
    Ok((cost.time.as_secs_f64(), cost.megabytes))
}

fn cards(_: &Path, _: &Path) -> Result<()> {
    const NUM_GAMES: u64 = 100_000;
    let (started, opponents) = (Instant::now(), [Strategy::Baseline1, Strategy::Baseline2]);
    let game =
        |seed: u64| play_scripted(Player::Random, opponents[seed as usize % 2], seed % 4 < 2, seed);
    let mean = (0..NUM_GAMES).map(game).sum::<f64>() / NUM_GAMES as f64;
    ensure!((0.42..0.45).contains(&mean), "random play scored {mean}");
    println!("cards: {:.0} games a second", NUM_GAMES as f64 / started.elapsed().as_secs_f64());
    Ok(())
}

/// Each node has ten triples: four links of one kind, four of another, and two numbers.
fn graph(_: &Path, folder: &Path) -> Result<()> {
    let neighbour = |node: u64, nth: u64| (node * 2_654_435_761 + nth * 40_503 + 1) % NUM_NODES;
    let files = folder.join("knowledgegraph");
    fs::create_dir(&files)?;
    fs::write(
        files.join("schema.csv"),
        "name,kind,range\nweb.node.near,relation,web.node\nweb.node.far,relation,web.node\n",
    )?;
    let question = |node: u64| {
        let third =
            (0..64).map(|path| (0..3).fold(node, |at, hop| neighbour(at, path >> (2 * hop) & 3)));
        let answer: Value =
            third.map(|it| json!({"answer_argument": format!("m.{it:x}")})).collect();
        json!({"question": "What is three hops away?", "entities": {"start": format!("m.{node:x}")}, "answer": answer})
    };
    fs::write(
        files.join("std.json"),
        (0..50).map(|at| question(at * 199_999)).collect::<Value>().to_string(),
    )?;
    let mut dump = BufWriter::new(File::create(files.join("graph.nt"))?);
    let space = "http://rdf.freebase.com/ns/";
    // Out of order, so that the import has to sort.
    for node in (0..NUM_NODES).map(|at| at * 7_777_777 % NUM_NODES) {
        for nth in 0..8 {
            let relation = if nth < 4 { "near" } else { "far" };
            writeln!(
                dump,
                "<{space}m.{node:x}>\t<{space}web.node.{relation}>\t<{space}m.{:x}>\t.",
                neighbour(node, nth)
            )?;
        }
        for attribute in ["size", "age"] {
            writeln!(
                dump,
                "<{space}m.{node:x}>\t<{space}web.node.{attribute}>\t\"{}\"\t.",
                node % 9973
            )?;
        }
    }
    dump.flush()?;
    let (seconds, peak) = measure(folder, &["import", "knowledgegraph"])?;

    let walk = |at: usize, _: &str| {
        let from = if at < 2 { "start".to_owned() } else { format!("#{}", at / 2 - 1) };
        match at {
            0 | 2 | 4 | 6 => Some(("get_relations", json!({"variable": from}))),
            1 | 3 | 5 => {
                Some(("get_neighbors", json!({"variable": from, "relation": "web.node.near"})))
            }
            7 => Some(("reply", json!({"text": "Final Answer: #2"}))),
            _ => None,
        }
    };
    let times =
        time_calls(&mut Workspace::open(folder, Options::default())?, Some("agentbench-kg"), walk)?;
    check(
        folder,
        "select score = 100 and contains(conditions, '100000000 triples') from agentbench.scores",
    )?;
    println!(
        "graph: imported in {seconds:.0} s and {peak} MB; a three-hop listing {:.1?}",
        median(times.iter().map(|it| it[6]).collect())
    );
    Ok(())
}

fn shop(data: &Path, folder: &Path) -> Result<()> {
    let read = |name: &str| -> Result<Value> {
        Ok(serde_json::from_reader(std::io::BufReader::new(GzDecoder::new(File::open(
            data.join("webshop").join(name),
        )?)))?)
    };
    let (Value::Array(mut products), attributes) =
        (read("items_shuffle.json.gz")?, read("items_ins_v2.json.gz")?)
    else {
        anyhow::bail!("the products are no list")
    };
    products.retain(|it| it["asin"].as_str().is_some_and(|asin| asin.len() == 10));
    let files = folder.join("webshop");
    fs::create_dir(&files)?;
    fs::copy(data.join("webshop/items_human_ins.json.gz"), files.join("items_human_ins.json.gz"))?;
    let (mut catalogue, mut all_attributes) =
        (BufWriter::new(File::create(files.join("items_shuffle.json"))?), serde_json::Map::new());
    let originals: Vec<_> =
        products.iter().map(|it| it["asin"].as_str().unwrap_or_default().to_owned()).collect();
    for at in 0..NUM_PRODUCTS {
        let (product, original) =
            (&mut products[at % originals.len()], &originals[at % originals.len()]);
        let asin = if at < originals.len() { original.clone() } else { format!("X{at:09}") };
        all_attributes.extend(attributes.get(original).map(|it| (asin.clone(), it.clone())));
        product["asin"] = asin.into();
        write!(catalogue, "{}{product}", if at == 0 { "[" } else { "," })?;
    }
    catalogue.write_all(b"]").and_then(|()| catalogue.flush())?;
    fs::write(files.join("items_ins_v2.json"), Value::Object(all_attributes).to_string())?;
    let (seconds, peak) = measure(folder, &["import", "webshop"])?;

    let search = |at: usize, request: &str| {
        let wish = request.split(" [SEP] ").nth(2)?.split(", and price").next();
        (at == 0).then(|| ("search_action", json!({"keywords": wish})))
    };
    let times = time_calls(
        &mut Workspace::open(folder, Options::default())?,
        Some("agentbench-ws"),
        search,
    )?;
    check(
        folder,
        "select count(*) = 109 from agentbench.messages where role = 'tool' and contains(content, 'Total results: 50')",
    )?;
    println!(
        "shop: imported in {seconds:.0} s and {peak} MB; a search {:.1?}",
        median(times.concat())
    );

    let mock = Mock::start(|seen, _| {
        saying(if seen.turn % 2 == 0 {
            "Action: search[long lasting black shoes for men]"
        } else {
            "Action: click[back to search]"
        })
    });
    for limit in ["--limit=1", "--limit=200"] {
        let run = [
            "run",
            "--suite=agentbench-v0.2",
            "--environments=ws",
            "--model=m",
            limit,
            "--base-url",
            &mock.url,
        ];
        let (seconds, peak) = measure(folder, &run)?;
        println!(
            "shop: a run with {limit} takes {seconds:.1} s and {peak} MB, for {} requests",
            mock.take_log().len()
        );
    }
    Ok(())
}

/// Every reply is a valid move, so that most episodes run to their caps.
fn harness(data: &Path, folder: &Path) -> Result<()> {
    measure(folder, &["import", &data.to_string_lossy()])?;
    let mock = Mock::start(|seen, body| {
        let last = body["messages"]
            .as_array()
            .and_then(|it| it.last()?["content"].as_str())
            .unwrap_or_default();
        saying(match &seen.task {
            _ if body["model"] == "host" => "Irrelevant.",
            task if task.contains("battle game") => {
                r#"{"guess_type": "eel", "pick_fish": "spray", "action": "active", "target_position": 2}"#
            }
            task if task.contains("lateral thinking") => "Was it raining?",
            task if task.contains("web shop") => "Action: search[black shoes]",
            task if task.contains("knowledge base") => "Action: get_relations(#0)",
            task if task.contains("SQL") => "Action: Operation\n```sql\nselect 1\n```",
            _ if last.contains("None of these") => "Answer: B.\nAction: CLICK",
            _ => ["ACTION: look", "ACTION: inventory"][fastrand::usize(..2)],
        })
    });
    let run = [
        "run",
        "--suite=agentbench-v0.2",
        "--environments=db,kg,dcg,ltp,hh,ws,wb",
        "--model=m",
        "--role=host=host",
        "--base-url",
        &mock.url,
    ];
    let (seconds, peak) = measure(folder, &run)?;
    check(
        folder,
        "select count(score) = 7 and sum(num_unfinished) = 0 from agentbench.scores where agent = 'm'",
    )?;
    println!(
        "seven environments: {seconds:.1} s and {peak} MB, for {} requests",
        mock.take_log().len()
    );
    Ok(())
}
