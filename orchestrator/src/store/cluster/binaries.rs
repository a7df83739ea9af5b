//! Finding the machine's `initdb` and `postgres`.

use std::{
    env,
    path::{Path, PathBuf},
};

use super::{account::Account, error::quote};

pub(super) const MINIMUM_VERSION: u32 = 13;

/// Where packages put the server without adding it to `PATH`. `scripts/install-prerequisites`
/// looks in the same places.
const USUAL_FOLDERS: [&str; 5] = [
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
];

#[derive(Debug)]
pub(super) struct Binaries {
    pub(super) initdb: PathBuf,
    pub(super) postgres: PathBuf,
    version: u32,
}

/// Where to look for the binaries.
#[derive(Debug)]
pub(super) enum Search {
    Everywhere,
    Only(PathBuf),
}

impl Search {
    pub(super) fn from_environment() -> Self {
        match env::var_os("MUSTER_POSTGRES_BIN") {
            Some(folder) if !folder.is_empty() => Self::Only(folder.into()),
            _ => Self::Everywhere,
        }
    }

    /// The first binaries that suit, or else what was wrong with each folder.
    pub(super) fn find(
        &self,
        account: Account,
        suits: impl Fn(u32) -> bool,
    ) -> Result<Binaries, String> {
        let mut passed_over = Vec::new();
        for folder in self.folders() {
            let reason = match Binaries::inspect(&folder, account) {
                Ok(binaries) if suits(binaries.version) => return Ok(binaries),
                Ok(binaries) => format!("holds version {}", binaries.version),
                Err(reason) => reason,
            };
            passed_over.push(format!("{}: {reason}", folder.display()));
        }
        if let Self::Only(_) = self {
            passed_over.push("MUSTER_POSTGRES_BIN is set, so no other folder was tried".to_owned());
        }
        Err(quote(passed_over))
    }

    /// The folders to try, in order: `PATH`, then each usual place with its newest version first.
    fn folders(&self) -> Vec<PathBuf> {
        if let Self::Only(folder) = self {
            return vec![folder.clone()];
        }
        let on_path = which::which_all("postgres").into_iter().flatten();
        let mut folders: Vec<_> =
            on_path.filter_map(|path| path.parent().map(Into::into)).collect();
        for pattern in USUAL_FOLDERS {
            let matches: Vec<_> = glob::glob(pattern).into_iter().flatten().flatten().collect();
            folders.extend(matches.into_iter().rev());
        }
        folders
    }
}

impl Binaries {
    /// Runs the server as `account`, which may be unable to reach what root can.
    fn inspect(folder: &Path, account: Account) -> Result<Self, String> {
        let locate =
            |name| folder.join(name).canonicalize().map_err(|_| format!("has no `{name}`"));
        let (initdb, postgres) = (locate("initdb")?, locate("postgres")?);
        let output = account.command(&postgres).arg("--version").output();
        let output = output.map_err(|error| match account {
            Account::Own => format!("cannot run `postgres`: {error}"),
            Account::Unprivileged { uid, .. } => {
                format!("user id {uid}, used in place of root, cannot run `postgres`: {error}")
            }
        })?;
        let version = major_version(&String::from_utf8_lossy(&output.stdout)).ok_or_else(|| {
            let complaint = String::from_utf8_lossy(&output.stderr);
            format!("`postgres --version` gave no version. {}", complaint.trim())
        })?;
        Ok(Self { initdb, postgres, version })
    }
}

/// The `pg_dump` or `pg_restore` that best suits a server of this major version.
pub fn client_program(name: &str, version: u32) -> Option<PathBuf> {
    let beside_servers = Search::from_environment().folders().into_iter().map(|it| it.join(name));
    let versioned = beside_servers.chain(which::which(name)).filter_map(|program| {
        let said = std::process::Command::new(&program).arg("--version").output().ok()?;
        Some((major_version(&String::from_utf8_lossy(&said.stdout))?, program))
    });
    // A newer one reads the server too, but may write what the server cannot take back.
    versioned
        .filter(|(found, _)| *found >= version)
        .min_by_key(|(found, _)| *found)
        .map(|(_, it)| it)
}

/// The first number in a text such as `postgres (PostgreSQL) 15.8 (Debian 15.8-0+deb12u1)`.
pub(super) fn major_version(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}
