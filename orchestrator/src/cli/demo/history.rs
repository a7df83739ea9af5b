//! The demo's repository, which grows a commit at a time.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::{
    git::{self, git},
    ops::{Error, Result},
};

const HISTORY: &str = include_str!("../../../../configs/demo/history.toml");

macro_rules! with_content {
    ($($file:literal),*) => {
        [$(($file, include_str!(concat!("../../../../configs/demo/agent/", $file)))),*]
    };
}

const FIRST_FILES: [(&str, &str); 8] = with_content![
    "box-office.md",
    "guard.toml",
    "instructions.md",
    "bin/folder-name.sh",
    "bin/prompt.sh",
    "skills/building.md",
    "tests/folder-names.sh",
    "tests/policy.sh"
];

#[derive(Deserialize)]
struct History {
    commits: Vec<Step>,
}

/// One commit on main, as `history.toml` describes it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Step {
    subject: String,
    pub branch: Option<String>,
    /// The files of the change that must fail on its base.
    #[serde(default)]
    pub prove: Vec<String>,
    #[serde(default)]
    pub suites: Vec<String>,
    /// The hosts to compare after those, on the task set.
    #[serde(default)]
    pub compare: Vec<String>,
    #[serde(default)]
    edits: Vec<Edit>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Edit {
    file: String,
    old: Option<String>,
    new: String,
}

pub(super) fn steps() -> Vec<Step> {
    toml::from_str::<History>(HISTORY).expect("the bundled history is valid").commits
}

pub(super) struct Checkout {
    folder: PathBuf,
    commits: u32,
}

impl Checkout {
    /// A new repository with the first files, not yet committed.
    pub(super) fn create(folder: &Path) -> Result<Self> {
        let checkout = Self { folder: folder.to_owned(), commits: 0 };
        for (file, content) in FIRST_FILES {
            checkout.write(file, content).map_err(failed())?;
        }
        checkout.git(&["init", "--initial-branch=main"])?;
        Ok(checkout)
    }

    pub(super) fn commit(&mut self, step: &Step) -> Result<()> {
        for edit in &step.edits {
            self.apply(edit).map_err(failed())?;
        }
        self.commits += 1;
        self.git(&["add", "."])?;
        self.git(&["commit", "-m", &step.subject])
    }

    /// Leaves main as it is.
    pub(super) fn propose(&mut self, step: &Step, branch: &str) -> Result<()> {
        self.git(&["checkout", "-b", branch])?;
        self.commit(step)?;
        self.git(&["checkout", "main"])
    }

    fn apply(&self, Edit { file, old, new }: &Edit) -> io::Result<()> {
        let Some(old) = old else { return self.write(file, new) };
        let content = fs::read_to_string(self.folder.join(file))?;
        if !content.contains(old) {
            return Err(io::Error::other(format!("{file} lacks {old:?}")));
        }
        self.write(file, &content.replacen(old, new, 1))
    }

    fn write(&self, file: &str, content: &str) -> io::Result<()> {
        let path = self.folder.join(file);
        fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
        fs::write(path, content)
    }

    /// Without the user's settings, hooks or clock, so that the commits are the same everywhere.
    fn git(&self, arguments: &[&str]) -> Result<()> {
        let mut git = git(&self.folder);
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        let date = format!("2026-01-01T00:{:02}:00Z", self.commits);
        for role in ["AUTHOR", "COMMITTER"] {
            let identity =
                [("NAME", "Muster demo"), ("EMAIL", "demo@muster.invalid"), ("DATE", &date)];
            git.envs(identity.map(|(field, value)| (format!("GIT_{role}_{field}"), value)));
        }
        git::output(git.args(arguments))?;
        Ok(())
    }
}

fn failed() -> impl FnOnce(io::Error) -> Error {
    Error::io("write the demo's repository")
}
