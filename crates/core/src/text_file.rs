//! Reads a user's file as text. Every reader starts here.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use encoding_rs::{Decoder, DecoderResult, UTF_8};
use flate2::bufread::MultiGzDecoder;

use super::error::InputError;
use super::{json, limits};

/// How a gzip file begins.
pub const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
/// How `.xlsx` and `.xls` files begin.
const WORKBOOK_MAGICS: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];
/// The most text that is decoded at a time.
const CHUNK_BYTES: usize = 64 << 10;
/// A byte that UTF-8 never holds.
const NOT_UTF8: u8 = 0xff;

/// A file's bytes, unzipped if need be. Reading fails once they pass `max_size`.
struct Bytes {
    source: Box<dyn Read>,
    is_zipped: bool,
    size: u64,
    max_size: u64,
    num_line_ends: usize,
}

/// A stream of bytes as UTF-8. It gives out the text before a fault, and then fails with the fault's line.
struct Text<R> {
    bytes: R,
    /// Reads UTF-8, or UTF-16 if a byte-order mark says so.
    decoder: Decoder,
    /// Whether bad UTF-8 is handed on as [`NOT_UTF8`], for the caller to judge line by line.
    passes_bad_utf8: bool,
    chunk: Vec<u8>,
    /// The part of the chunk that the caller has yet to take.
    unread: Range<usize>,
    /// Whether the bytes that follow the chunk cannot be decoded.
    is_at_fault: bool,
    has_ended: bool,
    num_line_ends: usize,
}

/// The file's text, unzipped if need be and without a byte-order mark.
pub fn read_text(path: &Path) -> Result<String, InputError> {
    let mut text = String::new();
    let read = open_text(path)?.take(limits::DOCUMENT_BYTES + 1).read_to_string(&mut text);
    match read.map_err(|cause| InputError::new(path, cause))? as u64 {
        ..=limits::DOCUMENT_BYTES => Ok(text),
        _ => Err(InputError::new(
            path,
            format!("it holds over {} MiB, which is the limit", limits::DOCUMENT_BYTES >> 20),
        )),
    }
}

/// The same text as a stream, for a file that need not fit in memory.
pub fn open_text(path: &Path) -> Result<Box<dyn BufRead>, InputError> {
    let open = || -> io::Result<Box<dyn BufRead>> {
        let bytes = Bytes::open(path, limits::FILE_BYTES)?;
        Ok(Box::new(decoded(BufReader::new(bytes))?))
    };
    open().map_err(|cause| InputError::new(path, cause))
}

/// Opens a log of any length, in which a crash may have torn a line in the middle of a character.
/// The caller must check that each line that it uses is UTF-8.
pub fn open_log(path: &Path) -> Result<Box<dyn BufRead>, InputError> {
    let open = || -> io::Result<Box<dyn BufRead>> {
        let bytes = Bytes::open(path, limits::FILE_BYTES.max(path.metadata()?.len()))?;
        Ok(Box::new(Text::new(BufReader::new(bytes), true)?))
    };
    open().map_err(|cause| InputError::new(path, cause))
}

/// A stream of UTF-8, or of UTF-16 with its mark, as UTF-8 without one. Anything else is an error.
pub fn decoded(bytes: impl BufRead) -> io::Result<impl BufRead> {
    Text::new(bytes, false)
}

/// The error for a line that cannot be decoded.
pub fn not_utf8(line: usize) -> io::Error {
    io::Error::new(
        io::ErrorKind::InvalidData,
        format!("line {line} is not UTF-8; save the file as UTF-8 (in Excel, \"CSV UTF-8\")"),
    )
}

/// Reads a JSON file. Its errors give the line and column.
pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, InputError> {
    let text = read_text(path)?;
    let value = json::parse(&text).map_err(|cause| InputError::new(path, cause))?;
    // Only the text knows where a value of the wrong type stands.
    T::deserialize(value)
        .or_else(|_| serde_json::from_str(&text))
        .map_err(|cause| InputError::new(path, cause))
}

/// Each line with its end, refusing one past the limit before it is all in memory.
pub fn lines(mut text: impl BufRead) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    (1..).map_while(move |number: u64| {
        let mut line = Vec::new();
        match text.by_ref().take(limits::ROW_BYTES as u64 + 1).read_until(b'\n', &mut line) {
            Ok(0) => None,
            Ok(..=limits::ROW_BYTES) => Some(Ok(line)),
            Ok(_) => Some(Err(io::Error::other(format!(
                "line {number} is over the limit of {} MiB",
                limits::ROW_BYTES >> 20
            )))),
            Err(cause) => Some(Err(cause)),
        }
    })
}

/// The error for a file that passes the limit on size.
pub(crate) fn too_large() -> io::Error {
    let limit = limits::FILE_BYTES >> 30;
    io::Error::other(format!("it holds over {limit} GiB, which is the limit; split it"))
}

impl Bytes {
    fn open(path: &Path, max_size: u64) -> io::Result<Bytes> {
        let mut file = BufReader::new(File::open(path)?);
        if file.get_ref().metadata()?.len() > max_size {
            return Err(too_large());
        }
        let is_zipped = file.fill_buf()?.starts_with(GZIP_MAGIC);
        let source: Box<dyn Read> =
            if is_zipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        Ok(Bytes { source, is_zipped, size: 0, max_size, num_line_ends: 0 })
    }
}

