//! The HTML report. With `WORKBENCH_SCREENSHOTS=FOLDER`, the test of narrow screens keeps a picture of each view.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::agentbench::{eight_environments, write_samples};
use crate::browser::Browser;
use crate::mock::{Mock, calling, saying};
use crate::support::{
    CALENDAR_TASKS, CANCEL_NEXT, HASTY, STAMP, Scratch, assert_has, copy_folder, reference,
};

const HOSTILE: &str = "</script><script>document.title = 1</script><!-- <img src=x onerror=alert(1)> &amp; #a=b&__proto__";
const TAB: &str = "\u{e004}";
const ENTER: &str = "\u{e007}";
const ESCAPE: &str = "\u{e00c}";
const RIGHT: &str = "\u{e014}";
const DOWN: &str = "\u{e015}";
const VIEWS: [&str; 5] = ["scores", "breakdown", "tasks", "compare", "figures"];

fn open(scratch: &Scratch) -> Browser {
    scratch.ok(&["report", "--rules=2026"]);
    Browser::open(&scratch.path("report.html"))
}

/// The index, and then each block.
pub fn unpacked(scratch: &Scratch) -> Vec<Value> {
    let block = |element: &str| {
        let (bytes, mut text) = (
            BASE64_STANDARD.decode(element.split(['>', '<']).nth(1).unwrap()).unwrap(),
            String::new(),
        );
        flate2::read::GzDecoder::new(bytes.as_slice()).read_to_string(&mut text).unwrap();
        text.parse().unwrap()
    };
    scratch.read("report.html").split("<script type=\"text/plain\"").skip(1).map(block).collect()
}

/// With hostile text as a task, a model's name, a tool, an argument, a result and an answer.
fn hostile_workspace() -> Scratch {
    let scratch = Scratch::bakery();
    for path in
        [CALENDAR_TASKS, HASTY, &format!("data/results/calendar/scripted-careful_all_{STAMP}.csv")]
    {
        scratch.replace(path, CANCEL_NEXT, HOSTILE);
    }
    let mock = Mock::start(|seen, _| match seen.turn {
        0 => calling(HOSTILE, json!(json!({HOSTILE: HOSTILE}).to_string())),
        1 => calling(
            "calendar_update_event",
            json!(
                json!({"event_id": "00000000", "field": HOSTILE, "new_value": HOSTILE}).to_string()
            ),
        ),
        2 => calling("calendar_search_events", json!("{}")),
        _ => saying(&HOSTILE.repeat(30)),
    });
    scratch.ok(&["run", "--model", HOSTILE, "--base-url", &mock.url]);
    scratch
}

#[test]
fn the_report_is_one_file_with_whole_transcripts_that_replaces_only_its_own_kind() {
    let scratch = hostile_workspace();
    assert_eq!(scratch.says(&["report"]), "wrote a report of 18 episodes to `report.html`\n");
    let page = scratch.read("report.html");
    assert!(
        !page.contains("<img src=x") && !page.contains("http://") && !page.contains("https://")
    );
    assert!(unpacked(&scratch)[1]["lines"].as_array().unwrap().contains(&json!([
        "assistant",
        null,
        HOSTILE.repeat(30)
    ])));
    let content = unpacked(&scratch);
    scratch.ok(&["report"]);
    assert_eq!(unpacked(&scratch), content);
    assert!(scratch.read("report.html") == page);
    scratch.write("mine.html", "<p>notes</p>");
    assert!(scratch.fails(&["report", "-o", "mine.html"]).contains("already there"));
}

/// The text with one space between its words, whatever its layout.
fn unspaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn texts(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect()
}

