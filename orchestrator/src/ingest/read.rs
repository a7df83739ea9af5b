//! Turns a file into documents: decompressed, redacted, packed and parsed. Everything here blocks.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Seek, Write},
    path::Path,
};

use indicatif::ProgressBar;
use muster_protocol::blob::{self, Blob, MAX_EVIDENCE_BYTES};
use muster_transcript::{
    self as transcript, Kind, Session,
    redact::Redactor,
    store::{Store, StoreError},
    table,
    test_report::{self, TestReport},
};
use tempfile::NamedTempFile;

use super::{
    Place,
    walk::{Candidate, unreadable},
};
use crate::store::blobs::Packed;

const NOT_EVIDENCE: &str = "it is not a session log, a JUnit or TAP report, or a table with the \
                            columns round, commit, host, scenario and outcome";

pub(super) enum Found {
    Document(Box<Document>),
    Unrelated,
    Refused(String),
}

pub(super) struct Document {
    pub blob: Blob,
    pub packed: Packed,
    pub content: Content,
    /// Whether its compression broke off.
    pub cut: bool,
    pub place: Place,
}

pub(super) enum Content {
    Session(Session),
    TestReport(TestReport),
    Table(Vec<table::Row>),
}

/// Why a file is refused, in words for its owner.
type Refusal = Box<dyn std::error::Error>;

pub(super) struct Reader<'a> {
    pub redactor: &'a Redactor,
    pub progress: &'a ProgressBar,
    pub place: Place,
}

impl Reader<'_> {
    /// Sends what the file holds, which for a database is many sessions. None if `send` gave none.
    pub(super) fn read(
        &self,
        file: &Candidate,
        send: &mut impl FnMut(String, Found) -> Option<()>,
    ) -> Option<()> {
        let name = file.path.display().to_string();
        let found = match self.open(file) {
            Ok(Opened::Document(document)) => Found::Document(document),
            Ok(Opened::Unrelated) if file.is_named => Found::Refused(NOT_EVIDENCE.into()),
            Ok(Opened::Unrelated) => Found::Unrelated,
            Ok(Opened::Store { store, sessions, _copy }) => {
                return sessions.iter().try_for_each(|id| {
                    let document = self.session_in(&store, id);
                    send(format!("{name}#{id}"), document.map_or_else(refused, Found::Document))
                });
            }
            Err(refusal) => refused(refusal),
        };
        send(name, found)
    }

    fn open(&self, file: &Candidate) -> Result<Opened, Refusal> {
        let raw = File::open(&file.path).map_err(|error| unreadable(&error))?;
        let mut plain = transcript::decompress(self.progress.wrap_read(raw))?;
        let mut start = Vec::new();
        (&mut plain).take(transcript::SNIFF_BYTES as u64).read_to_end(&mut start)?;
        let whole = (&start[..]).chain(&mut plain);

        let parse: fn(&mut dyn Read) -> Result<Content, Refusal> = match transcript::sniff(&start) {
            Some(Kind::Store) => return open_store(&file.path, &start, whole),
            Some(Kind::Session) => session,
            Some(Kind::TestReport) => |plain| Ok(Content::TestReport(test_report::read(plain)?)),
            Some(Kind::Table) => |plain| Ok(Content::Table(table::read(plain)?)),
            None if start.is_empty() && plain.is_cut() => return Err(CUT.into()),
            None => return Ok(Opened::Unrelated),
        };
        let mut document = self.document(whole, parse)?;
        document.cut = plain.is_cut();
        // The start of a log is still a log, but the start of a table could pass for all of it.
        if document.cut && !matches!(document.content, Content::Session(_)) {
            return Err(CUT.into());
        }
        Ok(Opened::Document(document))
    }

    fn session_in(&self, store: &Store, id: &str) -> Result<Box<Document>, Refusal> {
        let mut log = BufWriter::new(tempfile::tempfile()?);
        store.write_log(id, &mut log)?;
        log.flush()?;
        log.rewind()?;
        self.document(log.get_ref(), session)
    }

    /// What is parsed is what is stored, so no secret reaches a derived row either.
    fn document(
        &self,
        plain: impl Read,
        parse: fn(&mut dyn Read) -> Result<Content, Refusal>,
    ) -> Result<Box<Document>, Refusal> {
        let (mut blob, mut packed) = self.redacted(plain)?;

        // The redactor cannot see into UTF-16, so such a file is kept as UTF-8 if it has a secret.
        let mut start = Vec::new();
        packed.plain()?.take(4).read_to_end(&mut start)?;
        if start.contains(&0) {
            let as_utf8 = blob::pack(
                transcript::transcode(packed.plain()?)?,
                io::sink(),
                MAX_EVIDENCE_BYTES,
            )?;
            let redacted = self.redacted(transcript::transcode(packed.plain()?)?)?;
            if redacted.0 != as_utf8 {
                (blob, packed) = redacted;
            }
        }
        let content = parse(&mut packed.plain()?)?;
        Ok(Box::new(Document { blob, packed, content, cut: false, place: self.place.clone() }))
    }

    fn redacted(&self, plain: impl Read) -> io::Result<(Blob, Packed)> {
        let mut packed = Packed::new();
        let blob = blob::pack(self.redactor.reader(plain), packed.writer(), MAX_EVIDENCE_BYTES)?;
        Ok((blob, packed))
    }
}

const CUT: &str = "its compression breaks off; copy the file again";

enum Opened {
    Document(Box<Document>),
    Store { store: Store, sessions: Vec<String>, _copy: Option<NamedTempFile> },
    Unrelated,
}

fn session(plain: &mut dyn Read) -> Result<Content, Refusal> {
    Ok(Content::Session(transcript::read(plain)?))
}

/// A database is opened where it lies, beside its write-ahead log, unless it is compressed.
fn open_store(path: &Path, start: &[u8], mut plain: impl Read) -> Result<Opened, Refusal> {
    let mut raw_start = Vec::new();
    File::open(path)?.take(start.len() as u64).read_to_end(&mut raw_start)?;
    let is_compressed = raw_start.first() != start.first();
    let copy = is_compressed.then(NamedTempFile::new).transpose()?;
    if let Some(copy) = &copy {
        io::copy(&mut plain, &mut copy.as_file())?;
    }
    match Store::open(copy.as_ref().map_or(path, NamedTempFile::path)) {
        Ok(store) => Ok(Opened::Store { sessions: store.sessions()?, store, _copy: copy }),
        Err(StoreError::NotAStore) => Ok(Opened::Unrelated),
        Err(error) => Err(error.into()),
    }
}

fn refused(refusal: Refusal) -> Found {
    Found::Refused(refusal.to_string())
}
