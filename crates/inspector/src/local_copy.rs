//! Files that stand in for addresses outside a site, so that a page on a CDN works with no network.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};
use url::{Position, Url};

#[derive(Clone)]
pub struct LocalCopy {
    pub address: AddressPattern,
    /// Its ending tells what kind of file it is, where the request does not.
    pub file_name: String,
    pub content: Arc<[u8]>,
}

/// An address in which `*` stands for any run of characters. With no query, it matches any, and
/// it matches either scheme.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct AddressPattern(Url);

impl TryFrom<String> for AddressPattern {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or("not an HTTP URL")?;
        // The slash that parsing adds would keep a last `*` from reaching past the host.
        if text.trim_end().ends_with('*') && url[Position::BeforePath..] == *"/" {
            url.set_path("*");
        }
        Ok(Self(url))
    }
}

impl From<AddressPattern> for String {
    fn from(AddressPattern(url): AddressPattern) -> Self {
        url.into()
    }
}

impl AddressPattern {
    pub fn matches(&self, address: &Url) -> bool {
        let end = if self.0.query().is_some() { Position::AfterQuery } else { Position::AfterPath };
        let (pattern, address) =
            (&self.0[Position::BeforeHost..end], &address[Position::BeforeHost..end]);
        let Some((first, others)) = pattern.split_once('*') else { return pattern == address };
        let (middle, last) = others.rsplit_once('*').unwrap_or(("", others));
        let between = address.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
        between.is_some_and(|between| {
            middle
                .split('*')
                .try_fold(between, |rest, part| Some(rest.split_once(part)?.1))
                .is_some()
        })
    }
}

impl fmt::Debug for LocalCopy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} for {}", self.file_name, self.address.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_whole_addresses_as_a_browser_spells_them() {
        for (pattern, address, matches) in [
            ("https://CDN.example", "https://cdn.example:443/?plugins=forms#top", true),
            ("https://cdn.example", "https://cdn.example/3.4", false),
            ("https://cdn.example", "http://cdn.example/", true),
            ("https://cdn.example*", "https://cdn.example/3.4", true),
            ("https://cdn.example/*", "https://cdn.example/", true),
            ("https://cdn.example/*", "https://cdn.example.other.example/", false),
            ("https://*.example/ui@*/ui.*.js", "https://a.example/ui@18.2/ui.min.js", true),
            ("https://cdn.example/ui@*/ui.js", "https://cdn.example/ui-dom@18/ui.js", false),
            ("https://cdn.example/a*a", "https://cdn.example/a", false),
            (
                "https://cdn.example/css?family=Inter*",
                "https://cdn.example/css?family=Inter:400",
                true,
            ),
            ("https://cdn.example/css?family=Inter*", "https://cdn.example/css?family=Lora", false),
            ("https://cdn.example/café menu.css", "https://cdn.example/caf%C3%A9%20menu.css", true),
        ] {
            let found = AddressPattern::try_from(pattern.to_owned())
                .unwrap()
                .matches(&address.parse().unwrap());
            assert_eq!(found, matches, "{pattern} {address}");
        }
    }
}