impl Read for Bytes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = match self.source.read(buffer) {
            Err(cause) if self.is_zipped => {
                let line = self.num_line_ends + 1;
                return Err(io::Error::other(format!(
                    "the gzip data is cut short or damaged near line {line} ({cause})"
                )));
            }
            other => other?,
        };
        self.size += length as u64;
        if self.is_zipped {
            self.num_line_ends += count_line_ends(&buffer[..length]);
        }
        if self.size > self.max_size { Err(too_large()) } else { Ok(length) }
    }
}

impl<R: BufRead> Text<R> {
    fn new(mut bytes: R, passes_bad_utf8: bool) -> io::Result<Self> {
        let start = bytes.fill_buf()?;
        if WORKBOOK_MAGICS.iter().any(|magic| start.starts_with(magic)) {
            return Err(io::Error::other(
                "it is a workbook or a zip file; save it as CSV (in Excel, \"CSV UTF-8\")",
            ));
        }
        let mut text = Text {
            bytes,
            decoder: UTF_8.new_decoder(),
            passes_bad_utf8,
            chunk: vec![0; CHUNK_BYTES],
            unread: 0..0,
            is_at_fault: false,
            has_ended: false,
            num_line_ends: 0,
        };
        // UTF-16 without its mark can be valid UTF-8, but has a NUL in its first line or just after it.
        // A NUL further on is data, as in a model's reply.
        let start = text.fill_buf()?;
        let line_length = memchr::memchr(b'\n', start).unwrap_or(start.len());
        if start.iter().take(line_length + 2).any(|byte| *byte == 0) {
            return Err(not_utf8(1));
        }
        Ok(text)
    }

    fn decode_chunk(&mut self) -> io::Result<()> {
        let bytes = self.bytes.fill_buf()?;
        let is_last = bytes.is_empty();
        let (result, num_read, num_written) =
            self.decoder.decode_to_utf8_without_replacement(bytes, &mut self.chunk, is_last);
        self.bytes.consume(num_read);
        self.unread = 0..num_written;
        self.is_at_fault = matches!(result, DecoderResult::Malformed(..));
        self.has_ended = is_last && result == DecoderResult::InputEmpty;
        self.num_line_ends += count_line_ends(&self.chunk[..num_written]);
        Ok(())
    }

    /// Fails with the fault's line, unless the fault is to be handed on.
    fn pass_fault(&mut self) -> io::Result<()> {
        let line = self.num_line_ends + 1;
        if self.decoder.encoding() != UTF_8 {
            return Err(damaged_utf16(line));
        }
        if !self.passes_bad_utf8 {
            return Err(not_utf8(line));
        }
        self.chunk[0] = NOT_UTF8;
        self.unread = 0..1;
        self.is_at_fault = false;
        Ok(())
    }
}

impl<R: BufRead> BufRead for Text<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.unread.is_empty() && !self.has_ended {
            if self.is_at_fault {
                self.pass_fault()?;
            } else {
                self.decode_chunk()?;
            }
        }
        Ok(&self.chunk[self.unread.clone()])
    }

    fn consume(&mut self, length: usize) {
        self.unread.start = self.unread.end.min(self.unread.start + length);
    }
}

impl<R: BufRead> Read for Text<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut text = self.fill_buf()?;
        let length = text.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}

fn damaged_utf16(line: usize) -> io::Error {
    io::Error::new(
        io::ErrorKind::InvalidData,
        format!(
            "its UTF-16 is cut short or damaged in line {line}; save the file as UTF-8 (in Excel, \"CSV UTF-8\")"
        ),
    )
}

fn count_line_ends(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<String, String> {
        decoded(bytes).and_then(io::read_to_string).map_err(|cause| cause.to_string())
    }

    fn marked_utf16(text: &str) -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
    }

    #[test]
    fn characters_and_line_numbers_carry_across_chunks() {
        let text = "€€\n".repeat(50_000);
        assert_eq!(read(text.as_bytes()), Ok(text.clone()));
        assert_eq!(read(&marked_utf16(&text)), Ok(text.clone()));

        let mut bytes = text.into_bytes();
        bytes.extend_from_slice(b"caf\xe9");
        assert!(read(&bytes).unwrap_err().starts_with("line 50001 is not UTF-8"));
    }

    #[test]
    fn a_reply_may_hold_a_nul_or_a_replacement_character() {
        let text = "reply\na\0\u{fffd}\n";
        assert_eq!(read(text.as_bytes()), Ok(text.to_owned()));
        assert_eq!(read(&marked_utf16(text)), Ok(text.to_owned()));
    }

    #[test]
    fn a_torn_character_in_a_log_spoils_only_its_line() {
        let log = Text::new(&b"caf\xc3\nnext\ncaf\xc3"[..], true).unwrap();
        let lines: Vec<_> = lines(log).map(Result::unwrap).collect();
        assert_eq!(lines, [b"caf\xff\n".to_vec(), b"next\n".to_vec(), b"caf\xff".to_vec()]);
    }
}
