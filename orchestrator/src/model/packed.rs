//! A blob's compressed bytes, on their way to or from the database.

use std::{
    io::{self, Read, Seek, Write},
    iter,
};

use muster_protocol::blob::{self, Blob};
use tempfile::SpooledTempFile;

pub const CHUNK_BYTES: usize = 1 << 20;

/// In memory while they are few, and on disk past that.
pub struct Packed(SpooledTempFile);

impl Packed {
    pub fn new() -> Self {
        Self(SpooledTempFile::new(CHUNK_BYTES))
    }

    /// Compresses and names the content. It blocks.
    pub fn of(plain: impl Read, limit: u64) -> io::Result<(Blob, Self)> {
        let mut packed = Self::new();
        Ok((blob::pack(plain, &mut packed.0, limit)?, packed))
    }

    pub fn writer(&mut self) -> &mut impl Write {
        &mut self.0
    }

    /// Checks the compression and names the content. It reads everything, so it blocks.
    pub fn measure(&mut self, limit: u64) -> io::Result<Blob> {
        self.0.rewind()?;
        blob::unpack(&mut self.0, io::sink(), limit)
    }

    pub fn plain(&mut self) -> io::Result<impl Read> {
        self.0.rewind()?;
        blob::reader(&mut self.0)
    }

    pub fn into_plain(mut self) -> io::Result<impl Read> {
        self.0.rewind()?;
        blob::reader(self.0)
    }

    pub fn into_chunks(mut self) -> io::Result<impl Iterator<Item = io::Result<Vec<u8>>>> {
        self.0.rewind()?;
        let chunks = iter::repeat_with(move || self.next_chunk());
        Ok(chunks.take_while(|chunk| !chunk.as_ref().is_ok_and(Vec::is_empty)))
    }

    fn next_chunk(&mut self) -> io::Result<Vec<u8>> {
        let mut chunk = Vec::new();
        (&mut self.0).take(CHUNK_BYTES as u64).read_to_end(&mut chunk).map(|_| chunk)
    }
}
