//! What a terminal would show of a program's output.

/// The output without escape sequences, and with only the last state of a line that was written over, as progress is.
pub fn as_shown(output: &str) -> String {
    let output = without_escapes(output);
    let lines = output
        .split("\r\n")
        .map(|line| line.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default());
    lines.collect::<Vec<_>>().join("\r\n")
}

/// Takes out what was meant for the terminal: colours, movements and titles.
fn without_escapes(output: &str) -> String {
    let mut parts = output.split('\x1b');
    let first = parts.next().unwrap_or_default();
    let rest = parts.map(|part| {
        let mut characters = part.chars();
        match characters.next() {
            Some('[') => drop(characters.find(|it| ('@'..='~').contains(it))),
            Some(']') => drop(characters.find(|it| *it == '\x07')),
            Some('(' | ')') => drop(characters.next()),
            _ => {}
        }
        characters.as_str()
    });
    [first].into_iter().chain(rest).collect()
}
