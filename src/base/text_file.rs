//! Reads a user's file as text. Every reader starts here.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::error::InputError;
use super::{json, limits};

pub const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
/// A file up to this size is decoded in one piece. Of a larger one, this much tells the encoding.
const START_BYTES: u64 = 16 << 20;

/// A file's bytes, unzipped, which fail past the limit on size.
struct Bytes {
    source: Box<dyn Read>,
    is_zipped: bool,
    size: u64,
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
        let (mut rest, mut start) = (Bytes::open(path)?, Vec::new());
        if (rest.by_ref().take(START_BYTES).read_to_end(&mut start)? as u64) < START_BYTES {
            return Ok(Box::new(Cursor::new(decode(start).map_err(io::Error::other)?)));
        }
        let encoding = match encoding_of(&start).map_err(io::Error::other)?.0 {
            _ if is_windows_1252(&start) => Some(WINDOWS_1252),
            encoding => Some(encoding).filter(|it| *it != UTF_8),
        };
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(encoding).utf8_passthru(true).strip_bom(true);
        Ok(Box::new(BufReader::new(decoder.build(Cursor::new(start).chain(rest)))))
    };
    open().map_err(|cause| InputError::new(path, cause))
}

/// A stream of UTF-8, or of UTF-16 with its mark, as UTF-8 without one.
pub fn decoded(bytes: impl Read) -> impl BufRead {
    BufReader::with_capacity(
        1 << 20,
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes),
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

pub fn too_large() -> io::Error {
    let limit = limits::FILE_BYTES >> 30;
    io::Error::other(format!("it holds over {limit} GiB, which is the limit; split it"))
}

impl Bytes {
    fn open(path: &Path) -> io::Result<Bytes> {
        let mut file = BufReader::new(File::open(path)?);
        if file.get_ref().metadata()?.len() > limits::FILE_BYTES {
            return Err(too_large());
        }
        let is_zipped = file.fill_buf()?.starts_with(GZIP_MAGIC);
        let source: Box<dyn Read> =
            if is_zipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        Ok(Bytes { source, is_zipped, size: 0, num_line_ends: 0 })
    }
}

impl Read for Bytes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer).map_err(|cause| match self.is_zipped {
            true if self.size >= START_BYTES => io::Error::other(format!(
                "the gzip data is cut short or damaged after {} MiB ({cause})",
                self.size >> 20
            )),
            true => io::Error::other(format!(
                "the gzip data is cut short or damaged near line {} ({cause})",
                self.num_line_ends + 1
            )),
            false => cause,
        })?;
        self.size += length as u64;
        if self.is_zipped && self.size < START_BYTES {
            self.num_line_ends += line_at_end(&buffer[..length]) - 1;
        }
        if self.size > limits::FILE_BYTES { Err(too_large()) } else { Ok(length) }
    }
}

/// With the length of its byte-order mark.
fn encoding_of(start: &[u8]) -> Result<(&'static Encoding, usize), String> {
    // Without a mark, UTF-16 shows by the zero in each of its first plain letters.
    Ok(Encoding::for_bom(start).unwrap_or(match start {
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            return Err("it is a workbook or a zip file; save it as CSV".to_owned());
        }
        [1..=255, 0, 1..=255, 0, ..] => (UTF_16LE, 0),
        [0, 1..=255, 0, 1..=255, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    }))
}

/// Any sound UTF-8 beyond ASCII means that this is UTF-8 with a fault, which Windows-1252 would misread.
fn is_windows_1252(bytes: &[u8]) -> bool {
    std::str::from_utf8(bytes).is_err_and(|fault| fault.error_len().is_some())
        && bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii())
        && !bytes.iter().any(|byte| [0, 0x81, 0x8d, 0x8f, 0x90, 0x9d].contains(byte))
}

fn decode(bytes: Vec<u8>) -> Result<String, String> {
    let (encoding, mark_length) = encoding_of(&bytes)?;
    if encoding != UTF_8 {
        let text =
            encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark_length..]);
        return text.map(Into::into).ok_or_else(|| "its UTF-16 is cut short or damaged".to_owned());
    }
    let error = match String::from_utf8(bytes) {
        Ok(mut text) => {
            text.drain(..mark_length);
            return Ok(text);
        }
        Err(error) => error,
    };
    let (bytes, fault) = (error.as_bytes(), error.utf8_error());
    if is_windows_1252(bytes) {
        return Ok(WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned());
    }
    let line = line_at_end(&bytes[..fault.valid_up_to()]);
    Err(format!(
        "line {line} is not UTF-8, and the file is not Windows-1252 either; save it as UTF-8"
    ))
}

fn line_at_end(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| **byte == b'\n').count() + 1
}
