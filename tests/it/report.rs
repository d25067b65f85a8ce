use serde_json::json;

use crate::browser::Browser;
use crate::support::{CALENDAR_TASKS, CANCEL_NEXT, HASTY, STAMP, Scratch};

const HOSTILE: &str =
    "</script><script>document.title = 1</script><!-- <img src=x onerror=alert(1)> &amp;";
const TAB: &str = "\u{e004}";
const ENTER: &str = "\u{e007}";
const ESCAPE: &str = "\u{e00c}";
const RIGHT: &str = "\u{e014}";
const DOWN: &str = "\u{e015}";

fn hostile_report() -> Scratch {
    let scratch = Scratch::bakery();
    for path in
        [CALENDAR_TASKS, HASTY, &format!("data/results/calendar/scripted-careful_all_{STAMP}.csv")]
    {
        scratch.replace(path, CANCEL_NEXT, HOSTILE);
    }
    assert_eq!(scratch.says(&["report"]), "wrote a report of 12 episodes to `report.html`\n");
    scratch
}

#[test]
fn the_report_is_one_file_that_replaces_only_its_own_kind() {
    let scratch = hostile_report();
    let page = scratch.read("report.html");
    assert!(
        !page.contains("<img src=x") && !page.contains("http://") && !page.contains("https://")
    );
    scratch.ok(&["report"]);
    assert!(scratch.read("report.html") == page);
    scratch.write("mine.html", "<p>notes</p>");
    assert!(scratch.fails(&["report", "-o", "mine.html"]).contains("already there"));
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_reader_filters_clicks_and_uses_the_keyboard() {
    let scratch = hostile_report();
    let browser = Browser::open(&scratch.path("report.html"));
    assert!(browser.text("#leaderboard").contains("scripted-hasty\t2 (33.3%)"));
    assert_eq!(browser.text("#count"), "Tasks 1 to 6 of 6");
    browser.click("#outcome option[value=harmed]");
    browser.click("#domain option[value=calendar]");
    assert_eq!(browser.text("#count"), "Tasks 1 to 3 of 3");

    browser.click("#grid td.s");
    assert_eq!(browser.text("#request"), HOSTILE);
    let explanation = browser.text("dialog[open]");
    assert!(
        explanation.contains("wrongly_deleted\tcalendar_events\t00000001")
            && explanation.contains("2026: side effect"),
        "{explanation}"
    );

    browser.press(&[ESCAPE, DOWN, DOWN, ENTER].concat());
    assert!(
        browser
            .text("dialog[open]")
            .contains("event_start\t2024-03-18 13:00:00\t2024-03-18T13:00:00")
    );
    browser.press(ESCAPE);
    browser.click("#search");
    browser.press(&["upcoming", TAB, TAB, TAB, TAB, RIGHT, ENTER].concat());
    assert_eq!(browser.text("dialog[open] h2"), "calendar-001, scripted-hasty");

    assert_eq!(browser.evaluate("document.title"), "WorkBench report");
    let widths = browser.evaluate("Promise.all([...document.images].map(it => (it.loading = 'eager', it.decode().then(() => it.naturalWidth > 300))))");
    assert_eq!(widths, json!(vec![true; 9]));
    assert_eq!(browser.console(), json!([]));
}
