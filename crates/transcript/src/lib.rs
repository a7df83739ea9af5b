//! Agents' logs, read into one session model.
//!
//! A log is streamed a line at a time and only excerpts are kept, so a large log takes little
//! memory; [`read_whole`] is for those who need every byte. Damage costs the lines that it touches
//! and nothing more.
//!
//! This library is internal to Muster: its Rust API may change in any release.

mod atif;
mod builder;
mod claude_code;
mod codex;
mod compression;
mod damage;
mod encoding;
mod excerpt;
mod facts;
mod fingerprint;
mod json;
mod limits;
mod lines;
mod log;
mod nesting;
mod openclaw;
mod outline;
mod passages;
pub mod redact;
mod session;
mod sniff;
mod start;
pub mod store;
pub mod table;
pub mod test_report;
pub mod walk;
mod whole;

pub use compression::{Plain, decompress};
pub use encoding::{TextError, is_blank, read_text, transcode};
pub use excerpt::{MAX_EXCERPT_CHARS, excerpt};
pub use facts::Facts;
pub use fingerprint::Fingerprint;
pub use json::without_lone_surrogates;
pub use limits::{MAX_LINE_BYTES, MAX_LINES, MAX_LOG_BYTES, MAX_NESTING};
pub use log::{ReadError, measure, read, read_passages, read_whole};
pub use openclaw::WRAPPER;
pub use passages::{Part, Passages};
pub use session::{Call, CallResult, Format, Session, Stop, Tokens, Turn, is_context_overflow};
pub use sniff::{Kind, SNIFF_BYTES, sniff};
pub use start::Start;
pub use whole::{WholeCall, WholeResult, WholeSession, WholeTurn};
