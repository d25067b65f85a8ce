//! Progress, notices and errors, on standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
pub use workbench_core::counted;
use workbench_core::printable;

use crate::Event;

const LOG_INTERVAL: Duration = Duration::from_secs(15);

/// Shows notices, and a progress bar if standard error is a terminal.
pub fn observer() -> impl Fn(Event) + Send + Sync {
    let current = Mutex::new(None::<ProgressBar>);
    let logged_at = Mutex::new(Instant::now());
    move |event| {
        let Ok(mut bar) = current.lock() else { return };
        match event {
            Event::Progress { stage, done, total } if done < total => {
                let bar = bar.get_or_insert_with(|| {
                    new_bar(total, "{msg:>10} {bar:40} {percent}% {elapsed}")
                });
                bar.set_message(stage);
                bar.set_position(done);
            }
            Event::Running { done, total, num_open, spent_microdollars } if done < total => {
                let open =
                    if num_open > 0 { format!(", {num_open} left open") } else { String::new() };
                let spent = spent_microdollars
                    .map(|it| format!(", ${:.2} so far", it as f64 / 1e6))
                    .unwrap_or_default();
                let text = format!("{done} of {total} episodes{open}{spent}");
                let bar = bar.get_or_insert_with(|| {
                    let bar = new_bar(total, "{bar:30} {msg}, {elapsed}");
                    bar.enable_steady_tick(Duration::from_secs(1));
                    bar
                });
                // A log has no bar, and gets a line now and then.
                if bar.is_hidden()
                    && let Ok(mut logged_at) = logged_at.lock()
                    && logged_at.elapsed() > LOG_INTERVAL
                {
                    *logged_at = Instant::now();
                    print("", &text);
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
    print("", text);
}

pub fn notice(text: impl Display) {
    print("note: ", text);
}

pub fn warning(text: impl Display) {
    print("warning: ", text);
}

pub fn error(text: impl Display, hint: Option<String>) {
    print("error: ", text);
    if let Some(hint) = hint {
        print("\nhint: ", hint);
    }
}

/// A path without a leading `./`.
pub fn shown(path: &Path) -> impl Display {
    match path.strip_prefix(".") {
        Ok(rest) if rest != Path::new("") => rest.display(),
        _ => path.display(),
    }
}

fn print(label: &str, text: impl Display) {
    let lines: Vec<_> = text.to_string().lines().map(printable).collect();
    // If standard error is closed, there is nowhere left to say so.
    let _ = writeln!(io::stderr(), "{label}{}", lines.join("\n"));
}

fn new_bar(total: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template);
    ProgressBar::new(total).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
