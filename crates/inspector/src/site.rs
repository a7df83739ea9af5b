//! What is inspected: a snapshot or a URL, and the steps that come before any check of it.

use std::fmt;

use mime_guess::mime;
use muster_protocol::{Snapshot, browser::Step};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::{Fault, LocalCopy, devtools::network::Resource, explain::excerpt, secrets::Secrets};

#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    source: Source<'a>,
    setup: Option<&'a Setup>,
    outside: &'a Outside,
}

/// What comes of a request for something outside the site. None ever reaches the network.
#[derive(Clone, Debug)]
pub enum Outside {
    /// It gets the first copy that matches, or else is blocked and listed.
    Tolerated(Vec<LocalCopy>),
    /// It is blocked, and fails the inspection: the page must be self-contained.
    Forbidden,
}

static NO_COPIES: Outside = Outside::Tolerated(Vec::new());

#[derive(Clone, Copy, Debug)]
enum Source<'a> {
    Snapshot(&'a Snapshot),
    Url(&'a Url),
}

/// Steps that are taken first, such as a login. They are in no receipt or screenshot.
#[derive(Clone, Default)]
pub struct Setup {
    pub steps: Vec<Step>,
    /// Redacted from every text that comes back from the page, and masked in screenshots.
    pub secrets: Vec<String>,
}

impl<'a> Site<'a> {
    /// Served under an origin of its own, with no server and no network.
    pub fn snapshot(snapshot: &'a Snapshot) -> Self {
        Self { source: Source::Snapshot(snapshot), setup: None, outside: &NO_COPIES }
    }

    /// The page may reach this URL's origin, and nothing else.
    pub fn url(url: &'a Url) -> Self {
        Self { source: Source::Url(url), setup: None, outside: &NO_COPIES }
    }

    pub fn after(self, setup: &'a Setup) -> Self {
        Self { setup: Some(setup), ..self }
    }

    pub fn with_outside(self, outside: &'a Outside) -> Self {
        Self { outside, ..self }
    }

    pub fn as_snapshot(self) -> Option<&'a Snapshot> {
        match self.source {
            Source::Snapshot(snapshot) => Some(snapshot),
            Source::Url(_) => None,
        }
    }

    pub(crate) fn setup_steps(self) -> &'a [Step] {
        self.setup.map_or(&[], |setup| &setup.steps)
    }

    pub(crate) fn origin(self) -> Origin {
        let secrets = Secrets::new(self.setup.map_or(&[], |setup| &setup.secrets));
        let home = match self.source {
            Source::Snapshot(snapshot) => SiteSource::Snapshot(snapshot.clone()),
            Source::Url(url) => SiteSource::Server(url.clone()),
        };
        Origin { home, outside: self.outside.clone(), secrets }
    }

    /// What can be told without a browser.
    pub(crate) fn check(self) -> Result<(), Fault> {
        for (index, step) in self.setup_steps().iter().enumerate() {
            step.validate().map_err(|invalid| Fault::InvalidSetup(invalid.in_step(index)))?;
        }
        let Source::Url(url) = self.source else { return Ok(()) };
        // Chromium reads the host as a rule, in which other characters have meanings.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || ".-_[:]".contains(c);
        let cause = if !matches!(url.scheme(), "http" | "https") {
            "only http and https addresses can be inspected"
        } else if !url.host_str().is_some_and(|h| !h.starts_with('.') && h.chars().all(is_plain)) {
            "its host is not a name or an IP address"
        } else {
            return Ok(());
        };
        Err(self.origin().unreachable(url.as_str(), cause))
    }
}

impl fmt::Debug for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Setup").finish_non_exhaustive()
    }
}

/// All that a page may reach, owned so that it can be served while its caller is busy.
pub(crate) struct Origin {
    pub home: SiteSource,
    pub outside: Outside,
    pub secrets: Secrets,
}

pub(crate) enum SiteSource {
    Snapshot(Snapshot),
    Server(Url),
}

pub(crate) struct File<'a> {
    pub content_type: String,
    pub content: &'a [u8],
}

impl<'a> File<'a> {
    fn new(name: &str, content: &'a [u8]) -> Self {
        let media_type = mime_guess::from_path(name).first_or_octet_stream();
        let charset = if media_type.type_() == mime::TEXT { "; charset=utf-8" } else { "" };
        Self { content_type: format!("{media_type}{charset}"), content }
    }
}

impl Origin {
    /// Where the page starts.
    pub fn entry(&self) -> String {
        match &self.home {
            // Under `.localhost` a page is a secure context, as it would be once published.
            SiteSource::Snapshot(snapshot) => format!("http://{}.localhost/", snapshot.site_id()),
            SiteSource::Server(url) => url.to_string(),
        }
    }

    /// The `host:port` that the browser may connect to.
    pub fn server(&self) -> Option<String> {
        let SiteSource::Server(url) = &self.home else { return None };
        Some(format!("{}:{}", url.host_str()?, url.port_or_known_default()?))
    }

    pub fn owns(&self, address: &str) -> bool {
        let SiteSource::Server(own) = &self.home else { return address.starts_with(&self.entry()) };
        // A server's WebSockets are part of its origin.
        let address = address.strip_prefix("ws").map_or(address.into(), |s| format!("http{s}"));
        Url::parse(&address).is_ok_and(|url| url.origin() == own.origin())
    }

    pub fn file(&self, address: &str) -> Option<File<'_>> {
        let SiteSource::Snapshot(snapshot) = &self.home else { return None };
        let path = address.strip_prefix(&self.entry())?.split(['?', '#']).next()?;
        let mut path = percent_decode_str(path).decode_utf8().ok()?.into_owned();
        if path.is_empty() || path.ends_with('/') {
            path.push_str(Snapshot::ENTRY);
        }

        Some(File::new(&path, snapshot.file(&path)?))
    }

    /// A document is never copied: it would have an origin of its own, whose requests the tab might
    /// not see.
    pub fn local_copy(&self, address: &str, kind: Resource) -> Option<File<'_>> {
        let Outside::Tolerated(copies) = &self.outside else { return None };
        let address = Url::parse(address)
            .ok()
            .filter(|_| !matches!(kind, Resource::Document | Resource::WebSocket))?;
        let copy = copies.iter().find(|copy| copy.address.matches(&address))?;
        // A browser ignores these unless they have the right type, whatever the file is called.
        let name = match kind {
            Resource::Script => "copy.js",
            Resource::Stylesheet => "copy.css",
            _ => &copy.file_name,
        };
        Some(File::new(name, &copy.content))
    }

    /// A text of the page's, made fit to keep.
    pub fn quote(&self, text: &str) -> String {
        excerpt(&self.secrets.redact(text))
    }

    /// An address, without its credentials.
    pub fn quote_address(&self, address: &str) -> String {
        let Ok(mut url) = Url::parse(address) else { return self.quote(address) };
        // These fail only for addresses that cannot have credentials.
        url.set_username("").and(url.set_password(None)).ok();
        self.quote(url.as_str())
    }

    pub fn unreachable(&self, address: &str, cause: &str) -> Fault {
        Fault::Unreachable { url: self.quote_address(address), cause: self.quote(cause) }
    }
}
