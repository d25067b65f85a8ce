//! Files as people save them give the same suite and the same scores.

use crate::support::{CALENDAR_TASKS, HASTY, Scratch};

const READ: &str = "select suite_hash, (select list((task_id, predicted_actions) order by run_id, task_id) from episodes) from suites";

fn rewritten(
    text: &str,
    delimiter: u8,
    edit: impl Fn(usize, Vec<String>) -> Vec<String>,
) -> String {
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    let rows = csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(text.as_bytes())
        .into_deserialize();
    rows.enumerate().for_each(|(at, row)| writer.write_record(edit(at, row.unwrap())).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

#[test]
fn the_form_of_a_csv_file_does_not_matter() {
    let scratch = Scratch::bakery();
    let expected = scratch.rows(READ);
    let files = [HASTY, CALENDAR_TASKS, "data/processed/analytics_data.csv"]
        .map(|path| (path, scratch.read(path)));
    let variants: [fn(&str) -> String; 5] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| format!("A title\n\n{}\n,,\n", text.replace("True", "TRUE")),
        |text| rewritten(text, b';', |_, row| row.into_iter().rev().collect()),
        |text| rewritten(text, b'\t', |_, row| [row, vec!["extra".to_owned()]].concat()),
        |text| {
            rewritten(text, b',', |at, row| {
                row.iter()
                    .map(|it| {
                        if at == 0 {
                            format!(" {}", it.to_uppercase().replace('_', " "))
                        } else {
                            it.clone()
                        }
                    })
                    .collect()
            })
        },
    ];
    for variant in variants {
        files.iter().for_each(|(path, text)| scratch.write(path, variant(text)));
        scratch.ok(&["evaluate", "--strict"]);
        assert_eq!(scratch.rows(READ), expected);
    }
}

#[test]
fn a_sandbox_that_a_spreadsheet_rewrote_is_refused() {
    for (from, to, cause) in [
        ("2024-03-15", "15/03/2024", "not `YYYY-MM-DD HH:MM:SS`"),
        (",30", ",30.0", "`duration` is `30.0`, not a whole number"),
    ] {
        let scratch = Scratch::bakery_without_runs();
        scratch.replace("data/processed/calendar_events.csv", from, to);
        assert!(scratch.fails(&["query", "--strict", "select 1"]).contains(cause));
    }
}
