//! How large input may be. Each is far above real use, and keeps a damaged file from using up the machine.

/// Of a file, once unzipped.
pub const FILE_BYTES: u64 = 1 << 30;
/// Of all the files in an archive.
pub const ARCHIVE_BYTES: u64 = 8 << 30;
pub const CELL_BYTES: usize = 64 << 20;
/// In an episode or an answer key.
pub const ACTIONS: usize = 10_000;
/// Of brackets in an action or a list.
pub const NESTING: usize = 100;
