//! Cuts a JSON list or object of any size into its entries, so that one at a time is in memory.

use std::io::BufRead;
use std::path::Path;

use super::error::{InputError, Place};
use super::limits::ENTRY_BYTES;

/// The text of each item of a list, or of each `"key": value` of an object.
pub struct Entries<'a, R> {
    path: &'a Path,
    text: R,
    /// The bracket that opens the list or the object.
    opening: u8,
    count: usize,
    is_over: bool,
}

/// An entry's text and its number, from 1.
pub struct Entry<'a> {
    path: &'a Path,
    row: usize,
    pub text: String,
}

impl<'a, R: BufRead> Entries<'a, R> {
    /// The items of a list.
    pub fn of_list(path: &'a Path, text: R) -> Self {
        Entries { path, text, opening: b'[', count: 0, is_over: false }
    }

    /// The entries of an object, each as an object with one key.
    pub fn of_object(path: &'a Path, text: R) -> Self {
        Entries { opening: b'{', ..Entries::of_list(path, text) }
    }

    fn open(&mut self) -> Result<(), String> {
        let mut start = Vec::new();
        let mut head = std::io::Read::take(&mut self.text, 1024);
        head.read_until(self.opening, &mut start).map_err(|cause| cause.to_string())?;
        if start.trim_ascii() == [self.opening] {
            return Ok(());
        }
        let kind = if self.opening == b'[' { "list" } else { "object" };
        Err(format!("it is not a JSON {kind}"))
    }

    /// Reads up to the next comma or closing bracket that is outside all strings and inner brackets.
    fn read(&mut self) -> Result<String, String> {
        if self.count == 1 {
            self.open()?;
        }
        let mut entry = Vec::new();
        let mut depth = 0_usize;
        let mut is_quoted = false;
        let mut is_escaped = false;
        loop {
            let bytes = self.text.fill_buf().map_err(|cause| cause.to_string())?;
            let end = bytes.iter().position(|&byte| {
                match byte {
                    _ if is_escaped => is_escaped = false,
                    b'"' => is_quoted = !is_quoted,
                    _ if is_quoted => is_escaped = byte == b'\\',
                    b',' | b']' | b'}' if depth == 0 => return true,
                    b'[' | b'{' => depth += 1,
                    b']' | b'}' => depth -= 1,
                    _ => {}
                }
                false
            });
            let length = end.unwrap_or(bytes.len());
            entry.extend_from_slice(&bytes[..length]);
            if bytes.is_empty() {
                return Err("the file ends here, so it was cut short".to_owned());
            }
            if entry.len() > ENTRY_BYTES {
                return Err(format!("it is over the limit of {} MiB", ENTRY_BYTES >> 20));
            }
            self.is_over = end.is_some_and(|end| bytes[end] != b',');
            self.text.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                return String::from_utf8(entry)
                    .map_err(|_| "it is not UTF-8; save the file as UTF-8".to_owned());
            }
        }
    }
}

impl<'a, R: BufRead> Iterator for Entries<'a, R> {
    type Item = Result<Entry<'a>, InputError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.is_over {
            return None;
        }
        self.count += 1;
        let mut entry = Entry { path: self.path, row: self.count, text: String::new() };
        match self.read() {
            Ok(text) if self.is_over && text.trim().is_empty() => None,
            Ok(text) => {
                entry.text = if self.opening == b'{' { format!("{{{text}}}") } else { text };
                Some(Ok(entry))
            }
            Err(cause) => {
                self.is_over = true;
                Some(Err(entry.error(cause)))
            }
        }
    }
}

impl Entry<'_> {
    pub fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T, InputError> {
        super::json::parse_as(self.text.trim_start()).map_err(|cause| self.error(cause))
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> InputError {
        InputError::at(self.path, Place { row: self.row, line: None }, cause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_end_outside_strings_and_brackets() {
        let read = |text: &str| {
            let text = std::io::BufReader::with_capacity(3, text.as_bytes());
            Entries::of_list(Path::new("f"), text)
                .map(|it| it.map(|it| it.text).map_err(|it| it.to_string()))
                .collect::<Vec<_>>()
        };
        assert_eq!(
            read(r#" ["a,\"]\\",{"b":[1,2]}]"#),
            [Ok(r#""a,\"]\\""#.into()), Ok(r#"{"b":[1,2]}"#.into())]
        );
        assert_eq!(read("[ ]"), []);
        assert!(read("[1, [2")[1].as_ref().unwrap_err().contains("cut short"));
        assert!(read("{}")[0].as_ref().unwrap_err().contains("not a JSON list"));
    }
}
