//! Replaces secrets with [`REDACTED`], and leaves every other byte as it is.
//!
//! It works on bytes and knows no format. JSON, XML and CSV stay valid because no shape takes in
//! a delimiter, or half of an escape. UTF-16 stays UTF-16.

mod pass;
mod shapes;
mod spellings;
#[cfg(test)]
mod tests;
mod unfinished;
mod wide;

use std::{
    collections::VecDeque,
    env,
    io::{self, Read},
    sync::Arc,
};

use self::pass::{Finder, Pass};

pub const REDACTED: &str = "[REDACTED]";

/// A shorter value is ignored: it would turn up in ordinary text, and be given away by doing so.
pub const MIN_SECRET_BYTES: usize = 8;

/// A longer token or key may not be recognised whole. Given values have no such limit.
pub const MAX_TOKEN_BYTES: usize = 32 << 10;

const READ_BYTES: usize = 64 << 10;

/// Nothing is compiled until there is text to redact.
#[derive(Clone, Default)]
pub struct Redactor {
    values: Option<Arc<Finder>>,
    beginnings: Option<Arc<Finder>>,
}

impl Redactor {
    /// Redacts these values, and the common shapes of token.
    pub fn new(secret_values: impl IntoIterator<Item = String>) -> Self {
        let values = spellings::worth_finding(secret_values);
        Self {
            beginnings: spellings::finder_of_beginnings(&values).map(Arc::new),
            values: spellings::finder(&values).map(Arc::new),
        }
    }

    /// As [`Self::new`], with the values of these variables.
    pub fn from_environment(names: &[String]) -> Self {
        Self::new(values_of(names))
    }

    pub fn reader<R: Read>(&self, plain: R) -> impl Read + use<R> {
        let (chunk, ready) = (vec![0; READ_BYTES], VecDeque::new());
        Reader { plain, stream: Some(self.stream()), chunk, ready }
    }

    /// For text that is pushed and not pulled.
    pub fn stream(&self) -> Stream {
        // Values go first, because one may hold a token and more that is just as secret.
        let finders = self.values.iter().chain(&*shapes::FINDERS);
        Stream(finders.cloned().map(Pass::new).collect())
    }

    pub fn bytes(&self, plain: &[u8]) -> Vec<u8> {
        self.stream().finish(plain)
    }

    pub fn text(&self, plain: &str) -> String {
        String::from_utf8_lossy(&self.bytes(plain.as_bytes())).into_owned()
    }
}

/// The values of those of these environment variables that are set.
pub fn values_of(names: &[String]) -> impl Iterator<Item = String> {
    let values = |name: &String| {
        let whole = env::var(name).unwrap_or_default();
        // By OpenTelemetry's convention, such a variable is a list of `name=secret`.
        let headers = whole.split(',').filter(|_| name.ends_with("_HEADERS"));
        let parts = headers.filter_map(|header| Some(header.split_once('=')?.1.trim().to_owned()));
        parts.chain([whole.clone()]).filter(|value| !value.is_empty()).collect::<Vec<_>>()
    };
    names.iter().flat_map(values)
}

/// One text on its way through a [`Redactor`].
pub struct Stream(Vec<Pass>);

impl Stream {
    /// Takes more of the text, and gives the redacted bytes that what follows cannot change.
    pub fn push(&mut self, plain: &[u8]) -> Vec<u8> {
        self.0.iter_mut().fold(plain.to_vec(), |text, pass| pass.push(&text))
    }

    /// Takes the end of the text, and gives all that was held back.
    pub fn finish(self, plain: &[u8]) -> Vec<u8> {
        self.0.into_iter().fold(plain.to_vec(), |text, pass| pass.finish(&text))
    }
}

struct Reader<R> {
    plain: R,
    /// Gone once `plain` has ended.
    stream: Option<Stream>,
    chunk: Vec<u8>,
    ready: VecDeque<u8>,
}

impl<R: Read> Read for Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.is_empty()
            && let Some(stream) = &mut self.stream
        {
            let redacted = match self.plain.read(&mut self.chunk)? {
                0 => self.stream.take().map(|stream| stream.finish(&[])).unwrap_or_default(),
                read => stream.push(&self.chunk[..read]),
            };
            self.ready = redacted.into();
        }
        self.ready.read(buffer)
    }
}
