//! Prints checks, as sentences or as JUnit's XML, and fails with a status of their own.

use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use workbench_core::counted;

use super::page::Page;
use super::screen::Tone;
use super::terminal;
use crate::report::gates::Check;
use crate::report::xml_text;

/// The exit status of a check that failed.
pub const STATUS: u8 = 3;

/// The error of a command whose check failed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Failed(pub String);

pub fn write(page: &mut Page<'_>, checks: &[Check]) -> io::Result<()> {
    page.toned_paragraph(checks.iter().map(|it| (line(it), Tone::of_outcome(it.is_passed))))
}

/// Fails if any check did. The error repeats those, unless they `were_written` to the terminal just above it.
pub fn conclude(checks: &[Check], were_written: bool) -> Result<()> {
    let failed: Vec<_> = checks.iter().filter(|it| !it.is_passed).map(line).collect();
    if failed.is_empty() {
        return Ok(());
    }
    let all = counted(checks.len() as u64, "check");
    let mut message = format!("{} of {all} failed", failed.len());
    if !(were_written && terminal::WIDTH.get().is_some() && io::stderr().is_terminal()) {
        message += &format!("\n{}", failed.join("\n"));
    }
    Err(Failed(message).into())
}

fn line(check: &Check) -> String {
    let outcome = if check.is_passed { "Passed" } else { "FAILED" };
    format!("{outcome}: {}, {}. {}", check.run_id, check.name, check.sentence)
}

/// A suite for each run, and a case for each check.
pub fn write_junit(output: &mut dyn Write, checks: &[Check]) -> Result<()> {
    let mut report = Report::new("workbench");
    for checks in checks.chunk_by(|left, right| left.run_id == right.run_id) {
        let mut suite = TestSuite::new(xml_text(&checks[0].run_id));
        suite.add_test_cases(checks.iter().map(test_case));
        report.add_test_suite(suite);
    }
    // Written as one text, since the serialiser's own error would hide a closed pipe.
    Ok(output.write_all(report.to_string()?.as_bytes())?)
}

fn test_case(check: &Check) -> TestCase {
    let mut case = TestCase::new(xml_text(&check.name), TestCaseStatus::success());
    case.set_classname(xml_text(&check.run_id));
    if check.is_passed {
        case.set_system_out(xml_text(&check.sentence));
    } else {
        case.status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        case.status.set_message(xml_text(&check.sentence));
    }
    case
}
