//! `query` in a terminal.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{HASTY, Scratch, assert_has};
use crate::terminal::{Terminal, plain, screen};

/// The line editor turns bracketed paste on once it is ready for keys.
const READY: &str = "\x1b[?2004h";
const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";
const UP: &str = "\x1b[A";

fn open_shell(scratch: &Scratch) -> Terminal {
    let mut shell = Terminal::start(scratch, 80, &["query"]);
    shell.read_until(READY);
    shell
}

/// What is shown for these keys, up to the next prompt.
#[track_caller]
fn answer(shell: &mut Terminal, keys: &str) -> String {
    shell.press(keys);
    plain(&shell.read_until(READY))
}

#[test]
fn the_shell_completes_describes_and_outlives_errors() {
    let scratch = Scratch::bakery();
    let shell = &mut open_shell(&scratch);
    assert_has(&answer(shell, "select 'a;'\r || 'b' as text;\r"), &["\na;b\n"]);
    assert_has(&answer(shell, "from nope;\r"), &["error: ", "hint: `show tables`"]);
    assert_has(&answer(shell, ".nope\r"), &["`.help` lists them"]);
    assert_has(&answer(shell, "show tables;\r"), &["agentbench.samples", "One attempt at an"]);
    assert_has(&answer(shell, "describe items;\r"), &["Identifies the episode"]);
    assert_has(&answer(shell, ".macros\r"), &["compare_runs(run_a, run_b"]);
    let completed = "select max(base_temp\t) is not null as found from item_lev\t;\r";
    assert_has(&answer(shell, completed), &["\ntrue\n"]);
    assert_has(&answer(shell, "select student_t_9\t5) is null as lost;\r"), &["\nlost\n"]);
    assert_has(&answer(shell, "select chr(27) || '[2J' as text;\r"), &["\\u{1b}[2J"]);

    let endless = "from range(1000000000000);\r";
    assert_has(&answer(shell, endless), &[" 199\n", "more than 200 rows"]);
    answer(shell, ".lines 3\r");
    assert_has(&answer(shell, endless), &["more than 3 rows"]);

    answer(shell, &format!("select oops{CTRL_C}"));
    shell.press("select 'be' || 'gun'; select sum(hash(range)) from range(1000000000000000);\r");
    shell.read_until("begun");
    assert_has(&answer(shell, CTRL_C), &["stopped by Ctrl-C"]);
    assert_has(&answer(shell, "select 6 * 7 as n;\r"), &["\n42\n"]);
}

#[test]
fn the_shell_holds_no_lock_follows_the_files_and_keeps_a_private_history() {
    let scratch = Scratch::bakery();
    let mut shell = open_shell(&scratch);
    answer(&mut shell, "begin; create temp table earlier as from episodes;\r");
    drop(duckdb::Connection::open(scratch.path("workbench.duckdb")).unwrap());
    fs::remove_file(scratch.path(HASTY)).unwrap();
    let counts = "select (select count(*) from earlier) || ' then ' || count(*) from episodes;\r";
    assert_has(&answer(&mut shell, counts), &["12 then 9"]);
    answer(&mut shell, "select 6 *\r7 as n;\r");
    shell.press(CTRL_D);
    assert_eq!(shell.finish().0, Some(0));

    let mode = |path| fs::metadata(scratch.path(path)).unwrap().permissions().mode() & 0o777;
    assert_eq!([mode("state/workbench"), mode("state/workbench/query_history")], [0o700, 0o600]);
    assert_has(&answer(&mut open_shell(&scratch), &format!("{UP}\r")), &["\n42\n"]);
}

#[test]
fn one_query_fits_the_terminal_and_loses_no_text() {
    let scratch = Scratch::bakery();
    scratch.ok(&["query", "select 1"]);
    let sql = "select repeat('a', 40) as long, 7 as n, 'rye and spelt and barley and oats' as text";
    let long = "a".repeat(40);
    assert_eq!(
        screen(&scratch, 36, &["query", sql]),
        format!(
            "--- row 1 ---\nlong  {}\n      {}\nn     7\ntext  rye and spelt and barley and\n      oats\n",
            &long[..30],
            &long[30..]
        )
    );
    let table = screen(&scratch, 70, &["query", sql]);
    let margin = " ".repeat(45);
    assert_has(&table, &[&format!("{long}  7  rye and spelt and barley\n{margin}and oats\n")]);
    assert_eq!(scratch.ok(&["query", sql]).lines().count(), 3);

    let views = screen(&scratch, 80, &["query", "show tables"]);
    assert_has(&views, &["agentbench.samples"]);
    assert!(views.lines().all(|line| line.chars().count() <= 80), "{views}");
}
