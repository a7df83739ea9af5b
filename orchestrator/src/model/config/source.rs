//! A config file's text, and the way from a key in it to its line.

use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::Arc,
};

use muster_transcript::{TextError, read_text};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::mistake::Mistake;

pub(super) const MAX_BYTES: u64 = 16 << 20;

#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    pub text: String,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {cause}", path.display())]
pub(super) struct Unreadable {
    path: PathBuf,
    pub cause: TextError,
}

impl Source {
    pub(super) fn read(path: &Path) -> Result<Arc<Self>, Mistake> {
        Self::read_at_most(path, MAX_BYTES).map_err(|unreadable| {
            let remedy = match unreadable.cause {
                TextError::Io(_) => "check the path, or write a config with `muster init`",
                TextError::TooLarge(_) => "move scenarios to files named in `project.scenarios`",
                TextError::Encoding { .. } => "save it as UTF-8",
            };
            Mistake::new(unreadable.to_string(), remedy)
        })
    }

    /// Takes the file as editors save it: with a byte order mark, as UTF-16, or with CRLF line
    /// ends, which would otherwise end up inside multi-line commands.
    pub(super) fn read_at_most(path: &Path, limit: u64) -> Result<Arc<Self>, Unreadable> {
        let text = File::open(path).map_err(TextError::Io).and_then(|file| read_text(file, limit));
        let text = text.map_err(|cause| Unreadable { path: path.to_owned(), cause })?;
        Ok(Arc::new(Self {
            path: path.to_owned(),
            text: text.replace("\r\n", "\n").replace('\r', "\n"),
        }))
    }

    pub(super) fn root(self: &Arc<Self>) -> Place {
        Place { source: Arc::clone(self), path: Vec::new() }
    }
}

/// A value in a config file. Its line is looked up only when there is a mistake to show.
#[derive(Clone, Debug)]
pub struct Place {
    source: Arc<Source>,
    path: Vec<Part>,
}

#[derive(Clone, Debug)]
enum Part {
    Key(String),
    Index(usize),
}

impl Place {
    pub fn key(&self, key: &str) -> Self {
        self.and(Part::Key(key.to_owned()))
    }

    pub fn index(&self, index: usize) -> Self {
        self.and(Part::Index(index))
    }

    pub fn file(&self) -> &Path {
        &self.source.path
    }

    /// Where a path leads that is written here.
    pub(super) fn beside(&self, path: &str) -> PathBuf {
        self.file().parent().unwrap_or(Path::new("")).join(path)
    }

    /// The same for a pattern. Nothing in the name of this file's folder is taken for a wildcard.
    pub(super) fn pattern_beside(&self, pattern: &str) -> PathBuf {
        Path::new(&glob::Pattern::escape(&self.beside("").to_string_lossy())).join(pattern)
    }

    fn and(&self, part: Part) -> Self {
        let mut place = self.clone();
        place.path.push(part);
        place
    }

    /// A mistake at this value, or at the nearest one around it if the file leaves it out.
    pub fn mistake(&self, message: impl Into<String>, remedy: impl Into<String>) -> Mistake {
        self.locate(Mistake::new(message, remedy))
    }

    pub(super) fn locate(&self, mistake: Mistake) -> Mistake {
        let span = DeTable::parse(&self.source.text).map(|table| {
            let document = Spanned::new(0..0, DeValue::Table(table.into_inner()));
            let mut value = &document;
            for part in &self.path {
                let inner = match part {
                    Part::Key(key) => value.get_ref().get(key.as_str()),
                    Part::Index(index) => value.get_ref().get(*index),
                };
                let Some(inner) = inner else { break };
                value = inner;
            }
            value.span()
        });
        mistake.at(&self.source, span.unwrap_or_default())
    }
}
