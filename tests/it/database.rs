//! AgentBench's Database environment.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::mock::{Mock, calling, choosing, failing, saying};
use crate::scripted::{act, json_lines, observe, play, submit};
use crate::support::{Scratch, reference};

fn starter_tasks() -> Vec<Value> {
    json_lines(include_str!("../../crates/agentbench/src/environments/database/starter.jsonl"))
}

fn index_of(task_id: &str) -> usize {
    task_id.rsplit('-').next().unwrap().parse().unwrap()
}

/// Runs the reference statement, and answers with the cells that came back.
fn careful_model() -> Mock {
    Mock::start(|seen, body| {
        let tasks = starter_tasks();
        let task = tasks
            .iter()
            .find(|it| seen.task.starts_with(it["description"].as_str().unwrap()))
            .unwrap();
        let query = task["sql"]["query"].as_str().or(task["label"][0].as_str());
        match seen.turn {
            0 => calling("execute_sql", json!(json!({"query": query}).to_string())),
            _ => {
                let rows =
                    body["messages"][3]["content"].as_str().unwrap().replace("Decimal(", "(");
                calling("commit_final_answer", json!(json!({"answers": rows}).to_string()))
            }
        }
    })
}

#[test]
fn a_model_passes_the_starter_tasks_in_shards_and_after_a_resume() {
    let (scratch, mock) = (Scratch::bakery_without_runs(), careful_model());
    scratch
        .write("data/models.csv", "model,input_usd_per_mtok,output_usd_per_mtok\ncareful,1,100\n");
    let run = |more: &[&str]| {
        scratch.ok(&[
            &["run", "--suite", "starter-db", "--model", "careful", "--base-url", &mock.url],
            more,
        ]
        .concat())
    };
    assert!(run(&["--shard", "1/2", "--workers", "1", "--budget", "0.025"]).contains("2 of 10"));
    assert!(run(&["--shard", "1/2", "--resume"]).contains("5 of 10"));
    assert!(
        run(&["--shard", "2/2"])
            .contains("Cost: $0.1200 for 100000 tokens in and 200 out in 10 episodes")
    );
    assert_eq!(mock.take_log().len(), 20);
    insta::assert_snapshot!(scratch.ok(&["evaluate"]), @"
    Suite starter-db: our tasks and prompts, AgentBench's grading

    agent    task  score   scored    over all planned  without flagged  coverage  95% interval
    -------  ----  ------  --------  ----------------  ---------------  --------  --------------
    careful  db    100.0%  10 of 10                                     10 of 10  72.2 to 100.0%
    ");

    // The journals are the run: another store, with no tasks, gets the same from them.
    let other = Scratch::bakery_without_runs();
    other.ok(&["import", &scratch.arg("data/agentbench")]);
    assert_eq!(other.ok(&["evaluate"]), scratch.ok(&["evaluate"]));
    assert!(
        scratch
            .fails(&["run", "--suite", "agentbench-db", "--model", "m", "--base-url", &mock.url])
            .contains("import a checkout")
    );
}

#[test]
fn the_protocol_reminds_caps_and_explains() {
    let (scratch, tasks) = (Scratch::bakery_without_runs(), starter_tasks());
    let mock = Mock::start(move |seen, _| {
        let at = tasks
            .iter()
            .position(|it| seen.task.starts_with(it["description"].as_str().unwrap()))
            .unwrap();
        let call = |name: &str, arguments: Value| json!({"function": {"name": name, "arguments": arguments.to_string()}});
        let write = call("execute_sql", json!({"any name": tasks[at]["label"][0]}));
        let calls = match (at, seen.turn) {
            (0, _) | (6, 0) | (8, 1..) => return saying("Let me think."),
            (1, _) => return failing(400, json!({"error": {"code": "context_length_exceeded"}})),
            (6, 1) => return calling("execute_sql", json!("{broken")),
            (6, _) => vec![write, call("commit_final_answer", json!({"answers": []}))],
            (7, _) => {
                vec![write.clone(), write, call("commit_final_answer", json!({"answers": []}))]
            }
            _ => vec![write],
        };
        choosing(json!({"finish_reason": "tool_calls", "message": {"tool_calls": calls}}))
    });
    scratch.ok(&[
        "run",
        "--suite",
        "starter-db",
        "--model",
        "m",
        "--base-url",
        &mock.url,
        "--tasks",
        "db-0,db-1,db-6,db-7,db-8",
    ]);
    assert_eq!(
        scratch.rows("select task_id, status, reward from agentbench.samples order by all"),
        "db-0,task limit reached,0.0 | db-1,agent context limit,0.0 | db-6,completed,1.0 | db-7,completed,0.0 | db-8,task limit reached,0.0"
    );
    assert_eq!(mock.take_log().len(), 15 + 1 + 3 + 1 + 15);
    let explained = scratch.ok(&["explain", "m", "db-7"]);
    assert!(
        explained.contains("unexpected row: ('") && !explained.contains("missing row"),
        "{explained}"
    );
}

#[test]
fn every_function_runs() {
    let calls = [
        "ABS('-1'), SIGN(2), SQRT(4), POW(2, 3), POWER(2, 3), EXP(0), LN(1), LOG(1), LOG(2, 8), LOG2(2), LOG10(10), MOD(7, '2'), PI(), RAND()",
        "CEIL('1.2'), CEILING(1.2), FLOOR('1.2'), ROUND('1.26', 1), ROUND(2.5), TRUNCATE('1.26', 1), FORMAT(1234.5, 2)",
        "STD('1'), STDDEV_SAMP(1), VARIANCE(1), VAR_SAMP(1), ANY_VALUE(1), COUNT(DISTINCT 'a'), GROUP_CONCAT(DISTINCT 'a')",
        "ROW_NUMBER() OVER (), RANK() OVER (ORDER BY 'a'), DENSE_RANK() OVER (), NTILE(2) OVER (), LAG('a') OVER (), FIRST_VALUE(1) OVER ()",
        "CHAR_LENGTH('a'), CHARACTER_LENGTH(1), ASCII('a'), INSTR('ab', 'B'), LOCATE('b', 'ab'), POSITION('b' IN 'ab'), TIME_TO_SEC('0:01:02'), ISNULL(1)",
        "QUARTER(NOW()), DAY(CURDATE()), DAYOFMONTH(CURRENT_DATE), DAYOFWEEK('2020-01-05'), DAYOFYEAR(NOW()), HOUR(NOW()), MINUTE(NOW()), SECOND(NOW())",
        "DATEDIFF('2020-01-05', '2020-01-01'), DATE(NOW()), DAYNAME(NOW()), MONTHNAME(NOW()), LAST_DAY(NOW()), EXTRACT(YEAR FROM '2020-01-05')",
        "DATE_ADD('2020-01-05', INTERVAL 1 DAY), DATE_SUB('2020-01-05', INTERVAL 1 YEAR), '2020-01-05' + INTERVAL 2 DAY",
        "LOWER('A'), UPPER('a'), LCASE('A'), UCASE('a'), TRIM(' a'), TRIM(TRAILING '%' FROM '1%'), LTRIM(' a'), RTRIM('a '), REVERSE('ab'), CONCAT_WS(',', 1, 'a')",
        "REGEXP_REPLACE('a1', '[0-9]', ''), REGEXP_SUBSTR('a1', '[0-9]'), REGEXP_LIKE('a', 'A'), MD5('a'), VERSION(), RIGHT('ab', 1), RPAD('a', 2, '.')",
        "IF(1 > 0, 'a', 2), NULLIF('1', 1), COALESCE(NULL, 1), GREATEST('2', 10), LEAST('a', 'b'), CONVERT('1', SIGNED), CAST(1 AS CHAR), 1 <=> NULL",
    ]
    .map(|it| format!("SELECT {it}"));
    let seen = observe("db", &[&calls.iter().map(String::as_str).collect::<Vec<_>>()]);
    let failed: Vec<_> = calls.iter().zip(&seen).filter(|it| !it.1.starts_with("[(")).collect();
    assert!(failed.is_empty() && seen.len() == calls.len(), "{failed:#?}");
}

#[test]
fn sql_reaches_no_file_and_has_limits() {
    let outside = Scratch::empty();
    outside.write("secret.csv", "word\nswordfish\n");
    let (secret, new) = (outside.arg("secret.csv"), outside.arg("new.csv"));
    let attempts = [
        format!("SELECT * FROM `{secret}`"),
        format!("SELECT * FROM read_csv('{secret}')"),
        format!("SELECT LOAD_FILE('{secret}')"),
        format!("SELECT 1 INTO OUTFILE '{new}'"),
        format!("COPY (SELECT 1) TO '{new}'"),
        format!("ATTACH DATABASE '{new}' AS other"),
        format!(
            "SET enable_external_access = true; CREATE TABLE c AS SELECT * FROM `{secret}`; SELECT * FROM c"
        ),
        "WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n FROM r) SELECT COUNT(*) FROM r"
            .to_owned(),
        format!("SELECT {}1{}", "(".repeat(9000), ")".repeat(9000)),
        "SELECT 'still here'".to_owned(),
    ];
    let seen = observe("db", &[&attempts.iter().map(String::as_str).collect::<Vec<_>>()]);
    assert!(
        seen[..9].iter().all(|it| !it.starts_with('[') && !it.contains("swordfish")),
        "{seen:#?}"
    );
    assert!(!outside.path("new.csv").exists());
    assert_eq!(seen[9], "[('still here',)]");
}

fn with_upstreams_tasks() -> Scratch {
    let scratch = Scratch::bakery_without_runs();
    scratch.ok(&["import", &reference("../agentbench/dbbench")]);
    scratch
}

#[test]
#[ignore = "needs reference data"]
fn reference_statements_give_the_stored_hashes() {
    let scratch = with_upstreams_tasks();
    let tasks = json_lines(
        &std::fs::read_to_string(reference("../agentbench/dbbench/standard.fc.jsonl")).unwrap(),
    );
    play(&scratch, ["agentbench-db", "reference"], &[], move |episode| {
        let task = &tasks[index_of(&episode.task().task_id)];
        if task["answer_md5"].is_string() {
            act(episode, task["label"][0].as_str().unwrap());
        }
        submit(episode, task["label"].clone());
    });
    assert_eq!(
        scratch.rows("select task_id, is_flagged from agentbench.samples where reward <> 1"),
        "dbbench-std-225,true"
    );
    let evaluated = scratch.ok(&["evaluate"]);
    assert!(
        evaluated.contains("AgentBench tasks and grading, our prompts")
            && evaluated.contains("300 of 300"),
        "{evaluated}"
    );
}

#[test]
#[ignore = "needs reference data"]
fn real_episodes_get_their_recorded_verdicts() {
    let scratch = with_upstreams_tasks();
    scratch.ok(&["import", &reference("../agentbench/outputs/hybrid-db.tar.gz")]);
    let calls = "select agent, task || '-' || sample_index as task_id, list([tool, content] order by position) as calls
        from agentbench.messages semi join (from agentbench.samples where status = 'completed') using (agent, sample_index)
        where tool is not null group by all order by all";
    let episodes = json_lines(&scratch.ok(&["query", "--format", "jsonl", calls]));
    for episodes in episodes.chunk_by(|left, right| left["agent"] == right["agent"]) {
        let scripts: HashMap<_, Vec<[String; 2]>> = episodes
            .iter()
            .map(|it| {
                (
                    it["task_id"].as_str().unwrap().to_owned(),
                    serde_json::from_value(it["calls"].clone()).unwrap(),
                )
            })
            .collect();
        let task_ids: Vec<_> = scripts.keys().cloned().collect();
        play(
            &scratch,
            ["agentbench-db", episodes[0]["agent"].as_str().unwrap()],
            &task_ids,
            move |episode| {
                for [tool, arguments] in &scripts[&episode.task().task_id] {
                    episode.call(tool, &serde_json::from_str(arguments).unwrap_or_default());
                }
            },
        );
    }
    let agreement = "select sample_index::int >= 100, count(*), count(*) filter (ours.reward = theirs.reward)
        from (from agentbench.samples where suite = 'agentbench-db') as ours
        inner join (from agentbench.samples where suite = 'agentbench-fc') as theirs using (agent, sample_index)
        group by all order by all";
    assert_eq!(scratch.rows(agreement), "false,198,198 | true,661,661");
}
