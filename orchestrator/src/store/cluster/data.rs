//! The data folder: creating it all at once, and telling which Postgres made it.

use std::{
    fs::{self, File},
    io::ErrorKind,
    path::Path,
    process::Stdio,
};

use super::{
    account::Account,
    binaries::{Binaries, major_version},
    error::{Error, cannot, quote},
};

pub(super) const SUPERUSER: &str = "muster";

const DRAFT_PREFIX: &str = "draft-";

/// The major version of the data, or `None` if there is no data yet.
pub(super) fn version(data: &Path) -> Result<Option<u32>, Error> {
    let path = data.join("PG_VERSION");
    let version = match fs::read_to_string(&path) {
        Ok(text) => major_version(&text),
        Err(error) if error.kind() != ErrorKind::NotFound => {
            return Err(cannot("read", &path)(error));
        }
        Err(_) if data.exists() => None,
        Err(_) => return Ok(None),
    };
    version.map(Some).ok_or_else(|| Error::Damaged { data: data.to_owned() })
}

/// Builds a cluster in a draft inside `folder` and renames it to `data`, which is therefore either
/// whole or absent.
pub(super) fn create(
    folder: &Path,
    data: &Path,
    binaries: &Binaries,
    account: Account,
) -> Result<(), Error> {
    discard_drafts(folder);
    // The name is new because the `initdb` of a killed command may still be writing to its draft.
    let draft = tempfile::Builder::new()
        .prefix(DRAFT_PREFIX)
        .tempdir_in(folder)
        .map_err(cannot("create a folder in", folder))?;
    account.take_over(draft.path())?;

    let opened = File::open(draft.path()).map_err(cannot("open", draft.path()))?;
    let output = account
        .command_on(&binaries.initdb, draft.path(), opened)
        .args(["--username", SUPERUSER, "--encoding=UTF8", "--locale=C"])
        // The socket's folder keeps everyone else out, so a password would add nothing.
        .args(["--auth-local=trust", "--auth-host=reject"])
        // Every commit waits while a new segment of the log is filled with zeros, which can take
        // a tenth of a second at the usual 16 MB.
        .arg("--wal-segsize=1")
        .stdout(Stdio::null())
        .output()
        .map_err(cannot("run", &binaries.initdb))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let ending = format!("initdb ended with {}", output.status);
        return Err(Error::Create { output: quote(complaint.lines().chain([ending.as_str()])) });
    }

    fs::rename(draft.path(), data).map_err(cannot("create", data))?;
    File::open(folder).and_then(|folder| folder.sync_all()).map_err(cannot("sync", folder))
}

fn discard_drafts(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX)
            && let Err(error) = fs::remove_dir_all(entry.path())
        {
            tracing::debug!("cannot remove {}: {error}", entry.path().display());
        }
    }
}
