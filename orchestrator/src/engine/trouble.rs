//! For loops that try again and again, and should log a trouble only when it changes.

/// What went wrong at the last try, if anything did.
#[derive(Default)]
pub struct LastTrouble(Option<String>);

impl LastTrouble {
    /// Takes how a try went, and gives its trouble unless the try before had the same.
    pub fn update(&mut self, trouble: Option<String>) -> Option<&str> {
        let is_new = self.0 != trouble;
        self.0 = trouble;
        self.0.as_deref().filter(|_| is_new)
    }

    /// The same, and warns that a new trouble is the cause of `failure`.
    pub fn warn(&mut self, failure: &str, trouble: Option<impl ToString>) {
        if let Some(new) = self.update(trouble.map(|trouble| trouble.to_string())) {
            tracing::warn!("{failure} for now: {new}");
        }
    }

    pub fn clear(&mut self) {
        self.0 = None;
    }

    pub fn is_ongoing(&self) -> bool {
        self.0.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trouble_is_news_when_it_begins_changes_or_comes_back() {
        let mut last = LastTrouble::default();
        for (trouble, news) in [
            (Some("down"), Some("down")),
            (Some("down"), None),
            (Some("full"), Some("full")),
            (None, None),
            (Some("full"), Some("full")),
        ] {
            assert_eq!(last.update(trouble.map(Into::into)), news);
            assert_eq!(last.is_ongoing(), trouble.is_some());
        }
    }
}
