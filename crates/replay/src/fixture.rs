//! A self-contained regression fixture, cut from a session.

mod cut;
mod document;
pub(crate) mod edit;
mod patch;
mod privacy;
mod publication;
mod read;
mod rebuild;
mod scrub;

pub(crate) use self::read::{is_declared_in, recognises};
pub use self::{
    cut::{Choice, CutError},
    document::{Check, Fixture, Gap, Publication, Source},
    read::{MAX_FIXTURE_BYTES, ReadError, Restored, read},
};
