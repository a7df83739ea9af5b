//! Turns a file into documents: decompressed, redacted, packed and parsed. Everything here blocks.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Seek, Write},
    path::Path,
};

use indicatif::ProgressBar;
use muster_protocol::blob::MAX_EVIDENCE_BYTES;
use muster_transcript as transcript;
use muster_transcript::{
    Kind, Plain, Start,
    redact::Redactor,
    store::{Store, StoreError},
    table, test_report,
    walk::{Candidate, unreadable},
};

use super::document::{Content, Document};
use crate::{
    model::{packed::Packed, place::Place},
    store::imported_files,
};

const NOT_EVIDENCE: &str = "it is not a session log, a JUnit or TAP report, or a table with the \
                            columns round, commit, host, scenario and outcome";
const CUT: &str = "its compression breaks off or is damaged; copy the file again";
const BLANK_REPORT: &str = "the report is empty or all zeros; have the test tool write it again";

pub(super) enum Found {
    Document(Box<Document>),
    Unrelated,
    Refused(String),
}

/// Why a file is refused, in words for its owner.
pub(super) type Refusal = Box<dyn std::error::Error>;

pub(super) struct Reader<'a> {
    pub redactor: &'a Redactor,
    pub progress: &'a ProgressBar,
    pub place: Place,
    /// Whether the file is what was left of a cut one, packed again.
    pub was_cut: bool,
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
            Ok(Opened::Store { store, sessions }) => {
                return sessions.iter().try_for_each(|id| {
                    let document = self.session_in(&store, id);
                    send(format!("{name}#{id}"), document.map_or_else(refused, Found::Document))
                });
            }
            Err(refusal) => refused(refusal),
        };
        send(name, found)
    }

    /// For a file whose kind is known already.
    pub(super) fn read_as(
        &self,
        kind: imported_files::Kind,
        path: &Path,
    ) -> Result<Box<Document>, Refusal> {
        let mut plain = transcript::decompress(File::open(path)?)?;
        let start = Start::read(&mut plain)?;
        match kind {
            imported_files::Kind::Session => self.log(path, start, plain),
            imported_files::Kind::TestReport => self.test_report(start, plain),
            imported_files::Kind::Table => self.table(start, plain),
        }
    }

    fn open(&self, file: &Candidate) -> Result<Opened, Refusal> {
        let raw = File::open(&file.path).map_err(|error| unreadable(&error))?;
        let mut plain = transcript::decompress(self.progress.wrap_read(raw))?;
        let start = Start::read(&mut plain)?;

        let document = match start.kind() {
            Some(Kind::Store) => return open_store(&file.path),
            Some(Kind::Session) => self.log(&file.path, start, plain),
            Some(Kind::TestReport) => self.test_report(start, plain),
            Some(Kind::Table) => self.table(start, plain),
            None if !start.is_blank() => return Ok(Opened::Unrelated),
            // What a test tool leaves when it, or its host, dies.
            None if is_named_as_report(&file.path) => self.test_report(start, plain),
            None if plain.is_cut() => Err(CUT.into()),
            None => return Ok(Opened::Unrelated),
        };
        document.map(Opened::Document)
    }

    /// The start of a log is still a log, so a cut one is kept.
    fn log(
        &self,
        path: &Path,
        start: Start,
        mut rest: Plain<impl Read>,
    ) -> Result<Box<Document>, Refusal> {
        // A bomb is refused before the costly work. A pipe cannot be read twice.
        if rest.is_compressed() && path.is_file() {
            transcript::measure(transcript::decompress(File::open(path)?)?)?;
        }
        let mut document = self.document(start.chain(&mut rest), session)?;
        document.cut = self.was_cut || rest.is_cut();
        Ok(document)
    }

    /// One that cannot be read is a document all the same, since it must fail its round.
    fn test_report(
        &self,
        start: Start,
        mut rest: Plain<impl Read>,
    ) -> Result<Box<Document>, Refusal> {
        let is_blank = start.is_blank();
        let mut whole = start.chain(&mut rest).take(test_report::MAX_REPORT_BYTES + 1);
        let mut document = self.document(&mut whole, |plain| {
            let broken = |error: test_report::Error| Content::BrokenReport(error.to_string());
            Ok(test_report::read(plain).map_or_else(broken, Content::TestReport))
        })?;
        let is_too_large = whole.limit() == 0;
        drop(whole);

        document.cut = self.was_cut || rest.is_cut();
        if document.cut {
            document.content = Content::BrokenReport(CUT.into());
        } else if is_blank {
            document.content = Content::BrokenReport(BLANK_REPORT.into());
        } else if is_too_large {
            document.content = Content::BrokenReport(test_report::Error::TooLarge.to_string());
            // Redaction may have brought its start under the limit, where that would pass for the whole.
            document.cut = true;
        }
        Ok(document)
    }

    /// The start of a table could pass for all of it, so a cut one is refused.
    fn table(&self, start: Start, mut rest: Plain<impl Read>) -> Result<Box<Document>, Refusal> {
        let mut whole = Vec::new();
        start.chain(&mut rest).take(table::MAX_TABLE_BYTES + 1).read_to_end(&mut whole)?;
        if whole.len() as u64 > table::MAX_TABLE_BYTES {
            return Err(table::Error::TooLarge.into());
        }
        if self.was_cut || rest.is_cut() {
            return Err(CUT.into());
        }
        self.document(io::Cursor::new(whole), |plain| Ok(Content::Table(table::read(plain)?)))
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
        let (blob, mut packed) = Packed::of(self.redactor.reader(plain), MAX_EVIDENCE_BYTES)?;
        let content = parse(&mut packed.plain()?)?;
        Ok(Box::new(Document { blob, packed, content, cut: false, place: self.place.clone() }))
    }
}

enum Opened {
    Document(Box<Document>),
    Store { store: Store, sessions: Vec<String> },
    Unrelated,
}

fn session(plain: &mut dyn Read) -> Result<Content, Refusal> {
    Ok(Content::Session(transcript::read_indexed(plain)?))
}

fn is_named_as_report(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    let name = name.trim_end_matches(".gz").trim_end_matches(".zst");
    matches!(name.rsplit_once('.'), Some((_, "xml" | "tap")))
}

fn open_store(path: &Path) -> Result<Opened, Refusal> {
    match Store::open(path) {
        Ok(store) => Ok(Opened::Store { sessions: store.sessions()?, store }),
        Err(StoreError::NotAStore) => Ok(Opened::Unrelated),
        Err(error) => Err(error.into()),
    }
}

fn refused(refusal: Refusal) -> Found {
    Found::Refused(refusal.to_string())
}
