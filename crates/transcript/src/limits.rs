//! The limits on a log, beside [`Session::MAX_ITEMS`](crate::Session::MAX_ITEMS).

/// A longer log is refused. Compression does not count.
pub const MAX_LOG_BYTES: u64 = 512 << 20;

/// A log with more lines is refused.
pub const MAX_LINES: usize = 5_000_000;

/// A longer line, ATIF step or row of a store is left out, and counted as damage.
pub const MAX_LINE_BYTES: usize = 16 << 20;

/// A line or ATIF step whose JSON is nested deeper is left out, and counted as damage.
pub const MAX_NESTING: usize = 1000;
