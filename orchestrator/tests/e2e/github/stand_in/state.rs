//! What the stand-in remembers.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
    sync::{Arc, Mutex},
    time::Instant,
};

use chrono::{DateTime, Utc};

use super::{Fault, STRANGER, WRITER, gate::Limit};

/// GitHub's ids have outgrown 32 bits.
pub const FIRST_ID: u64 = 5_000_000_000;

pub type Shared = Arc<Mutex<State>>;

#[derive(Default)]
pub struct State {
    /// As in `http://127.0.0.1:4000`.
    pub origin: String,
    pub bare: PathBuf,
    /// As the API gives it.
    pub clone_url: String,
    pub pulls: Vec<Pull>,
    pub comments: Vec<Comment>,
    pub comments_ever: u64,
    pub statuses: Vec<Status>,

    pub page_limit: usize,
    pub faults: Vec<(&'static str, Fault)>,
    pub limit: Option<Limit>,
    pub last_write: Option<Instant>,
    pub requests: Vec<String>,
    pub offences: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Pull {
    pub number: usize,
    pub title: String,
    pub author: &'static str,
    pub is_fork: bool,
    pub branch: String,
    pub head: String,
    /// Its head before the last push.
    pub before: String,
    pub base: &'static str,
    /// As on GitHub, this does not follow the base.
    pub base_commit: String,
    pub is_draft: bool,
    pub is_closed: bool,
    pub labels: Vec<&'static str>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub id: u64,
    pub pull: usize,
    pub author: String,
    pub body: String,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

#[derive(Clone, Debug)]
pub struct Status {
    pub id: u64,
    pub commit: String,
    pub state: String,
    pub context: String,
    pub description: Option<String>,
    pub target_url: Option<String>,
    pub created_at: DateTime<Utc>,
}

impl Pull {
    /// By someone with write access, from a branch of the repository itself, for `main`.
    pub fn of(head: &str) -> Self {
        Self {
            title: "Mend the shop".into(),
            author: WRITER,
            branch: format!("mend-{}", &head[33..]),
            head: head.into(),
            base: "main",
            created_at: Utc::now(),
            updated_at: Utc::now(),
            ..Self::default()
        }
    }

    pub fn from_fork(head: &str) -> Self {
        Self { author: STRANGER, is_fork: true, branch: "main".into(), ..Self::of(head) }
    }
}

impl State {
    pub fn pull(&self, number: usize) -> Option<&Pull> {
        self.pulls.get(number.checked_sub(1)?)
    }

    pub fn has_commit(&self, hash: &str) -> bool {
        let is_hash = hash.len() == 40 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_hash && git(&self.bare, &["cat-file", "-e", &format!("{hash}^{{commit}}")]).is_ok()
    }

    pub fn add_comment(&mut self, pull: usize, author: &str, body: &str) -> Comment {
        let now = Utc::now();
        self.comments_ever += 1;
        self.pulls[pull - 1].updated_at = now;
        let comment = Comment {
            id: FIRST_ID + self.comments_ever,
            pull,
            author: author.into(),
            body: body.into(),
            created_at: now,
            updated_at: now,
        };
        self.comments.push(comment.clone());
        comment
    }
}

/// Gives what it printed, or its complaint.
pub fn git(folder: &Path, args: &[&str]) -> Result<String, String> {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    let output = git.current_dir(folder).args(args).output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).trim_end().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}
