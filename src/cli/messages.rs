//! Progress, notices and errors, on standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;

use indicatif::{ProgressBar, ProgressStyle};

use crate::Event;
use crate::formats::printable;

/// Shows notices, and a progress bar if standard error is a terminal.
pub fn observer() -> impl Fn(Event) + Send + Sync {
    let current = Mutex::new(None::<ProgressBar>);
    move |event| {
        let Ok(mut bar) = current.lock() else { return };
        match event {
            Event::Progress { stage, done, total } if done < total => {
                let bar = bar.get_or_insert_with(|| new_bar(total));
                bar.set_message(stage);
                bar.set_position(done);
            }
            Event::Progress { .. } => bar.take().iter().for_each(ProgressBar::finish_and_clear),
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
    hint.into_iter().for_each(|hint| print("\nhint: ", hint));
}

/// A number with its noun.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A path without a leading `./`.
pub fn shown(path: &Path) -> impl Display {
    path.strip_prefix(".").ok().filter(|it| *it != Path::new("")).unwrap_or(path).display()
}

fn print(label: &str, text: impl Display) {
    let lines: Vec<_> = text.to_string().lines().map(printable).collect();
    // If standard error is closed, there is nowhere left to say so.
    let _ = writeln!(io::stderr(), "{label}{}", lines.join("\n"));
}

fn new_bar(total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:>9} {bar:40} {percent}% {elapsed}");
    ProgressBar::new(total).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