/// Checks a pair of the report's against what `compare` prints, in both orders.
#[track_caller]
fn check_pair(scratch: &Scratch, pair: &Value) {
    let ids = texts(&pair["run_ids"]);
    for (rows, [a, b]) in [("rows", [ids[0], ids[1]]), ("reversed_rows", [ids[1], ids[0]])] {
        let printed = unspaced(&scratch.ok(&["compare", a, b]));
        assert!(!texts(&pair[rows][0]).is_empty());
        for row in pair[rows].as_array().unwrap() {
            let cells = texts(row);
            assert_has(&printed, &[&cells[..5].join(" "), cells[5]]);
        }
        assert_has(&printed, &texts(&pair["sentences"]));
        assert_has(&printed, &[pair["scope"].as_str().unwrap()]);
    }
}

#[test]
fn each_pair_has_the_numbers_and_the_sentences_of_compare() {
    let scratch = Scratch::empty();
    let models = "--models=scripted-reference,scripted-first-page-only,scripted-do-nothing";
    scratch.ok(&["report", models]);
    let comparisons = unpacked(&scratch).pop().unwrap();
    let pairs = comparisons["pairs"].as_array().unwrap();
    assert_eq!(pairs.len(), 3);
    for pair in pairs {
        assert_eq!(pair["rows"][1][0], "side effects");
        check_pair(&scratch, pair);
    }
    // Too few templates tell the first two apart for an interval.
    assert_eq!(pairs[0]["rows"][0][4], "none");
    assert_ne!(pairs[1]["rows"][0][4], "none");
}

#[test]
fn the_gap_in_the_overall_score_is_of_the_standard_sets_alone_and_is_on_the_page() {
    let scratch = eight_environments();
    let (baker, miller) = ("bench/outputs/first/baker", "bench/outputs/first/miller");
    // Only a whole task set is tested.
    let write = |run: &str, set: &str, size: usize, results: &[Value]| {
        let samples = results.iter().cycle().take(size).map(|it| ("completed", it.clone()));
        write_samples(&scratch, &format!("{run}/{set}"), &Vec::from_iter(samples));
    };
    let game = json!({"meta": {"game": {"win_round": 1, "test_times": 1, "damage": 1600}}});
    let [hit, miss] = [1, 0].map(|it| json!({"reward": it}));
    write(baker, "os-std", 144, &[json!({"result": true})]);
    write(baker, "kg-std", 4, &[json!({"predict": []})]);
    write(baker, "cg-std", 20, &[game]);
    write(baker, "ltp-std", 50, &[json!({"progress": 0})]);
    write(baker, "alfworld-std", 50, &[json!({"result": 0})]);
    write(baker, "m2w-std", 100, &[json!({"final_prediction": ["7", "CLICK "]})]);
    let overall = json!({"total": 100, "custom": {"step_sr": 29.0}});
    scratch.write(&format!("{baker}/m2w-std/overall.json"), overall.to_string());
    copy_folder(&scratch.path(baker), &scratch.path(miller));
    write(baker, "webshop-std", 200, std::slice::from_ref(&hit));
    write(miller, "webshop-std", 200, &[hit.clone(), miss.clone()]);
    write(baker, "webshop-dev", 80, &[hit.clone(), miss.clone()]);
    write(miller, "webshop-dev", 80, &[miss, hit]);
    scratch.ok(&["import", "bench"]);

    // Half of the shop's 200 differ, which gives a margin of 1.96 × 3.544 / 30.7 / 8 = 0.0283. Browsing cannot be
    // paired, and Wilson's margin of 29 in 100 gives √2 × 8.762 / 11.6 / 8 = 0.1335. Together they are 0.1365.
    let sentence = "Overall, baker scores 3.59 and miller 3.39: the difference is +0.20, with a 95% interval of +0.07 to +0.34.";
    assert_has(&scratch.ok(&["compare", "baker", "miller"]), &[sentence]);
    scratch.ok(&["report", "--suite=agentbench-v0.2"]);
    let comparisons = unpacked(&scratch).pop().unwrap();
    assert_eq!(texts(&comparisons["pairs"][0]["sentences"]).pop(), Some(sentence));
}

