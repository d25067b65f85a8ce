//! Lines for people. In a terminal they are wrapped to its width and may have colour, and a pipe gets them as they are.

use std::io::{self, Write};

use console::Style;
use textwrap::{Options, WordSplitter};
use workbench_core::printable;

use super::terminal::WIDTH;

/// How a line stands out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Heading,
    Aside,
    Good,
    Bad,
}

/// Writes a line to the command's output. What is wrapped of an indented line is indented further.
pub fn write_line(output: &mut dyn Write, text: &str, tone: Tone) -> io::Result<()> {
    let text = printable(text);
    let Some(&width) = WIDTH.get() else { return writeln!(output, "{text}") };
    let margin = text.len() - text.trim_start_matches(' ').len();
    let indent = " ".repeat(if margin > 0 { (margin + 2).min(width / 2) } else { 0 });
    for line in textwrap::wrap(&text, wrapping(width).subsequent_indent(&indent)) {
        if tone == Tone::Plain {
            writeln!(output, "{line}")?;
        } else {
            // The output spells out every control character, so colours go past it.
            output.flush()?;
            writeln!(io::stdout(), "{}", tone.style().apply_to(line))?;
        }
    }
    Ok(())
}

/// The text's printable lines. Those that are too wide are broken at a space, or else within a word.
pub fn wrapped(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for paragraph in text.split('\n').map(printable) {
        lines.extend(textwrap::wrap(&paragraph, wrapping(width)).into_iter().map(String::from));
    }
    lines
}

pub fn wrapping<'a>(width: usize) -> Options<'a> {
    // A name with a hyphen stays whole, so that it can be copied.
    Options::new(width.max(1)).word_splitter(WordSplitter::NoHyphenation)
}

impl Tone {
    pub fn of_outcome(is_good: bool) -> Tone {
        if is_good { Tone::Good } else { Tone::Bad }
    }

    /// It has no effect where `NO_COLOR` is set.
    fn style(self) -> Style {
        match self {
            Tone::Plain => Style::new(),
            Tone::Heading => Style::new().bold(),
            Tone::Aside => Style::new().dim(),
            Tone::Good => Style::new().green(),
            Tone::Bad => Style::new().red(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_wrapped_whole_by_its_width() {
        let lines = wrapped("rye and spelt and barley\n\x1b日本語の長い文章です", 20);
        assert_eq!(lines, ["rye and spelt and", "barley", "\\u{1b}日本語の長い文", "章です"]);
    }
}
