//! Keys stay out of every file that a run leaves, wherever they come from and however they are echoed.

use serde_json::json;

use crate::mock::{Mock, calling, saying};
use crate::support::{Outcome, Scratch, assert_has, gunzip};

const KEY: &str = "ab/dummy-Zq81xT0pLm44NnVb77Aa";
/// The part that no escaping changes.
const CORE: &str = "zq81xt0plm44nnvb77aa";

fn with_key(scratch: &Scratch, arguments: &[&str]) -> Outcome {
    let mut command = scratch.command(env!("CARGO_BIN_EXE_workbench"), arguments);
    scratch.outcome(command.env("MY_API_KEY", KEY).output().unwrap())
}

/// Runs one task, resumes the run, and packs it.
#[track_caller]
fn assert_no_leak(scratch: &Scratch, url: &str, flags: &[&str]) {
    let run = [&["run", "--model=m", "--tasks=calendar-000", "--base-url", url], flags].concat();
    for arguments in [&run[..], &[&run[..], &["--resume"]].concat(), &["export", "bundle", "m"]] {
        let outcome = with_key(scratch, arguments);
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        assert!(!(outcome.stdout + &outcome.stderr).to_lowercase().contains(CORE));
    }
    assert_eq!(scratch.rows("select count(*) from runs"), "1");
    assert!(!gunzip(scratch.path("bundle.tar.gz")).to_lowercase().contains(CORE));
    for file in walkdir::WalkDir::new(scratch.path("data")).into_iter().flatten() {
        let text = std::fs::read_to_string(file.path()).unwrap_or_default();
        assert!(!text.to_lowercase().contains(CORE), "{file:?}");
    }
}

#[test]
fn a_key_in_a_setting_is_blanked_out_and_is_still_sent() {
    let mock = Mock::start(|seen, body| {
        assert!(format!("{} {body}", seen.head).to_lowercase().contains(CORE));
        saying("Done.")
    });
    let prompts = Scratch::empty();
    prompts.write("p.txt", format!("The key is {KEY}."));
    let header = format!("extra_headers={}", json!({"Authorization": format!("Bearer {KEY}")}));
    let typed = format!("extra={}", json!({"headers": [{"x-api-key": format!("typed{CORE}")}]}));
    let in_path = format!("{}/{}", mock.url, KEY.replace('/', "%2F"));
    let unset = format!("other{CORE}");
    let in_url = format!("api_base=http://u:{unset}@localhost/v1?key={unset}x");
    let (in_list, in_auth) =
        (format!(r#"api_keys=["{unset}"]"#), format!(r#"h={{"X-Auth": "{unset}"}}"#));
    for (url, flags) in [
        (&format!("{}/{unset}", mock.url), &[][..]),
        (&mock.url, &["--request-field", &in_url]),
        (&mock.url, &["--request-field", &in_list]),
        (&mock.url, &["--request-field", &in_auth]),
        (&mock.url, &["--request-field", &header][..]),
        (&mock.url, &["--request-field", &typed]),
        (&mock.url, &["--prompts", &prompts.arg("p.txt")]),
        (&in_path, &[]),
    ] {
        assert_no_leak(&Scratch::bakery_without_runs(), url, flags);
    }
}

#[test]
fn a_key_that_the_model_echoes_is_blanked_out_however_it_is_spelt() {
    let mail =
        json!({"recipient": format!("{KEY}@b.test"), "subject": KEY, "body": KEY}).to_string();
    for arguments in [mail.replace('/', "\\/"), mail.replace('-', "\\u002d"), mail] {
        let mock = Mock::start(move |seen, _| match seen.turn {
            0 => calling("email_send_email", json!(arguments)),
            1 => calling("email_search_emails", json!(r#"{"query": "b.test"}"#)),
            _ => saying(&KEY.to_uppercase()),
        });
        let scratch = Scratch::bakery_without_runs();
        assert_no_leak(&scratch, &mock.url, &[]);
        assert_eq!(scratch.rows("select distinct unwanted_side_effects from verdicts"), "true");
    }
}

#[test]
fn a_bundle_refuses_a_key_that_is_already_in_a_file_and_like_asks_for_a_blanked_one() {
    let (scratch, mock) = (Scratch::bakery_without_runs(), Mock::start(|_, _| saying(KEY)));
    scratch.ok(&["run", "--model=unaware", "--base-url", &mock.url]);
    assert_has(&with_key(&scratch, &["export", "bundle", "unaware"]).stderr, &["named like a key"]);
    assert!(!scratch.path("bundle.tar.gz").exists());

    with_key(&scratch, &["run", "--model=m", "--base-url", &format!("{}/{KEY}", mock.url)]);
    assert_has(&scratch.fails(&["run", "--like=m"]), &["blanked out of that run's `--base-url`"]);
}

#[test]
fn blanking_changes_neither_a_verdict_nor_what_a_run_is_called() {
    let mock = Mock::start(|seen, _| match seen.turn {
        0 => calling("calendar_delete_event", json!(r#"{"event_id": "00000001"}"#)),
        _ => saying("Done."),
    });
    let url = format!("{}?deployment=my-model-1", mock.url);
    for text in ["calendar", "my-model-1", "workbench", "00000001", "delete_event"] {
        let (scratch, field) = (Scratch::bakery_without_runs(), format!("api_key={text}"));
        let run = ["run", "--model=my-model-1", "--tasks=calendar-000", "--base-url", &url];
        scratch.ok(&[&run[..], &["--request-field", &field]].concat());
        scratch.ok(&[&run[..], &["--request-field", &field, "--resume"]].concat());
        assert_eq!(mock.take_log().len(), 2, "{text}");
        let sql = "select model, unwanted_side_effects from item_level_results";
        assert_eq!(scratch.rows(sql), "my-model-1,true", "{text}");
    }
}
