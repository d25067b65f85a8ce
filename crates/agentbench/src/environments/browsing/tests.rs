//! Checks the samples, pages and grades against recorded ones, and the readers against bad input.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use workbench_core::episode::Reply;
use workbench_core::read_text;

use super::play::Browsing;
use super::{Sample, WebBrowsing, files, order, page, pickle};
use crate::environments::testing::{self, each, records, reference};

#[test]
#[ignore = "needs reference data"]
fn browsing_samples_are_as_recorded() {
    let data =
        testing::read_data(&WebBrowsing, &reference("mind2web/scores.pkl.gz"), Path::new(""));
    let records = records("mind2web/expected.jsonl.gz");
    assert_eq!(data.tasks.len(), records.len());
    for (task, record) in data.tasks.iter().zip(&records) {
        let sample: Arc<Sample> = serde_json::from_str(&task.definition).unwrap();
        let target = (!sample.right_ids.is_empty())
            .then(|| json!({"element": sample.right_ids, "action": sample.action}));
        assert_eq!(json!([sample.previous, target]), json!([record["previous"], record["target"]]));
        for play in each(&record["plays"]) {
            let queue = serde_json::from_value(play["order"].clone()).unwrap_or_default();
            let replies = each(&play["rounds"]).map(|it| it["reply"].as_str().map(Reply::saying));
            let grade = testing::play(
                Browsing::new(sample.clone(), queue, testing::texts(&WebBrowsing)),
                replies,
            );
            let rounds: Value = each(&grade.result["outputs"]).map(|it| json!({"ids": it[0], "page": it[1][0], "choices": it[1][2], "reply": it[2]})).collect();
            assert_eq!(rounds, play["rounds"]);
            assert_eq!(
                json!([grade.status, grade.result["final_prediction"]]),
                json!([play["status"], play["final_prediction"]])
            );
            for (name, ours) in [
                ("step_sr", &json!(grade.reward)),
                ("element_acc", &grade.result["element_acc"]),
                ("action_f1", &grade.result["action_f1"]),
            ] {
                assert!(
                    (100.0 * ours.as_f64().unwrap() - play[name].as_f64().unwrap()).abs() < 1e-6,
                    "{name} of {}",
                    record["index"]
                );
            }
        }
    }
}

#[test]
#[ignore = "needs reference data"]
fn browsing_fingerprints_are_those_of_the_real_runs() {
    let table = read_text(&reference("mind2web/order.csv.gz")).unwrap();
    for (split, asked, digest) in order::RECORDED {
        let lines: Vec<_> = table
            .lines()
            .filter_map(|it| it.strip_prefix(&format!("{split},")))
            .filter(|it| !it.ends_with(",,,"))
            .collect();
        assert_eq!(
            lines
                .iter()
                .map(|it| 1 << it.split(',').next().unwrap().parse::<u32>().unwrap())
                .sum::<u128>(),
            asked
        );
        assert_eq!(order::short_hash(&(lines.join("\n") + "\n")), digest);
    }
}

#[test]
fn only_agentbenchs_own_samples_fit() {
    let samples = files::starter().unwrap();
    let [task, ids] = [samples[1].task.as_str(), "12\n13\n14\n21\n22\n6\n8"].map(order::short_hash);
    assert_eq!(order::fingerprints("dev", 0b10, &samples), format!("1,{task},1,{ids}\n"));
    assert!(!order::is_agentbench_set("std", &samples));
}

#[test]
fn a_pickle_is_data_and_nothing_else() {
    let read = |bytes: &[u8]| pickle::read_ranks(bytes, &HashSet::from(["s"]));
    let protocol_2 = b"\x80\x02}q\x00X\x05\0\0\0ranksq\x01ccollections\ndefaultdict\nq\x02c__builtin__\ndict\n\x85R(X\x01\0\0\0s}h\x01K\x07sX\x01\0\0\0t}us.";
    assert_eq!(json!(read(protocol_2).unwrap()), json!({"s": {"ranks": 7}}));
    assert!((0..protocol_2.len()).all(|length| read(&protocol_2[..length]).is_err()));
    assert!(read(b"\x80\x02cos\ngetcwd\n)R.").unwrap_err().contains("`os.getcwd`"));
}

#[test]
fn a_page_that_cannot_be_shown_says_why() {
    let cause = |html: &str| page::render(html, &["1".to_owned()]).err().unwrap();
    assert!(cause("<a><b></a>").contains("not XML"));
    assert!(cause("<a/>").contains("no element `1`"));
    assert!(cause(&"<a b='/>'>".repeat(100_000)).contains("nested"));
}
