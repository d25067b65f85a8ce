//! Progress, notices and errors, on standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use console::Style;
use indexmap::IndexMap;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
pub use workbench_core::counted;
use workbench_core::printable;

use super::screen::wrapping;
use crate::Event;

const LOG_INTERVAL: Duration = Duration::from_secs(15);

/// Shows notices, and a progress bar if standard error is a terminal.
pub fn observer() -> impl Fn(Event) + Send + Sync {
    let current = Mutex::new(None::<ProgressBar>);
    let logged_at = Mutex::new(Instant::now());
    let scores = Mutex::new(IndexMap::new());
    move |event| {
        let Ok(mut bar) = current.lock() else { return };
        let Ok(mut scores) = scores.lock() else { return };
        match event {
            Event::ScoreSoFar { run, percent } => drop(scores.insert(run, percent)),
            Event::Progress { stage, done, total } if done < total => {
                let bar = bar.get_or_insert_with(|| {
                    new_bar(total, "{msg:>10} {bar:30} {percent}% {elapsed}")
                });
                bar.set_message(stage);
                bar.set_position(done);
            }
            Event::Running { done, total, num_open, spent_microdollars } if done < total => {
                let bar = bar.get_or_insert_with(|| new_bar(total, "{bar:10} {wide_msg}"));
                let mut facts = vec![format!("{done} of {total} episodes")];
                if done > 0 {
                    let left = bar.elapsed().mul_f64((total - done) as f64 / done as f64);
                    facts.push(format!("{:#} left", HumanDuration(left)));
                }
                if num_open > 0 {
                    facts.push(format!("{num_open} open"));
                }
                facts.extend(spent_microdollars.map(|it| format!("${:.2}", it as f64 / 1e6)));
                for (run, percent) in scores.iter() {
                    let whose = if scores.len() > 1 { printable(run) } else { "score".to_owned() };
                    facts.push(format!("{whose} {percent}%"));
                }
                let text = facts.join(", ");
                // A log has no bar, and gets a line now and then.
                if bar.is_hidden()
                    && let Ok(mut logged_at) = logged_at.lock()
                    && logged_at.elapsed() > LOG_INTERVAL
                {
                    *logged_at = Instant::now();
                    self::done(&text);
                }
                bar.set_message(text);
                bar.set_position(done);
            }
            Event::Progress { .. } | Event::Running { .. } => {
                if let Some(bar) = bar.take() {
                    bar.finish_and_clear();
                }
            }
            Event::Notice(text) => match &*bar {
                Some(bar) => bar.suspend(|| notice(text)),
                None => notice(text),
            },
        }
    }
}

/// Says what a command did.
pub fn done(text: impl Display) {
    print("", Style::new(), text);
}

pub fn notice(text: impl Display) {
    print("note: ", Style::new().cyan(), text);
}

pub fn warning(text: impl Display) {
    print("warning: ", Style::new().yellow().bold(), text);
}

pub fn error(text: impl Display, hint: Option<String>) {
    print("error: ", Style::new().red().bold(), text);
    if let Some(hint) = hint {
        done("");
        print("hint: ", Style::new().cyan().bold(), hint);
    }
}

/// A path without a leading `./`.
pub fn shown(path: &Path) -> impl Display {
    match path.strip_prefix(".") {
        Ok(rest) if rest != Path::new("") => rest.display(),
        _ => path.display(),
    }
}

fn print(label: &str, style: Style, text: impl Display) {
    let lines: Vec<_> = text.to_string().lines().map(printable).collect();
    let mut text = format!("{label}{}", lines.join("\n"));
    // A long path or id stays whole, so that it can be copied.
    if let Some((width, _)) = terminal_size::terminal_size_of(io::stderr()) {
        text = textwrap::fill(&text, wrapping(width.0.into()).break_words(false));
    }
    let (label, rest) = text.split_at_checked(label.trim_end().len()).unwrap_or(("", &text));
    // If standard error is closed, there is nowhere left to say so.
    let _ = writeln!(io::stderr(), "{}{rest}", style.for_stderr().apply_to(label));
}

fn new_bar(total: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template);
    let bar =
        ProgressBar::new(total).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    // Its clock then goes on during one long step.
    bar.enable_steady_tick(Duration::from_millis(250));
    bar
}
