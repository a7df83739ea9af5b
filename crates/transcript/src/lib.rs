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
mod indexed;
mod json;
mod limits;
mod lines;
mod log;
mod nesting;
mod openclaw;
mod origin;
mod outline;
mod passages;
mod qwen_code;
mod reasoning;
pub mod redact;
mod session;
mod sniff;
mod start;
pub mod store;
pub mod table;
pub mod terminal;
pub mod test_report;
mod trouble;
pub mod walk;
mod whole;

pub use compression::{Plain, decompress};
pub use encoding::{TextError, is_blank, read_text, text_of, transcode};
pub use excerpt::{MAX_EXCERPT_CHARS, excerpt, one_line};
pub use facts::{Facts, UNTOLD_STATUS};
pub use fingerprint::Fingerprint;
pub use indexed::{IndexedSession, LongFailure, LongFailures};
pub use json::without_lone_surrogates;
pub use limits::{MAX_LINE_BYTES, MAX_LINES, MAX_LOG_BYTES, MAX_NESTING};
pub use log::{
    ReadError, Subagent, measure, read, read_indexed, read_origin, read_passages, read_whole,
    read_with_subagents,
};
pub use openclaw::WRAPPER;
pub use origin::Origin;
pub use passages::{Part, Passages};
pub use reasoning::{has_reasoning_tag, without_reasoning};
pub use session::{Call, CallResult, FailedResponse, Format, Session, Stop, Tokens, Turn};
pub use sniff::{Kind, SNIFF_BYTES, sniff};
pub use start::Start;
pub use trouble::{Trouble, is_missing_tool};
pub use whole::{WholeCall, WholeResult, WholeSession, WholeTurn};
