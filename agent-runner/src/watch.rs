//! Tells which of the files that match a pattern were written since a moment.

use std::{
    io,
    path::{Path, PathBuf},
};

use muster_protocol::template::Template;

use crate::{
    abort::{Abort, OrError},
    listing::Listing,
    pattern::Pattern,
    runtime::blocking,
    scope::{self, Scope},
};

pub struct Watch {
    pub pattern: Pattern,
    /// The part of the pattern that is named outright. Links are followed there, and nowhere below.
    pub base: PathBuf,
    pub before: Listing,
}

impl Watch {
    /// A relative pattern starts in `folder`.
    pub async fn start(scope: &Scope, pattern: &Template, folder: &Path) -> Result<Self, Abort> {
        let pattern = Pattern::new(pattern, &scope.values())?;
        let base = scope::resolve(folder, &pattern.base)?;
        blocking(move || {
            let mut watch = Self { pattern, base, before: Listing::default() };
            let before = watch.list().or_error(format_args!("{} cannot be listed", watch.pattern));
            watch.before = before?.settled();
            Ok(watch)
        })
        .await
    }

    /// Where the listed files are: the base, with its links resolved.
    pub fn root(&self) -> PathBuf {
        self.base.canonicalize().unwrap_or_else(|_| self.base.clone())
    }

    pub fn written(&self) -> io::Result<Listing> {
        Ok(self.list()?.changed_since(&self.before))
    }

    fn list(&self) -> io::Result<Listing> {
        Listing::matching(&self.root(), &self.pattern)
    }
}
