//! Stores one document, unless the same is stored already.

use std::collections::HashMap;

use muster_transcript::table::Row;
use sqlx::Connection;

use super::{
    Stored,
    document::{Content, Document},
    grown::{self, Version},
};
use crate::{
    model::place::Place,
    store::{
        self, BATCH_ROWS, Db, blobs,
        imported_files::{self, Kind, NewFile},
        imported_results::{self, Numbered},
        sessions, test_reports,
    },
};

/// How a file came.
#[derive(Clone, Copy)]
pub struct Arrival {
    /// A campaign that was only read off a path does not make a table's rows new, or a copy of a
    /// folder would count twice in a baseline. One that was chosen does.
    pub is_campaign_chosen: bool,
    /// Every host's CI may send a `report.xml`, so such a path does not tell one file from another.
    pub is_sent: bool,
}

/// The inner error is why the document is refused.
pub async fn keep(
    db: &mut Db,
    path: &str,
    Document { blob, mut packed, mut content, cut, place }: Document,
    Arrival { is_campaign_chosen, is_sent }: Arrival,
) -> store::Result<Result<Stored, String>> {
    let kind = content.kind();
    let place = match kind {
        Kind::Session | Kind::TestReport => place,
        // Its rows say where they belong.
        Kind::Table => Place { campaign: place.campaign, ..Place::default() },
    };
    let opening = (kind == Kind::Session).then(|| grown::opening(&mut packed)).transpose()?;
    let file = NewFile {
        digest: blob.digest,
        opening,
        kind,
        path,
        is_known_by_path: !is_sent,
        cut,
        place: &place,
    };
    let mut stored = Stored::new(&file);

    let mut tx = db.begin().await?;
    imported_files::lock(&mut tx).await?;
    // Asked before the file is placed, or it would find itself.
    let has_like = kind == Kind::TestReport && imported_files::has_like(&mut tx, &file).await?;
    let mut versions = Vec::new();
    if let Content::Session(indexed) = &content {
        (versions, packed) =
            grown::other_versions(&mut tx, &file, indexed.session.format, blob, packed).await?;
    }
    for version in &versions {
        if let Version::Longer(id) = *version {
            return Ok(Ok(Stored { id, ..stored }));
        }
    }
    blobs::insert(&mut tx, blob, packed).await?;
    for version in versions {
        if let Version::Shorter(earlier) = version {
            imported_files::replace(&mut tx, earlier, &file).await?;
            sessions::delete_if_unused(&mut tx, earlier).await?;
            stored.replaces = Some(earlier);
        }
    }
    let id = imported_files::place_file(&mut tx, &file).await?;

    stored.duplicate = match &mut content {
        Content::Session(indexed) => {
            stored.damaged_lines = indexed.session.damaged_lines;
            !sessions::insert(&mut tx, blob.digest, indexed).await?
        }
        Content::TestReport(report) => {
            stored.tests.get_or_insert_default().add(blob.digest, report);
            test_reports::insert(&mut tx, blob.digest, report).await?;
            has_like
        }
        // Kept all the same, so that its round does not pass on the reports beside it.
        Content::BrokenReport(reason) => return tx.commit().await.map(|()| Err(reason.clone())),
        Content::Table(rows) => {
            for batch in numbered(rows).chunks(BATCH_ROWS) {
                match new_rows(&mut tx, batch, &place.campaign, is_campaign_chosen).await? {
                    Ok(new) => {
                        imported_results::insert_results(&mut tx, id, &new).await?;
                        stored.results += new.len();
                        stored.place.round =
                            new.last().map(|(row, _)| row.round.clone()).or(stored.place.round);
                    }
                    Err(reason) => return Ok(Err(reason)),
                }
            }
            if stored.results == 0 {
                return Ok(Ok(stored));
            }
            false
        }
    };
    tx.commit().await?;
    Ok(Ok(stored))
}

/// Rows for one cell and one minute are its attempts, counted from 1.
fn numbered(rows: &[Row]) -> Vec<Numbered<'_>> {
    let mut attempts: HashMap<_, i32> = HashMap::new();
    let number = |row| {
        let Row { round, host, scenario, started_at, .. }: &Row = row;
        let minute = started_at.map(|time| time.timestamp() / 60);
        let attempt = attempts.entry((round, host, scenario, minute)).or_default();
        *attempt += 1;
        (row, *attempt)
    };
    rows.iter().map(number).collect()
}

/// Tables are saved again and grow, so they are compared row by row. Stored history is never
/// rewritten: a row that contradicts it is an error.
async fn new_rows<'a>(
    db: &mut Db,
    rows: &[Numbered<'a>],
    campaign: &str,
    is_chosen: bool,
) -> store::Result<Result<Vec<Numbered<'a>>, String>> {
    let mut is_new = vec![true; rows.len()];
    for stored in imported_results::counterparts(db, rows).await? {
        let (row, _) = rows[stored.index];
        let same_commit =
            stored.commit.starts_with(&row.commit) || row.commit.starts_with(&stored.commit);
        let agrees = same_commit && stored.outcome == row.outcome;
        if stored.campaign == campaign && !agrees {
            return Ok(Err(format!(
                "line {}: {} on {} in {campaign}/{} is already stored as {} at {}; if this is other \
                 history, give it a --campaign of its own",
                row.line, row.scenario, row.host, row.round, stored.outcome, stored.commit,
            )));
        }
        is_new[stored.index] &= !(agrees && (stored.campaign == campaign || !is_chosen));
    }
    Ok(Ok(rows.iter().zip(is_new).filter_map(|(row, is_new)| is_new.then_some(*row)).collect()))
}
