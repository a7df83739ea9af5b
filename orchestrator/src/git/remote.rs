//! Fetches from a repository that is named by a URL.

use std::time::Duration;

use base64::prelude::*;

use super::{Error, Repository, lock, watchdog::run_unless_silent};

/// A fetch may take any time, as long as it gets somewhere.
const MAX_SILENCE: Duration = Duration::from_mins(1);

/// A token that git sends to this URL and to no other.
#[derive(Clone)]
pub struct Login {
    pub url: String,
    pub token: String,
}

impl Repository {
    /// Fetches the head of a pull request, even from a fork. It moves, so see what has come.
    pub fn fetch_pull(&self, number: i64) -> Result<(), Error> {
        let _lock = lock(&self.own)?;
        self.fetch(&[&format!("refs/pull/{number}/head")])
    }

    pub(super) fn fetch(&self, refs: &[&str]) -> Result<(), Error> {
        let mut git = self.git();
        if let Some(Login { url, token }) = &self.login {
            // In the environment, since anyone can read a command line.
            let pair = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
            git.env("GIT_CONFIG_COUNT", "1")
                .env("GIT_CONFIG_KEY_0", format!("http.{url}.extraheader"))
                .env("GIT_CONFIG_VALUE_0", format!("Authorization: Basic {pair}"));
        }
        // Git tells of its progress only while it keeps what it receives as a pack.
        git.args(["-c", "fetch.unpackLimit=1"]);
        git.args(["fetch", "--progress", "--prune", "--", &self.origin]);
        git.args(refs.iter().map(|name| format!("+{name}:{name}")));
        run_unless_silent(&mut git, MAX_SILENCE)
    }
}

/// Git's own rule: a colon before any slash is a scheme or an SSH host.
pub fn is_url(repo: &str) -> bool {
    repo.split('/').next().is_some_and(|first| first.contains(':'))
}
