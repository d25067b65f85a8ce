//! Prints checks, as sentences or as JUnit's XML, and fails with a status of their own.

use std::io::{self, Write};

use anyhow::Result;

use super::page::Page;
use crate::base::{counted, printable};
use crate::report::gates::Check;

/// The exit status of a check that failed. 1 is for an error, and 2 for wrong usage.
pub const STATUS: u8 = 3;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Failed(pub String);

pub fn write(page: &mut Page<'_>, checks: &[Check]) -> io::Result<()> {
    page.paragraph(checks.iter().map(line))
}

pub fn conclude(checks: &[Check]) -> Result<()> {
    let failed: Vec<_> = checks.iter().filter(|it| !it.is_passed).map(line).collect();
    match failed.len() {
        0 => Ok(()),
        count => Err(Failed(format!(
            "{count} of {} failed\n{}",
            counted(checks.len() as u64, "check"),
            failed.join("\n")
        ))
        .into()),
    }
}

fn line(check: &Check) -> String {
    format!(
        "{}: {}, {}. {}",
        if check.is_passed { "Passed" } else { "FAILED" },
        check.run_id,
        check.name,
        check.sentence
    )
}

/// A suite for each run, and a case for each check.
pub fn write_junit(output: &mut dyn Write, checks: &[Check]) -> io::Result<()> {
    let counts = |checks: &[Check]| {
        format!(
            r#"tests="{}" failures="{}" errors="0""#,
            checks.len(),
            checks.iter().filter(|it| !it.is_passed).count()
        )
    };
    writeln!(
        output,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"workbench\" {}>",
        counts(checks)
    )?;
    for checks in checks.chunk_by(|left, right| left.run_id == right.run_id) {
        let run = in_xml(&checks[0].run_id);
        writeln!(output, r#"  <testsuite name="{run}" {}>"#, counts(checks))?;
        for Check { name, is_passed, sentence, .. } in checks {
            let (name, text) = (in_xml(name), in_xml(sentence));
            let body = if *is_passed {
                format!("<system-out>{text}</system-out>")
            } else {
                format!(r#"<failure message="{text}"/>"#)
            };
            writeln!(output, r#"    <testcase classname="{run}" name="{name}">{body}</testcase>"#)?;
        }
        writeln!(output, "  </testsuite>")?;
    }
    writeln!(output, "</testsuites>")
}

fn in_xml(text: &str) -> String {
    let escapes = [
        ('&', "&amp;"),
        ('<', "&lt;"),
        ('>', "&gt;"),
        ('"', "&quot;"),
        ('\u{fffe}', "\u{fffd}"),
        ('\u{ffff}', "\u{fffd}"),
    ];
    escapes
        .iter()
        .fold(printable(text), |text, (character, escaped)| text.replace(*character, escaped))
}