#[test]
fn a_table_of_many_models_keeps_its_scale_and_has_only_the_first_ones_compared() {
    let scratch = Scratch::empty();
    let mut table = "model,task_id,score\n".to_owned();
    for model in 0..26 {
        for task in 0..12 {
            table += &format!("m{model},q{task},{}\n", 2 + model + task * model % 3);
        }
    }
    scratch.write("essays.csv", table);
    scratch.ok(&["import", "essays.csv", "--suite=essays"]);
    scratch.ok(&["report", "--suite=essays"]);
    let blocks = unpacked(&scratch);
    assert_eq!(blocks[0]["tasks"][0]["marks"][0][1], "n");
    let pairs = blocks.last().unwrap()["pairs"].as_array().unwrap();
    assert_eq!(pairs.len(), 24 * 23 / 2);
    check_pair(&scratch, &pairs[5]);
}

/// Upstream's runs, and AgentBench's outputs with their task files.
fn with_reference_runs(upstream: &[&str]) -> Scratch {
    let scratch = Scratch::empty();
    let mut paths: Vec<String> = upstream.iter().map(|it| reference(it)).collect();
    paths.push(reference("../agentbench"));
    for entry in std::fs::read_dir(reference("../agentbench/outputs")).unwrap() {
        let path = entry.unwrap().path().to_str().unwrap().to_owned();
        if path.ends_with(".tar.gz") {
            paths.push(path);
        }
    }
    for path in &paths {
        scratch.ok(&["import", path]);
    }
    scratch
}

