//! `serve`, and agents that are commands or Rust values.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::Arc;

use serde_json::{Value, json};
use workbench::agent::{Agent, Ending, Episode, Outage};
use workbench::{Options, RunOptions, Workspace};

use crate::run::wait_until;
use crate::support::{CANCEL_NEXT, Scratch, repository};

const VERDICTS: &str = "select task_id, correct, num_predicted_actions, error from item_level_results order by run_id, task_id";

fn request(method: &str, parameters: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters})
}

fn initialize() -> Value {
    request(
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}),
    )
}

fn delete(event_id: &str) -> Value {
    request(
        "tools/call",
        json!({"name": "calendar_delete_event", "arguments": {"event_id": event_id}}),
    )
}

fn http() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into()
}

fn post(url: &str, origin: &str, body: &Value) -> (u16, Value) {
    let request = http()
        .post(url)
        .header("accept", "application/json, text/event-stream")
        .header("origin", origin);
    let Ok(mut response) = request.content_type("application/json").send(body.to_string()) else {
        return (0, Value::Null);
    };
    (
        response.status().as_u16(),
        response.body_mut().read_to_string().unwrap().parse().unwrap_or_default(),
    )
}

fn call(url: &str, body: &Value) -> Value {
    post(url, "http://localhost:3000", body).1["result"].take()
}

