//! Presents a snapshot as a web site, with an origin of its own and no server.

use mime_guess::mime;
use muster_protocol::{Digest, Snapshot};
use percent_encoding::percent_decode_str;

/// How many hexadecimal digits of the digest make a site's id.
const ID_DIGITS: usize = 24;

pub(crate) struct Site<'a> {
    snapshot: &'a Snapshot,
    pub digest: Digest,
    pub id: String,
    pub url: String,
}

pub(crate) struct File<'a> {
    pub content_type: String,
    pub content: &'a [u8],
}

impl<'a> Site<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let digest = snapshot.digest();
        let id = format!("site-{digest:.ID_DIGITS$}");
        // Under `.localhost` a page is a secure context, as it would be once published.
        Self { snapshot, digest, url: format!("http://{id}.localhost/"), id }
    }

    pub fn owns(&self, url: &str) -> bool {
        url.starts_with(&self.url)
    }

    pub fn file(&self, url: &str) -> Option<File<'a>> {
        let path = url.strip_prefix(&self.url)?.split(['?', '#']).next()?;
        let mut path = percent_decode_str(path).decode_utf8().ok()?.into_owned();
        if path.is_empty() || path.ends_with('/') {
            path.push_str(Snapshot::ENTRY);
        }

        let media_type = mime_guess::from_path(&path).first_or_octet_stream();
        let charset = if media_type.type_() == mime::TEXT { "; charset=utf-8" } else { "" };
        let content = self.snapshot.file(&path)?;
        Some(File { content_type: format!("{media_type}{charset}"), content })
    }
}