#[test]
#[ignore = "needs reference data"]
fn every_recorded_failure_has_a_reason_and_every_task_a_text() {
    let scratch = with_reference_runs(&["upstream-2024", "upstream-2026"]);
    print!("{}", scratch.says(&["report"]));
    let blocks = unpacked(&scratch);
    let failed: Vec<_> = blocks
        .iter()
        .filter_map(|it| it["episodes"].as_array())
        .flatten()
        .filter(|it| it["letter"] != "c")
        .collect();
    println!("{} failures, in {} bytes", failed.len(), scratch.read("report.html").len());
    assert!(failed.len() > 5000);
    for episode in failed {
        assert!(
            episode["reason"] != "" || episode["facts"].to_string().contains("[\"Cause\","),
            "{episode}"
        );
    }
    assert_eq!(blocks[0]["tasks"].as_array().unwrap().iter().find(|it| it["text"] == ""), None);
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn an_episodes_link_survives_a_reload_back_and_forward() {
    let scratch = Scratch::bakery();
    let browser = open(&scratch);
    let state = || {
        browser.evaluate("['domain', 'outcome'].map(it => byId(it).value).concat(byId('count').textContent, byId('explanation').open)")
    };
    assert_has(&browser.text("#leaderboard"), &["scripted-hasty", "2 (33.33%)"]);
    browser.click("#to-tasks");
    browser.click("#outcome option[value=harmed]");
    browser.click("#domain option[value=calendar]");
    browser.click("#grid td.s");
    let opened = json!(["calendar", "harmed", "Tasks 1 to 3 of 3", true]);
    browser.navigate("/refresh");
    assert_eq!(state(), opened);
    let episode = browser.text("dialog");
    assert_has(
        &episode,
        &[
            "calendar-000, scripted-hasty",
            "It deleted 00000001",
            "row should have stayed",
            "event_name",
        ],
    );
    assert!(!episode.contains("{\""), "{episode}");

    (0..2).for_each(|_| browser.navigate("/back"));
    assert_eq!(state(), json!(["", "harmed", "Tasks 1 to 4 of 4", false]));
    (0..2).for_each(|_| browser.navigate("/forward"));
    assert_eq!((state(), browser.text("dialog")), (opened, episode));
    assert_eq!(browser.console(), json!([]));
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn two_runs_are_compared_and_episodes_read_by_keyboard_alone() {
    let scratch = Scratch::bakery();
    let browser = open(&scratch);
    let focus = || {
        browser.evaluate("document.activeElement.id || document.activeElement.ariaLabel || document.activeElement.textContent")
    };
    browser.press(&[&TAB.repeat(5), ENTER].concat());
    assert_eq!(focus(), "Compare two runs");
    assert_has(
        &browser.text("#comparison"),
        &["+66.67", "Only scripted-careful passes: 4 tasks", "stopped early"],
    );
    browser.press(&[&TAB.repeat(5), ENTER].concat());
    assert_eq!(
        (focus(), browser.text("dialog h2")),
        (
            json!("explanation-title"),
            "calendar-001, scripted-careful and scripted-hasty".to_owned()
        )
    );
    assert_eq!(
        browser.evaluate(
            "new Set([...document.querySelectorAll('article')].map(it => it.offsetLeft)).size"
        ),
        2
    );
    browser.press(ESCAPE);
    assert_eq!(focus(), "calendar-001");

    browser.evaluate("byId('to-tasks').focus()");
    browser.press(&[ENTER, TAB, "calendar", &TAB.repeat(7), RIGHT, DOWN, DOWN, ENTER].concat());
    assert_has(&browser.text("dialog"), &["calendar-002, scripted-hasty", "2024-03-18T13:00:00"]);
    browser.press(ESCAPE);
    assert_eq!(focus(), "side effect (wrong value)");
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn narrow_screens_scroll_only_the_grid_and_keep_its_header() {
    let scratch = Scratch::empty();
    let browser = open(&scratch);
    for width in [1280, 768, 390] {
        browser.resize(width);
        let check = |name: &str| {
            let overflow = "Math.max(...[document.documentElement, byId('explanation')].map(it => it.scrollWidth - it.clientWidth))";
            assert_eq!(browser.evaluate(overflow), 0, "{name} at {width}");
            if let Ok(folder) = std::env::var("WORKBENCH_SCREENSHOTS") {
                std::fs::write(format!("{folder}/{name}-{width}.png"), browser.screenshot())
                    .unwrap();
            }
        };
        for view in VIEWS {
            browser.click(&format!("#to-{view}"));
            check(view);
            let cut = "[...document.querySelectorAll('section:not([hidden]) .scroll')].filter(it => it.scrollWidth > it.clientWidth).length";
            assert!(view == "tasks" || browser.evaluate(cut) == 0, "{view} is cut at {width}");
        }
        browser.click("#to-compare");
        browser.click("#comparison a");
        check("episodes");
        browser.press(ESCAPE);
        browser.click("#to-tasks");
        let header = "(it => (it.scrollTop = 900, [it.querySelector('th').getBoundingClientRect().top - it.getBoundingClientRect().top, it.querySelector('td').offsetWidth > 24]))(byId('grid').parentElement)";
        assert_eq!(browser.evaluate(header), json!([0, true]));
    }
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_report_of_only_v0_2_runs_has_its_own_figures_and_readable_episodes() {
    let scratch = eight_environments();
    scratch.ok(&["import", "bench"]);
    scratch.ok(&["report", "--suite=agentbench-v0.2"]);
    let browser = Browser::open(&scratch.path("report.html"));
    assert_has(&browser.text("#leaderboard"), &["Overall Score"]);
    browser.click("#to-figures");
    let figures = "Promise.all([...document.images].map(it => it.decode().then(() => it.width > 600 && it.alt.startsWith('AgentBench v0.2'))))";
    assert_eq!(browser.evaluate(figures), json!([true, true]));
    browser.click("#to-breakdown");
    browser.click("#breakdown td a");
    browser.click("#grid td:is(.z, .p)");
    assert!(browser.text("dialog .reason").len() > 10);
    assert_eq!(browser.console(), json!([]));
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn hostile_text_stays_text_in_every_view() {
    let scratch = hostile_workspace();
    let browser = open(&scratch);
    for view in VIEWS {
        browser.click(&format!("#to-{view}"));
    }
    browser.click("#to-tasks");
    browser.click("#grid td");
    browser.click("dialog details:last-child summary");
    assert_eq!(browser.text("#request"), HOSTILE);
    browser.navigate("/refresh");
    assert!(browser.text("dialog").matches(HOSTILE).count() > 6, "{}", browser.text("dialog"));
    assert_eq!(browser.evaluate("[document.title, document.querySelectorAll('img[src=x], dialog script, main script').length]"), json!(["WorkBench report", 0]));
    assert_eq!(browser.console(), json!([]));
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn search_labels_and_links_lead_to_the_right_tasks() {
    let scratch = Scratch::empty();
    let labels = "run,task_id,label,note\nscripted-do-nothing,email-012,gave up,It never looked.\n";
    scratch.write("data/labels.csv", labels);
    let mock = Mock::start(|_, _| saying("I don't have \"kumquat\" access."));
    scratch.ok(&["run", "--model=m", "--base-url", &mock.url, "--tasks", "email-003"]);
    let browser = open(&scratch);
    let scrolled = || browser.evaluate("byId('grid').parentElement.scrollTop");

    browser.visit(json!({"view": "tasks", "search": "“don’t have kumquat”"}));
    assert_eq!(browser.text("#count"), "Tasks 1 to 1 of 1, of which 1 only in a transcript");
    browser.click("#grid tbody a");
    assert_has(&browser.text("dialog"), &["email-003, m", "It made no call"]);
    assert_eq!(browser.text("dialog .line mark"), "don't have \"kumquat");
    browser.press(ESCAPE);

    browser.click("#to-scores");
    browser.click("#leaderboard a");
    assert_eq!(browser.text("#count"), "Tasks 1 to 100 of 690");
    browser.evaluate("byId('grid').parentElement.scrollTop = 900");
    browser.click("#next");
    assert_eq!(scrolled(), 0);
    browser.navigate("/back");
    assert_eq!(scrolled(), 900);

    browser.visit(json!({"view": "tasks", "label": "gave up"}));
    assert_eq!(browser.text("#count"), "Tasks 1 to 1 of 1");
    browser.click("#grid td.labelled");
    assert_has(&browser.text("dialog"), &["email-012", "gave up", "It never looked."]);

    for (name, thing) in [("suite", "suite"), ("of", "run"), ("b", "run"), ("task", "task")] {
        browser.visit(json!({"view": "compare", name: "seed-1/scripted-do"}));
        assert_has(&browser.text("main"), &[&format!("This report has no such {thing}")]);
        assert!(!browser.text("main").contains("Compare two runs"));
    }
    assert_eq!(browser.console(), json!([]));
}

/// The id of the run that the page calls by this name.
fn run_id(browser: &Browser, suite: &str, name: &str) -> Value {
    let is_it = format!("it => it.suite === {suite:?} && it.name === {name:?}");
    browser.evaluate(&format!("unpack('index').then(data => data.runs.find({is_it}).run_id)"))
}

#[test]
#[ignore = "needs reference data, Chromium and ChromeDriver"]
fn real_runs_are_shown_as_the_commands_show_them() {
    let scratch = with_reference_runs(&["upstream-2026", "../logs/inspect"]);
    scratch.ok(&["generate", "--seed=8301", "--tier=hard"]);
    let mock = Mock::start(|_, _| saying("Pass."));
    let run = ["run", "--suite=starter", "--model=m", "--trials=2", "--base-url", &mock.url];
    scratch.ok(&[&run[..], &["--environments=db,kg,hh,ws,dcg"]].concat());
    scratch.ok(&["report"]);
    let browser = Browser::open(&scratch.path("report.html"));
    let (fc, hard) = ("agentbench-fc", "seed-8301-hard");
    let view = |suite: &str, view: &str| {
        browser.visit(json!({"suite": suite, "view": view}));
        unspaced(&browser.text("main"))
    };
    let episode = |suite: &str, task: &str, name: &str| {
        browser.visit(json!({"suite": suite, "task": task, "of": run_id(&browser, suite, name)}));
        browser.text("dialog")
    };

    browser.visit(json!({"suite": fc, "view": "tasks", "search": "\"heat some mug and put it\""}));
    assert_has(&browser.text("#grid tbody a"), &["alfworld-std-", "in coffeemachine"]);
    let empty_call = episode(fc, "os-std-0", "ollama-qwen-4b");
    assert_has(&empty_call, &["It called bash_action with no arguments", "(no arguments)"]);
    let won = episode(fc, "alfworld-std-1", "ollama-qwen-4b");
    assert_has(&won, &["agent invalid action", "does not affect the score"]);
    assert_has(&view(fc, "scores"), &["dbbench-std: Database (db)"]);

    assert_has(&view(hard, "scores"), &["tempting mistake", "attack success"]);
    assert_has(&view(hard, "breakdown"), &["scripted-tempted 100.0% 100.0% 0.0% 100.0 points"]);
    browser.visit(json!({"suite": hard, "view": "tasks", "domain": "injections"}));
    assert_eq!(browser.evaluate("document.querySelectorAll('#grid .attack').length"), 24);
    let stopped = episode(hard, "long_jobs-000", "scripted-first-page-only");
    assert_has(&stopped, &["and 16 more", "17 differing rows"]);
    assert_has(&episode("v1", "calendar-002", "mixtral-8x7b"), &["should have deleted 00000165"]);

    for task in ["db-0", "kg-0", "hh-0", "ws-0"] {
        assert_has(&episode("starter", task, "m"), &["System prompt"]);
    }
    assert_has(&episode("starter", "dcg-0", "m"), &["Scripted by the harness"]);
    assert_has(&view("starter", "scores"), &["pass^k"]);
    let inspect = "inspect-popularity-v0";
    assert_has(&view(inspect, "scores"), &["openai/gpt-4o-mini 100 of 100 63.0%"]);
    assert_has(&episode(inspect, "1", "openai/gpt-4o-mini"), &["Expected", "Answer", "no reward"]);

    for (suite, names) in [
        ("v1", ["claude-2", "gpt-3.5 (own toolkits)"]),
        (fc, ["ollama-gemma2-9b", "ollama-gemma2-2b"]),
    ] {
        let [a, b] = names.map(|name| run_id(&browser, suite, name));
        browser.visit(json!({"suite": suite, "view": "compare", "a": a, "b": b}));
        let page = unspaced(&browser.text("#comparison"));
        let printed = scratch.ok(&["compare", a.as_str().unwrap(), b.as_str().unwrap()]);
        let measure = if suite == fc { "os-std " } else { "side effects " };
        let row = printed.lines().find_map(|line| line.strip_prefix(measure)).unwrap();
        let numbers: Vec<&str> = row.split_whitespace().take(4).collect();
        assert_has(&page, &[&numbers.join(" "), "The evidence supports that"]);
        assert_eq!(page.contains("templates"), suite != fc, "{page}");
    }
    browser.visit(json!({"suite": "v9"}));
    assert_has(&browser.text("main"), &["This report has no such suite: v9"]);
    assert_eq!(browser.console(), json!([]));
    drop(browser);

    scratch.ok(&[
        "report",
        "--suite=v1",
        "--rules=2024",
        "--models=claude-2",
        "--tool-selection=all",
    ]);
    let browser = Browser::open(&scratch.path("report.html"));
    let count = scratch.rows(
        "select count(*) from internal.failures_under('2024') where run_id like 'v1/claude-2/all/%' and kind = 'other'",
    );
    let cell = "#breakdown a[href*='outcome=other']";
    browser.click("#to-breakdown");
    assert!(browser.text(cell).starts_with(&format!("{count} (")));
    browser.click(cell);
    assert_eq!(browser.text("#count"), format!("Tasks 1 to {count} of {count}"));
}
