//! Reads CSV row by row, and refuses a row that passes a limit before it is all in memory.

use std::io::BufRead;

use csv::StringRecord;
use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::limits;

/// A reader of the rows in a stream of CSV text.
pub struct CsvRows<R> {
    text: R,
    parser: Reader,
    /// The cells of the row being read, end to end, and where each of them ends.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// The line on which the latest row starts.
    pub line: u64,
}

impl<R: BufRead> CsvRows<R> {
    pub fn new(text: R, delimiter: u8) -> Self {
        let parser = ReaderBuilder::new().delimiter(delimiter).build();
        CsvRows { text, parser, bytes: vec![0; 1 << 12], ends: vec![0; 32], line: 1 }
    }

    /// Reads the next row into `row`, and returns whether there was one.
    pub fn read(&mut self, row: &mut StringRecord) -> Result<bool, String> {
        if !self.skip_line_ends().map_err(|cause| cause.to_string())? {
            return Ok(false);
        }
        let mut length = 0;
        let mut num_cells = 0;
        loop {
            let text = self.text.fill_buf().map_err(|cause| cause.to_string())?;
            let is_at_end = text.is_empty();
            // A line feed ends the last row, unless a quote is still open.
            let input = if is_at_end { &b"\n"[..] } else { text };
            let (outcome, num_read, num_written, num_ended) = self.parser.read_record(
                input,
                &mut self.bytes[length..],
                &mut self.ends[num_cells..],
            );
            self.text.consume(if is_at_end { 0 } else { num_read });
            length += num_written;
            num_cells += num_ended;
            match outcome {
                ReadRecordResult::Record | ReadRecordResult::End => break,
                ReadRecordResult::InputEmpty if is_at_end => {
                    return Err("the file ends inside a quoted cell, so it is cut short".to_owned());
                }
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => {
                    let start = num_cells.checked_sub(1).map_or(0, |last| self.ends[last]);
                    check_cell(num_cells, length - start)?;
                    if length >= limits::ROW_BYTES {
                        return Err(format!(
                            "it is over the limit of {} MiB",
                            limits::ROW_BYTES >> 20
                        ));
                    }
                    self.bytes.resize(length + length.min(1 << 20), 0);
                }
                ReadRecordResult::OutputEndsFull if num_cells >= limits::COLUMNS => {
                    return Err(format!(
                        "it has over {} cells, which is the limit",
                        limits::COLUMNS
                    ));
                }
                ReadRecordResult::OutputEndsFull => {
                    self.ends.resize(limits::COLUMNS.min(2 * num_cells), 0)
                }
            }
        }
        row.clear();
        let mut start = 0;
        for (at, &end) in self.ends[..num_cells].iter().enumerate() {
            check_cell(at, end - start)?;
            let cell = std::str::from_utf8(&self.bytes[start..end]);
            row.push_field(cell.map_err(|_| "it is not UTF-8; save the file as UTF-8")?);
            start = end;
        }
        Ok(true)
    }

    /// Skips the line ends before a row, and returns whether any text follows them.
    fn skip_line_ends(&mut self) -> std::io::Result<bool> {
        loop {
            let text = self.text.fill_buf()?;
            let length = text.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
            let num_lines = text[..length].iter().filter(|byte| **byte == b'\n').count();
            self.line = self.parser.line() + num_lines as u64;
            self.parser.set_line(self.line);
            if length == 0 {
                return Ok(!text.is_empty());
            }
            self.text.consume(length);
        }
    }
}

/// Refuses a cell that passes the limit on size. `position` counts from 0.
pub fn check_cell(position: usize, length: usize) -> Result<(), String> {
    match length {
        ..=limits::CELL_BYTES => Ok(()),
        _ => Err(format!(
            "cell {} is over the limit of {} MiB",
            position + 1,
            limits::CELL_BYTES >> 20
        )),
    }
}
