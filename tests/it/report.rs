//! The HTML report. With `WORKBENCH_SCREENSHOTS=FOLDER`, the test of narrow screens keeps a picture of each view.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::agentbench::eight_environments;
use crate::browser::Browser;
use crate::mock::{Mock, calling, saying};
use crate::support::{CALENDAR_TASKS, CANCEL_NEXT, HASTY, STAMP, Scratch, assert_has, reference};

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

#[test]
fn each_pairs_interval_is_that_of_compare() {
    let scratch = Scratch::empty();
    scratch.ok(&[
        "report",
        "--models",
        "scripted-do-nothing",
        "scripted-first-page-only",
        "scripted-ignores-conditions",
    ]);
    let pairs = unpacked(&scratch).pop().unwrap();
    assert_eq!(pairs.as_array().unwrap().len(), 3);
    for pair in pairs.as_array().unwrap() {
        let runs = ["run_a", "run_b"].map(|it| pair[it].as_str().unwrap());
        let compared: Value =
            scratch.ok(&["compare", runs[0], runs[1], "--format=json"]).parse().unwrap();
        for name in ["difference", "low", "high"] {
            assert!(
                (pair[name].as_f64().unwrap() - compared[0][name].as_f64().unwrap()).abs() < 1e-9,
                "{pair} {compared}"
            );
        }
    }
}

#[test]
#[ignore = "needs reference data"]
fn every_recorded_failure_has_a_reason_and_every_task_a_text() {
    let scratch = Scratch::empty();
    scratch.ok(&[
        "import",
        &reference("upstream-2024"),
        &reference("upstream-2026"),
        &reference("../agentbench"),
    ]);
    for archive in
        std::fs::read_dir(reference("../agentbench/outputs")).unwrap().map(|it| it.unwrap().path())
    {
        if archive.to_str().unwrap().ends_with(".tar.gz") {
            scratch.ok(&["import", archive.to_str().unwrap()]);
        }
    }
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
    assert_has(&browser.text("#leaderboard"), &["scripted-hasty", "2 (33.3%)"]);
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
        &["66.7", "scripted-careful does better on 4 tasks", "stopped early"],
    );
    browser.press(&[&TAB.repeat(4), ENTER].concat());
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
fn narrow_screens_scroll_only_their_tables_and_keep_the_headers() {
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
