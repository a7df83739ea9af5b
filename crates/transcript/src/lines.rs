//! Splits a log into lines, holding no more than one in memory.

use std::io::{BufRead, ErrorKind};

use crate::{
    MAX_LINE_BYTES, ReadError,
    damage::{Damage, Line},
};

/// Hands each line that is not blank to `parse`.
pub(crate) fn for_each(
    log: impl BufRead,
    mut parse: impl FnMut(&str) -> Result<Line, ReadError>,
) -> Result<Damage, ReadError> {
    let mut damage = Damage::default();
    // What earlier chunks had of the present line.
    let mut line = Vec::new();

    for_each_chunk(log, |mut chunk| {
        // A crash can leave zeros where line ends were, with a whole entry on either side.
        while let Some(end) = memchr::memchr3(b'\n', b'\r', 0, chunk) {
            if line.is_empty() {
                damage.salvage(&chunk[..end], &mut parse)?;
            } else {
                extend(&mut line, &chunk[..end]);
                damage.salvage(&line, &mut parse)?;
                line.clear();
            }

            chunk = &chunk[end..];
            let ending = if chunk[0] == 0 {
                damage.note();
                chunk.iter().take_while(|&&byte| byte == 0).count()
            } else {
                damage.end_line();
                if chunk.starts_with(b"\r\n") { 2 } else { 1 }
            };
            chunk = &chunk[ending..];
        }
        extend(&mut line, chunk);
        Ok(())
    })?;

    damage.salvage(&line, &mut parse)?;
    damage.end_line();
    Ok(damage)
}

pub(crate) fn for_each_chunk(
    mut log: impl BufRead,
    mut take: impl FnMut(&[u8]) -> Result<(), ReadError>,
) -> Result<(), ReadError> {
    loop {
        match log.fill_buf() {
            Ok([]) => return Ok(()),
            Ok(chunk) => {
                let length = chunk.len();
                take(chunk)?;
                log.consume(length);
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error.into()),
        }
    }
}

/// Keeps just enough of an overlong line to show that it is one.
pub(crate) fn extend(line: &mut Vec<u8>, bytes: &[u8]) {
    let room = MAX_LINE_BYTES + 1 - line.len();
    line.extend_from_slice(&bytes[..bytes.len().min(room)]);
}
