//! Undoes gzip and zstd, keeping all that comes before a cut.

use std::io::{self, BufReader, Chain, Cursor, ErrorKind, Read};

use flate2::read::MultiGzDecoder;

use crate::{MAX_LOG_BYTES, ReadError};

const MAGIC_BYTES: u64 = 4;

/// A decoder that meets corruption drops what it decoded in the same call, so calls are kept small.
const STRIDE_BYTES: usize = 4 << 10;

/// Recognises gzip and zstd by their first bytes, and passes anything else through.
pub fn decompress<R: Read>(mut raw: R) -> io::Result<Plain<R>> {
    let mut magic = Vec::new();
    raw.by_ref().take(MAGIC_BYTES).read_to_end(&mut magic)?;
    let source = Source { bytes: Cursor::new(magic.clone()).chain(raw), failed: false };

    let decoder = match magic[..] {
        [0x1f, 0x8b, ..] => Decoder::Gzip(Box::new(MultiGzDecoder::new(source))),
        // The second is a skippable frame, with which pzstd begins.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            Decoder::Zstd(zstd::Decoder::new(source)?)
        }
        _ => Decoder::None(source),
    };
    Ok(Plain { decoder, length: 0, is_cut: false })
}

/// A file's plain bytes. Past [`MAX_LOG_BYTES`], reading fails with [`ErrorKind::FileTooLarge`].
pub struct Plain<R> {
    decoder: Decoder<R>,
    length: u64,
    is_cut: bool,
}

enum Decoder<R> {
    None(Source<R>),
    Gzip(Box<MultiGzDecoder<Source<R>>>),
    Zstd(zstd::Decoder<'static, BufReader<Source<R>>>),
}

/// Remembers a failure of its own, which a decoder passes on just as it reports corruption.
struct Source<R> {
    bytes: Chain<Cursor<Vec<u8>>, R>,
    failed: bool,
}

impl<R> Plain<R> {
    pub fn is_compressed(&self) -> bool {
        !matches!(self.decoder, Decoder::None(_))
    }

    /// Whether the bytes ended early, because the compressed stream was cut or corrupt.
    pub fn is_cut(&self) -> bool {
        self.is_cut
    }
}

impl<R: Read> Read for Plain<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_cut || buffer.is_empty() {
            return Ok(0);
        }
        let stride = ..buffer.len().min(STRIDE_BYTES);
        let (read, source) = match &mut self.decoder {
            Decoder::None(source) => (source.read(buffer), &*source),
            Decoder::Gzip(gzip) => (gzip.read(&mut buffer[stride]), gzip.get_ref()),
            Decoder::Zstd(zstd) => (zstd.read(&mut buffer[stride]), zstd.get_ref().get_ref()),
        };
        self.is_cut = read.is_err() && !source.failed;
        let count = if self.is_cut { 0 } else { read? };

        self.length += count as u64;
        if self.length > MAX_LOG_BYTES {
            return Err(io::Error::new(ErrorKind::FileTooLarge, ReadError::TooLarge));
        }
        Ok(count)
    }
}

impl<R: Read> Read for Source<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.bytes.read(buffer);
        self.failed = read.is_err();
        read
    }
}
