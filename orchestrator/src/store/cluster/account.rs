//! Who runs the Postgres programs, and who owns their files.

use std::{
    env,
    fs::{self, DirBuilder, File, Permissions},
    io::{self, ErrorKind},
    os::unix::{
        fs::{DirBuilderExt, MetadataExt, PermissionsExt, lchown},
        process::CommandExt,
    },
    path::Path,
    process::Command,
};

use rustix::process::geteuid;

use super::error::{Error, cannot, ignore};

pub(super) const OWNER_ONLY: u32 = 0o700;

/// All that the programs see of our environment: no `PG*` variable, and no secret.
const INHERITED_VARIABLES: [&str; 2] = ["LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"];

#[derive(Clone, Copy, Debug)]
pub(super) enum Account {
    /// Whoever runs Muster.
    Own,
    /// Runs the programs for root, whom Postgres refuses.
    Unprivileged { uid: u32, gid: u32 },
}

impl Account {
    pub(super) fn choose() -> Result<Self, Error> {
        if !geteuid().is_root() {
            return Ok(Self::Own);
        }
        if !Path::new("/proc/self/fd").is_dir() {
            let reason = "handing its data to another account takes Linux's /proc";
            return Err(Error::Root { reason });
        }
        ["postgres", "nobody"]
            .into_iter()
            .find_map(|name| {
                Some(Self::Unprivileged { uid: id("-u", name)?, gid: id("-g", name)? })
            })
            .ok_or(Error::Root { reason: "there is no `postgres` or `nobody` account to run it" })
    }

    pub(super) fn command(self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir("/")
            .env_clear()
            .envs([("PATH", "/usr/bin:/bin"), ("LC_ALL", "C"), ("TZ", "UTC")])
            .envs(env::vars_os().filter(|(name, _)| INHERITED_VARIABLES.iter().any(|n| name == n)));
        if let Self::Unprivileged { uid, gid } = self {
            command.uid(uid).gid(gid);
        }
        command
    }

    /// A command that works on the folder `data`. It inherits `opened`, a descriptor of that
    /// folder, and with it any lock on the descriptor.
    pub(super) fn command_on(self, program: &Path, data: &Path, opened: File) -> Command {
        let mut command;
        match self {
            Self::Own => {
                command = self.command(program);
                command.arg("-D").arg(data);
            }
            // The account may be unable to walk the path, as under /root, but it can go through
            // the descriptor. The shell copies that to number 3 because `initdb` gives its own
            // children another standard input.
            Self::Unprivileged { .. } => {
                command = self.command(Path::new("/bin/sh"));
                command.args(["-c", r#"exec "$0" -D /proc/self/fd/3 "$@" 3<&0"#]).arg(program);
            }
        }
        command.stdin(opened);
        command
    }

    /// Gives a data folder the owner and mode that Postgres insists on, which a copy may have lost.
    pub(super) fn take_over(self, data: &Path) -> Result<(), Error> {
        let owner = fs::metadata(data).map_err(cannot("read", data))?.uid();
        if let Self::Unprivileged { uid, gid } = self
            && owner != uid
        {
            chown_tree(data, uid, gid).map_err(cannot("change the owner of", data))?;
        }
        restrict(data)
    }
}

/// Creates a folder that only we can enter, or makes sure that an existing one is such a folder.
pub(super) fn ensure_private_folder(folder: &Path) -> Result<(), Error> {
    let created = DirBuilder::new().mode(OWNER_ONLY).create(folder);
    created.or_else(ignore(ErrorKind::AlreadyExists)).map_err(cannot("create", folder))?;
    let owner = fs::symlink_metadata(folder).map_err(cannot("read", folder))?.uid();
    let user = geteuid().as_raw();
    if owner != user {
        return Err(Error::ForeignFolder { folder: folder.to_owned(), owner, user });
    }
    restrict(folder)
}

fn restrict(folder: &Path) -> Result<(), Error> {
    fs::set_permissions(folder, Permissions::from_mode(OWNER_ONLY))
        .map_err(cannot("set the permissions of", folder))
}

/// The folder itself comes last, so that its owner shows whether the work was finished.
fn chown_tree(path: &Path, uid: u32, gid: u32) -> io::Result<()> {
    if fs::symlink_metadata(path)?.is_dir() {
        for entry in fs::read_dir(path)? {
            chown_tree(&entry?.path(), uid, gid)?;
        }
    }
    lchown(path, Some(uid), Some(gid))
}

/// Asks `id`, which also knows the accounts that are not in /etc/passwd.
fn id(option: &str, name: &str) -> Option<u32> {
    let output = Account::Own.command(Path::new("id")).args([option, name]).output().ok()?;
    str::from_utf8(&output.stdout).ok()?.trim().parse().ok()
}
