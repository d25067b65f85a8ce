//! How large input may be. Each is far above real use, and keeps a damaged file from using up the machine.

/// The size of a file that is read row by row, once unzipped.
pub const FILE_BYTES: u64 = 1 << 30;
/// The size of a file that is read in one piece, such as a JSON document or a prompt.
pub const DOCUMENT_BYTES: u64 = 64 << 20;
/// The size of all the files in an archive.
pub const ARCHIVE_BYTES: u64 = 8 << 30;
pub const CELL_BYTES: usize = 64 << 20;
/// The size of a CSV row, or a line of JSON Lines.
pub const ROW_BYTES: usize = 96 << 20;
/// The size of one entry of a JSON file that is read entry by entry. A web task holds every page that it visits.
pub const ENTRY_BYTES: usize = 256 << 20;
/// How deeply the elements of a web page may nest. Upstream's XML parser stops here too.
pub const PAGE_DEPTH: usize = 256;
/// The rows in a table, blank ones included. A spreadsheet has 1,048,576 rows and 16,384 columns.
pub const ROWS: usize = 1_100_000;
pub const COLUMNS: usize = 20_000;
/// The actions in an episode or an answer key.
pub const ACTIONS: usize = 10_000;
/// The actions in all the episodes of one file.
pub const ACTIONS_IN_FILE: usize = 6_000_000;
/// The names, values and punctuation marks in an action or a Python list.
pub const TOKENS: usize = 100_000;
/// The values in a JSON document, or a line of JSON Lines.
pub const JSON_VALUES: usize = 1_000_000;
/// How deeply the brackets of an action or a list may nest.
pub const NESTING: usize = 100;
/// The size of a suite's own tool, or of a task's check.
pub const SQL_BYTES: usize = 64 << 10;
/// The size of a suite's own table, which is copied for each call that names it.
pub const OWN_TABLE_BYTES: usize = 4 << 20;
/// The different names of runs in a file of labels, each of which is looked up whenever the store changes.
pub const LABELLED_RUNS: usize = 1000;
/// How many folders down a search for files goes.
pub const FOLDER_DEPTH: usize = 16;