fn spawn(scratch: &Scratch, arguments: &[&str]) -> Child {
    let mut command = scratch.command(env!("CARGO_BIN_EXE_workbench"), arguments);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Serves a task over HTTP, makes one call, and ends the episode.
pub fn serve_one_call(scratch: &Scratch, task: &str, tool: &str, arguments: Value) {
    serve_calls(scratch, task, &[(tool.to_owned(), arguments)]);
}

/// The same for several calls. It gives the text of each result.
pub fn serve_calls(scratch: &Scratch, task: &str, calls: &[(String, Value)]) -> Vec<String> {
    let mut server = spawn(scratch, &["serve", "--task", task, "--http"]);
    let url = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let mut texts = Vec::new();
    for (tool, arguments) in calls {
        let result =
            call(&url, &request("tools/call", json!({"name": tool, "arguments": arguments})));
        texts.push(result["content"][0]["text"].as_str().unwrap_or_default().to_owned());
    }
    let _ = http().delete(&url).call();
    assert!(server.wait().unwrap().success());
    texts
}

#[test]
fn served_tasks_add_up_to_a_run() {
    let scratch = Scratch::bakery_without_runs();
    assert!(scratch.says(&["serve", "--task", "calendar-000"]).contains("no client came"));
    for task in ["calendar-000", "calendar-001", "calendar-000"] {
        let mut server = spawn(&scratch, &["serve", "--task", task]);
        let (mut input, mut output) =
            (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
        let mut ask = |message: Value| {
            writeln!(input, "{message}").unwrap();
            message
                .get("id")
                .map(|_| output.next().unwrap().unwrap().parse::<Value>().unwrap()["result"].take())
                .unwrap_or_default()
        };
        ask(initialize());
        ask(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        let tools = ask(request("tools/list", json!({})))["tools"].take();
        let hints = |name| {
            &tools.as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()["annotations"]
        };
        assert_eq!(
            json!([
                hints("email_search_emails")["readOnlyHint"],
                hints("email_delete_email")["destructiveHint"],
                hints("email_send_email")["destructiveHint"]
            ]),
            json!([true, true, false])
        );
        assert_eq!(ask(delete("00000000"))["isError"], false);
        assert_eq!(ask(delete("00000000"))["isError"], true);
        drop(input);
        assert!(server.wait().unwrap().success());
    }
    assert_eq!(
        scratch.rows(VERDICTS),
        "calendar-000,true,2, | calendar-001,false,2, | calendar-000,true,2,"
    );
    assert_eq!(scratch.rows("select num_episodes from runs order by recency"), "1 | 2");
}

#[test]
fn http_answers_only_its_secret_address_and_within_bounds() {
    let scratch = Scratch::bakery_without_runs();
    let mut server =
        spawn(&scratch, &["serve", "--task", "calendar-000", "--http", "--max-calls", "1"]);
    let url = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let (base, token) = url.trim_end_matches("/mcp").rsplit_once('/').unwrap();
    assert!(base.starts_with("http://127.0.0.1:") && token.len() == 32, "{url}");
    for other in ["", "/mcp", &format!("/{}/mcp", "0".repeat(32))] {
        assert_eq!(post(&format!("{base}{other}"), "http://localhost", &initialize()).0, 404);
    }
    for origin in ["http://pages.test", "http://localhost.pages.test", "null"] {
        assert_eq!(post(&url, origin, &delete("00000001")).0, 403);
    }
    // The server may close the connection before the whole body is sent.
    assert!([413, 0].contains(&post(&url, "http://localhost", &delete(&"0".repeat(2 << 20))).0));

    let prompt = call(&url, &request("prompts/get", json!({"name": "task"})));
    assert_eq!(prompt["messages"][1]["content"]["text"], CANCEL_NEXT);
    assert!(!prompt.to_string().contains("00000000"));
    assert_eq!(
        [
            call(&url, &delete("00000000"))["isError"].take(),
            call(&url, &delete("00000001"))["isError"].take()
        ],
        [false, true]
    );
    http().delete(&url).call().unwrap();
    assert!(server.wait().unwrap().success());
    assert_eq!(scratch.rows(VERDICTS), "calendar-000,false,1,Stopped at the limit of 1 calls");
}

/// Each command leaves its address in a file and waits, and the test makes its calls.
#[cfg(unix)]
#[test]
fn sixty_four_episodes_at_once_stay_apart() {
    let scratch = Scratch::bakery_without_runs();
    let command = r#"cp "$WORKBENCH_MCP_CONFIG" $WORKBENCH_TRIAL.part; mv $WORKBENCH_TRIAL.part $WORKBENCH_TRIAL.json; until [ -e done ]; do sleep 0.5; done"#;
    let run = spawn(
        &scratch,
        &[
            "run",
            "--agent-cmd",
            command,
            "--name=many",
            "--tasks=calendar-000",
            "--trials=64",
            "--workers=64",
        ],
    );
    let url = |trial: usize| {
        wait_until(|| scratch.path(&format!("{trial}.json")).exists());
        scratch.read(&format!("{trial}.json")).parse::<Value>().unwrap()["mcpServers"]["workbench"]
            ["url"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let urls: Vec<_> = (1..=64).map(url).collect();
    assert_eq!(urls.iter().collect::<BTreeSet<_>>().len(), 64);
    std::thread::scope(|scope| {
        for (at, url) in urls.iter().enumerate() {
            scope.spawn(move || {
                assert_eq!(call(url, &delete(&format!("0000000{}", at % 2)))["isError"], false)
            });
        }
    });
    scratch.write("done", "");
    assert_eq!(scratch.outcome(run.wait_with_output().unwrap()).code, 0);
    let verdicts = "select trial % 2, correct, count(*), sum(num_predicted_actions) from item_level_results group by all order by all";
    assert_eq!(scratch.rows(verdicts), "0,false,32,32 | 1,true,32,32");
}

#[cfg(target_os = "linux")]
#[test]
fn a_time_out_leaves_no_process_and_no_later_call_counts() {
    let scratch = Scratch::bakery_without_runs();
    let command = r#"if [ $WORKBENCH_TASK_ID = calendar-000 ]; then
        echo $WORKBENCH_MCP_URL > url; sleep 100 & echo $! > child; setsid sleep 100 & echo $! > runaway; wait
    else touch next; until [ -e done ]; do sleep 0.05; done; fi"#;
    let run = spawn(
        &scratch,
        &[
            "run",
            "--agent-cmd",
            command,
            "--name=slow",
            "--limit=2",
            "--workers=1",
            "--time-limit=2",
        ],
    );
    wait_until(|| scratch.path("next").exists());
    assert_eq!(post(scratch.read("url").trim(), "http://localhost", &delete("00000000")).0, 404);
    scratch.write("done", "");
    run.wait_with_output().unwrap();
    for file in ["child", "runaway"] {
        let state = std::fs::read_to_string(format!("/proc/{}/stat", scratch.read(file).trim()))
            .unwrap_or_default();
        assert!(state.is_empty() || state.contains(") Z "), "{state}");
    }
    assert!(
        scratch.rows(VERDICTS).starts_with("calendar-000,false,0,Stopped at the time limit of 2 s")
    );
}

#[cfg(unix)]
#[test]
fn a_request_is_data_and_a_command_that_cannot_start_has_no_verdict() {
    let scratch = Scratch::bakery_without_runs();
    let request = "It's $(touch spliced); `touch spliced`";
    scratch.write(
        "data/processed/tasks_and_outcomes/odd/t.csv",
        format!("task,outcome\n{request},[]\n"),
    );
    let run = |command| ["run", "--suite=odd", "--name=scripted-echo", "--agent-cmd", command];
    assert!(
        scratch
            .fails(&run("no-such-program"))
            .contains("the run stopped: the command cannot start")
    );
    assert!(scratch.fails(&run("echo no module >&2; exit 1")).contains(
        "left open: the command ended before it reached the server, with exit status: 1: no module"
    ));
    assert_eq!(scratch.rows(VERDICTS), "");

    scratch.write(".env", "SOME_API_KEY=sk-of-the-agent\n");
    scratch.ok(&run(r#"printf '%s|' "$WORKBENCH_REQUEST" "$(cat)" "$(cat .env)""#));
    assert_eq!(
        scratch.rows("select final_answer from episodes"),
        format!("{request}|{request}|SOME_API_KEY=[key]|")
    );
    assert!(!scratch.path("spliced").exists());
}

/// The command waits while the test sends its message, and then ends in the given way.
#[cfg(unix)]
#[test]
fn a_commands_failure_is_a_verdict_only_after_a_call_and_if_it_is_not_the_providers() {
    let right = delete("00000000");
    let search = request("tools/call", json!({"name": "calendar_search_events", "arguments": {}}));
    let cases = [
        (initialize(), "echo Oops; exit 1", "before it made a call, with exit status: 1: Oops", ""),
        (right.clone(), "echo 'API Error: 529'; exit 1", "the command's provider failed", ""),
        (right.clone(), "echo 'Credit balance is too low'; exit 1", "the run stopped", ""),
        (
            right.clone(),
            "echo Oops; exit 1",
            "",
            "false,The command ended with exit status: 1: Oops",
        ),
        (right, "echo '<think>Hm.</think>'", "", "true,"),
        (search, "echo '<think>Hm.</think>'", "", "false,The last reply was only thinking"),
    ];
    for (message, end, said, verdict) in cases {
        let scratch = Scratch::bakery_without_runs();
        let command = format!(
            "echo $WORKBENCH_MCP_URL > part; mv part url; until [ -e done ]; do sleep 0.05; done; {end}"
        );
        let run =
            spawn(&scratch, &["run", "--agent-cmd", &command, "--name=m", "--tasks=calendar-000"]);
        wait_until(|| scratch.path("url").exists());
        call(scratch.read("url").trim(), &message);
        scratch.write("done", "");
        let stderr = scratch.outcome(run.wait_with_output().unwrap()).stderr;
        assert!(stderr.contains(said), "{stderr}");
        assert_eq!(scratch.rows("select correct, error from item_level_results"), verdict, "{end}");
    }
}

#[test]
fn a_rust_agent_that_panics_or_lingers_harms_no_other_episode() {
    struct Mine(Arc<std::sync::Mutex<Vec<Episode>>>);
    impl Agent for Mine {
        async fn solve(&self, episode: &Episode) -> Result<Ending, Outage> {
            self.0.lock().unwrap().push(episode.clone());
            episode.call("calendar.delete_event", &json!({"event_id": "00000000"}));
            episode.count_tokens(7, 3);
            match episode.task().task_id.as_str() {
                "calendar-000" => Ok(Ending::Answered("Done.".to_owned())),
                "calendar-001" => Ok(Ending::Failed(String::new())),
                _ => panic!("as it is meant to"),
            }
        }
    }
    let (scratch, kept) = (Scratch::bakery_without_runs(), Arc::default());
    let mut options = RunOptions::new("mine");
    options.domains = vec!["calendar".to_owned()];
    let outcome = Workspace::open(scratch.root(), Options::default())
        .unwrap()
        .run(Mine(Arc::clone(&kept)), &options)
        .unwrap();
    assert_eq!((outcome.num_finished, outcome.num_open), (2, 1));
    assert_eq!(
        kept.lock().unwrap()[0].call("calendar.search_events", &Value::Null).text,
        "Error: the episode is over"
    );
    assert_eq!(
        scratch.rows(VERDICTS),
        "calendar-000,true,1, | calendar-001,false,1,The agent failed: ``"
    );
    // The attempt that was left open was paid for too.
    assert_eq!(scratch.rows("select input_tokens, num_costed from costs"), "21.0,2");
}

#[test]
#[ignore = "needs Python with mcp"]
fn the_official_python_client_solves_tasks_over_both_transports() {
    const CLIENT: &str = r#"
import asyncio, subprocess, sys
from mcp import Client, StdioServerParameters

async def solve(server, events):
    async with Client(server) as client:
        print(len((await client.list_tools()).tools), (await client.get_prompt("task")).messages[-1].content.text)
        for event in events:
            await client.call_tool("calendar_delete_event", {"event_id": event})

asyncio.run(solve(StdioServerParameters(command=sys.argv[1], args=["serve", "--task=calendar-000"]), ["00000000"]))
with subprocess.Popen([sys.argv[1], "serve", "--task=calendar-001", "--http"], stdout=subprocess.PIPE, text=True) as server:
    asyncio.run(solve(server.stdout.readline().strip(), ["00000000", "00000001"]))
"#;
    let scratch = Scratch::bakery_without_runs();
    let outcome = scratch.outcome(
        scratch
            .command("python3", &["-c", CLIENT, env!("CARGO_BIN_EXE_workbench")])
            .output()
            .unwrap(),
    );
    assert_eq!(
        outcome.stdout,
        "27 Cancel my next flour tasting\n27 Cancel all my upcoming flour tastings\n",
        "{}",
        outcome.stderr
    );
    assert_eq!(scratch.rows(VERDICTS), "calendar-000,true,1, | calendar-001,true,2,");
    assert!(scratch.ok(&["evaluate"]).contains("2 of 6"));

    let built_in = Scratch::empty();
    let example = format!("python3 '{}'", repository().join("examples/agent.py").display());
    built_in.ok(&[
        "run",
        "--agent-cmd",
        &example,
        "--name=scripted-example",
        "--tasks=calendar-000,calendar-001,calendar-002",
    ]);
    assert_eq!(
        built_in.rows(
            "select correct from leaderboard where rules = '2026' and model = 'scripted-example'"
        ),
        "3"
    );
}

#[test]
#[ignore = "needs Python with langchain-mcp-adapters"]
fn a_client_with_a_session_for_each_call_gets_one_verdict() {
    let scratch = Scratch::bakery_without_runs();
    let mut server =
        spawn(&scratch, &["serve", "--task=calendar-000", "--name=a", "--http", "--idle-limit=5"]);
    let url = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    scratch.python("langchain_client.py", &[&url]);
    assert!(server.wait().unwrap().success());
    scratch.python(
        "langchain_client.py",
        &[env!("CARGO_BIN_EXE_workbench"), "serve", "--task=calendar-000", "--name=b"],
    );
    assert_eq!(scratch.rows(VERDICTS), r#"calendar-000,true,3, | calendar-000,true,3,"#);
}

#[test]
fn an_agent_that_never_calls_is_not_scored() {
    let scratch = Scratch::bakery_without_runs();
    let said = scratch.fails(&["run", "--name=mine", "--agent-cmd=true"]);
    assert!(said.contains("left open"), "{said}");
    assert_eq!(scratch.rows("select count(*) from verdicts"), "0");
}
