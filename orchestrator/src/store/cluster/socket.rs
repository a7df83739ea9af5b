//! Reaching the server's socket, however long the path to it is.
//!
//! The socket is in the data folder, where no other user and no cleaner of /tmp can touch it. The
//! server names it by a relative path. A client uses the full path if that fits in a socket
//! address, and otherwise a link of its own.

use std::{
    fs::{File, Permissions},
    io::{self, ErrorKind},
    os::unix::{
        fs::{PermissionsExt, symlink},
        net::UnixStream,
    },
    path::{Path, PathBuf},
};

use tempfile::TempDir;

use super::{
    account::{OWNER_ONLY, ensure_private_folder},
    error::{Error, cannot, ignore},
};

/// Only a part of the socket's name: nothing listens on TCP.
pub(super) const PORT: u16 = 5432;
pub(super) const FILE: &str = ".s.PGSQL.5432";
pub(super) const LOCK_FILE: &str = ".s.PGSQL.5432.lock";

/// The limit on macOS. Linux allows four more.
const MAX_PATH_BYTES: usize = 103;

#[derive(Debug)]
pub(super) struct Socket {
    data: PathBuf,
    shortcut: Option<Shortcut>,
}

/// A private folder with a short, unguessable name, to hold a link to the data folder.
#[derive(Debug)]
struct Shortcut {
    folder: TempDir,
    /// systemd's cleaner skips a folder that is locked.
    _lock: File,
}

impl Socket {
    pub(super) fn in_folder(data: &Path) -> Result<Self, Error> {
        // sqlx handles the path as text.
        let fits = data.join(FILE).to_str().is_some_and(|path| path.len() <= MAX_PATH_BYTES);
        // Not `TMPDIR`, which can be too long itself.
        let tmp = Path::new("/tmp");
        let shortcut = (!fits).then(|| Shortcut::create_in(tmp)).transpose();
        let shortcut = shortcut.map_err(cannot("create a folder in", tmp))?;
        Ok(Self { data: data.to_owned(), shortcut })
    }

    /// The folder as a client must name it.
    pub(super) fn folder(&self) -> PathBuf {
        self.shortcut.as_ref().map_or_else(|| self.data.clone(), Shortcut::link)
    }

    /// Makes the link, if one is needed and is not there yet or not any more.
    pub(super) fn ensure_reachable(&self) -> Result<(), Error> {
        let Some(shortcut) = &self.shortcut else { return Ok(()) };
        ensure_private_folder(shortcut.folder.path())?;
        let link = shortcut.link();
        let linked = symlink(&self.data, &link).or_else(ignore(ErrorKind::AlreadyExists));
        linked.map_err(cannot("create", &link))
    }

    /// Connects and hangs up, which the server does not log.
    pub(super) fn knock(&self) -> Result<(), ErrorKind> {
        UnixStream::connect(self.folder().join(FILE)).map(drop).map_err(|error| error.kind())
    }
}

impl Shortcut {
    fn create_in(parent: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("muster-socket-")
            .permissions(Permissions::from_mode(OWNER_ONLY))
            .tempdir_in(parent)?;
        let lock = File::open(&folder)?;
        lock.lock_shared()?;
        Ok(Self { folder, _lock: lock })
    }

    fn link(&self) -> PathBuf {
        self.folder.path().join("data")
    }
}
