//! A file as the body of a request.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use reqwest::Body;

/// Up to here a file is read at once. Streamed, each piece costs a trip to another thread.
const SMALL_BYTES: u64 = 64 << 10;

/// Gives its length too. It blocks.
pub fn body_of(path: &Path) -> io::Result<(Body, u64)> {
    let mut file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > SMALL_BYTES {
        return Ok((tokio::fs::File::from_std(file).into(), size));
    }
    let mut content = Vec::new();
    file.read_to_end(&mut content)?;
    Ok((content.into(), size))
}
