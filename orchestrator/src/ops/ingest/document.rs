//! A log, report or table that has been read, and is ready to be stored.

use muster_protocol::blob::Blob;
use muster_transcript::{IndexedSession, table, test_report::TestReport};

use crate::{
    model::{packed::Packed, place::Place},
    store::imported_files::Kind,
};

pub struct Document {
    pub(super) blob: Blob,
    pub packed: Packed,
    pub(super) content: Content,
    /// Whether its compression broke off, or only its start is kept.
    pub(super) cut: bool,
    pub(super) place: Place,
}

pub(super) enum Content {
    Session(IndexedSession),
    TestReport(TestReport),
    /// A test report that cannot be read, and why.
    BrokenReport(String),
    Table(Vec<table::Row>),
}

impl Document {
    /// Why it will be refused, if reading has shown that.
    pub fn flaw(&self) -> Option<String> {
        match &self.content {
            Content::BrokenReport(reason) => Some(reason.clone()),
            _ => None,
        }
    }
}

impl Content {
    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Session(_) => Kind::Session,
            Self::TestReport(_) | Self::BrokenReport(_) => Kind::TestReport,
            Self::Table(_) => Kind::Table,
        }
    }
}
