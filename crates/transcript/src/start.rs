//! The start of a file, held in memory to tell the file by and then put back.

use std::io::{self, Cursor, Read};

use crate::{
    Kind, SNIFF_BYTES, encoding,
    outline::Outline,
    sniff::{HEADING_BYTES, opens_with_entry, sniff},
};

const ZEROS: [u8; 4096] = [0; 4096];

/// The first [`SNIFF_BYTES`], with a long run of leading zeros shortened to a block or two. Of a
/// log whose first line tells what it is, only the heading.
pub struct Start {
    skipped_zeros: u64,
    bytes: Vec<u8>,
}

impl Start {
    pub fn read(plain: &mut impl Read) -> io::Result<Self> {
        let (mut skipped_zeros, mut bytes) = (0, Vec::with_capacity(HEADING_BYTES));
        plain.by_ref().take(HEADING_BYTES as u64).read_to_end(&mut bytes)?;
        if opens_with_entry(&bytes) {
            return Ok(Self { skipped_zeros, bytes });
        }
        loop {
            let room = SNIFF_BYTES - bytes.len();
            plain.by_ref().take(room as u64).read_to_end(&mut bytes)?;
            let blocks = bytes.chunks(ZEROS.len()).take_while(|block| *block == ZEROS).count();
            // One block stays, to show that the beginning is lost.
            if blocks <= 1 {
                return Ok(Self { skipped_zeros, bytes });
            }
            skipped_zeros += bytes.drain(..(blocks - 1) * ZEROS.len()).len() as u64;
        }
    }

    pub fn kind(&self) -> Option<Kind> {
        sniff(&self.bytes)
    }

    /// The text in this field, if the file opens with a JSON object that has it.
    pub fn field(&self, name: &str) -> Option<String> {
        Outline::of(&encoding::transcoded(&self.bytes).ok()?).get(name).text()
    }

    /// Whether the whole file is empty or zeros.
    pub fn is_blank(&self) -> bool {
        self.bytes.iter().all(|&byte| byte == 0)
    }

    /// The whole file, given what [`Self::read`] left of it.
    pub fn chain(self, rest: impl Read) -> impl Read {
        io::repeat(0).take(self.skipped_zeros).chain(Cursor::new(self.bytes)).chain(rest)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}
