//! Keeps what a model wrote from driving the terminal, whatever the format.

use std::io::{self, Write};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use workbench_core::printable;

/// Whether the command's output goes to a terminal.
pub static IS_OUTPUT: AtomicBool = AtomicBool::new(false);

/// How wide the terminal is. It is set only if the command's output goes to one.
pub static WIDTH: OnceLock<usize> = OnceLock::new();

/// Spells out control characters other than tabs and line ends.
pub struct ControlEscaper<W> {
    output: W,
    /// The bytes since the last line end. They are held back, since a character can come in pieces.
    unfinished_line: Vec<u8>,
}

impl<W: Write> ControlEscaper<W> {
    pub fn new(output: W) -> Self {
        ControlEscaper { output, unfinished_line: Vec::new() }
    }

    fn show(&mut self, length: usize) -> io::Result<()> {
        let bytes: Vec<_> = self.unfinished_line.drain(..length).collect();
        for piece in String::from_utf8_lossy(&bytes).split_inclusive(['\t', '\n']) {
            let text = piece.trim_end_matches(['\t', '\n']);
            write!(self.output, "{}{}", printable(text), &piece[text.len()..])?;
        }
        Ok(())
    }
}

impl<W: Write> Write for ControlEscaper<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let before = self.unfinished_line.len();
        self.unfinished_line.extend(bytes);
        self.show(bytes.iter().rposition(|it| *it == b'\n').map_or(0, |at| before + at + 1))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let length = match std::str::from_utf8(&self.unfinished_line) {
            // The rest of the last character is still to come.
            Err(error) if error.error_len().is_none() => error.valid_up_to(),
            _ => self.unfinished_line.len(),
        };
        self.show(length)?;
        self.output.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_are_spelt_out_even_if_they_come_a_byte_at_a_time() {
        let mut escaper = ControlEscaper::new(Vec::new());
        for byte in "a\t\x1b[2Jé\u{9b}\r\nb".bytes() {
            escaper.write_all(&[byte]).and_then(|()| escaper.flush()).unwrap();
        }
        assert_eq!(String::from_utf8(escaper.output).unwrap(), "a\t\\u{1b}[2Jé\\u{9b}\\r\nb");
    }
}
