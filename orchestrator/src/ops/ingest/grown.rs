//! Finds the earlier ingest of a log that has grown since.

use std::io::{self, BufRead, BufReader, Read};

use muster_protocol::{
    Digest,
    blob::{self, Blob},
};
use muster_runner::runtime::blocking;
use muster_transcript::{Format, Origin, read_origin};

use crate::{
    model::packed::Packed,
    store::{
        self, Db, blobs,
        imported_files::{self, NewFile},
    },
};

const MAX_OPENING_BYTES: u64 = 4096;

/// A stored log of the same session.
pub(super) enum Version {
    Shorter(Digest),
    Longer(Digest),
}

/// Names the log's first line, which has its session's id or time and stays as it grows.
pub(super) fn opening(log: &mut Packed) -> io::Result<Digest> {
    let mut line = Vec::new();
    BufReader::new(log.plain()?.take(MAX_OPENING_BYTES)).read_until(b'\n', &mut line)?;
    Ok(Digest::of(line.trim_ascii()))
}

/// Gives the log back.
pub(super) async fn other_versions(
    db: &mut Db,
    file: &NewFile<'_>,
    format: Format,
    blob: Blob,
    mut log: Packed,
) -> store::Result<(Vec<Version>, Packed)> {
    let mut versions = Vec::new();
    for other in imported_files::logs_like(db, file).await? {
        let mut stored = blobs::get(db, other.digest).await?;
        let is_shorter = other.size < blob.size;
        let is_version;
        (is_version, log) = blocking(move || {
            let is_version = match is_shorter {
                true => goes_on_from(&mut log, &mut stored, other, format),
                false => goes_on_from(&mut stored, &mut log, blob, format),
            };
            (is_version, log)
        })
        .await;
        let version = if is_shorter { Version::Shorter } else { Version::Longer };
        versions.extend(is_version?.then(|| version(other.digest)));
    }
    Ok((versions, log))
}

fn goes_on_from(
    longer: &mut Packed,
    shorter: &mut Packed,
    start: Blob,
    format: Format,
) -> io::Result<bool> {
    if format != Format::Atif {
        return Ok(blob::name(longer.plain()?.take(start.size), start.size)? == start);
    }
    // It is one document, which is written anew with each step.
    let (longer, shorter) = (read_origin(longer.plain()?), read_origin(shorter.plain()?));
    let (Ok(Origin { id: Some(id), prompts, .. }), Ok(shorter)) = (longer, shorter) else {
        return Ok(false);
    };
    Ok(shorter.id == Some(id) && prompts.starts_with(&shorter.prompts))
}
