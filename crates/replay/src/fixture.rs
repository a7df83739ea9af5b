//! A self-contained regression fixture, cut from a session.

mod document;
mod read;

pub use self::{
    document::{Check, Fixture, Gap, Publication, Source},
    read::{MAX_FIXTURE_BYTES, ReadError, Restored, read, recognises},
};
