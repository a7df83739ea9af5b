//! Keeps the head and the tail of what a command prints.
//!
//! It is redacted before it is cut, since half of a secret cannot be recognised.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, PipeWriter, Read, Write},
    os::unix::fs::FileExt,
    pin::pin,
    time::Duration,
};

use muster_transcript::redact::{self, Redactor};
use tokio::{io::AsyncReadExt, net::unix::pipe::Receiver, time::timeout};

use crate::live::Feed;

pub const MAX_OUTPUT_BYTES: usize = 1 << 20;
const HALF: usize = MAX_OUTPUT_BYTES / 2;
const LOOK_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Default)]
struct Output {
    head: Vec<u8>,
    left_out: u64,
    tail: VecDeque<u8>,
}

impl Output {
    fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(HALF - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(HALF);
        self.tail.drain(..excess);
        self.left_out += excess as u64;
    }

    fn into_bytes(self) -> Vec<u8> {
        let Self { head: mut bytes, left_out, tail } = self;
        if left_out > 0 {
            let limit = MAX_OUTPUT_BYTES >> 20;
            let note = format!("\n[{left_out} bytes left out: the limit is {limit} MiB]\n");
            bytes.extend(note.as_bytes());
        }
        bytes.extend(tail);
        bytes
    }
}

/// Whether this is the head and the tail of a longer output, with the note between them.
pub fn lacks_its_middle(kept: &[u8]) -> bool {
    kept.len() > MAX_OUTPUT_BYTES && kept[HALF..].starts_with(b"\n[")
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The reading end of a command's stream.
pub struct Capture {
    pipe: Receiver,
    redacting: redact::Stream,
    output: Output,
    feed: Feed,
}

impl Capture {
    pub fn pipe(redactor: &Redactor, feed: Feed) -> io::Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        let pipe = Receiver::from_owned_fd(reader.into())?;
        Ok((Self { pipe, redacting: redactor.stream(), output: Output::default(), feed }, writer))
    }

    /// Reads until the pipe closes. Nothing is lost if this is dropped sooner.
    pub async fn pump(&mut self) {
        let mut buffer = Vec::with_capacity(64 << 10);
        while let Ok(1..) = self.pipe.read_buf(&mut buffer).await {
            self.output.push(&self.redacting.push(&buffer));
            self.feed.push(&buffer);
            buffer.clear();
        }
    }

    /// Adds what is in the pipe now, without waiting for more.
    pub fn finish(mut self) -> Vec<u8> {
        let mut rest = Vec::new();
        if let Ok(pipe) = self.pipe.into_nonblocking_fd() {
            // An error here is the pipe running dry while a writer still holds it.
            let _ = File::from(pipe).take(MAX_OUTPUT_BYTES as u64).read_to_end(&mut rest);
        }
        self.output.push(&self.redacting.finish(&rest));
        self.feed.finish(&rest);
        self.output.into_bytes()
    }
}

/// Feeds what `work` writes to the file, while it lasts.
pub async fn following<T>(file: &File, mut feed: Feed, work: impl Future<Output = T>) -> T {
    let (mut work, mut offset, mut buffer) = (pin!(work), 0, vec![0; MAX_OUTPUT_BYTES]);
    loop {
        let look = timeout(LOOK_INTERVAL, &mut work).await;
        // What has just been written is still in memory, so this does not block.
        let read = file.read_at(&mut buffer, offset).unwrap_or(0);
        offset += read as u64;
        feed.push(&buffer[..read]);
        if let Ok(done) = look {
            feed.finish(&[]);
            return done;
        }
    }
}

/// Reads what the file holds now, though a service may go on adding to it.
pub fn from_file(file: File, redactor: &Redactor) -> io::Result<Vec<u8>> {
    let (size, mut output) = (file.metadata()?.len(), Output::default());
    io::copy(&mut redactor.reader(file.take(size)), &mut output)?;
    Ok(output.into_bytes())
}

#[cfg(test)]
mod tests {
    use std::io::Seek;

    use super::*;

    #[test]
    fn only_the_middle_of_long_output_is_left_out() {
        for size in [0, 10, HALF + 1, MAX_OUTPUT_BYTES, MAX_OUTPUT_BYTES + 7] {
            let whole: Vec<u8> = (0..size).map(|index| (index % 251) as u8).collect();
            let expected = if size > MAX_OUTPUT_BYTES {
                let note = b"\n[7 bytes left out: the limit is 1 MiB]\n";
                [&whole[..HALF], note, &whole[HALF + 7..]].concat()
            } else {
                whole.clone()
            };

            assert_eq!(lacks_its_middle(&expected), expected != whole);

            let mut streamed = Output::default();
            whole.chunks(70_001).for_each(|chunk| streamed.push(chunk));
            assert!(streamed.into_bytes() == expected, "{size} bytes through a pipe");

            let mut file = tempfile::tempfile().unwrap();
            file.write_all(&whole).and_then(|()| file.rewind()).unwrap();
            let read = from_file(file, &Redactor::default()).unwrap();
            assert!(read == expected, "{size} bytes in a file");
        }
    }
}
