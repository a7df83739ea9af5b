//! A user's project: a config, a git repository, a state folder and a database.

use std::{
    env,
    ffi::OsStr,
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    process::Command,
    sync::LazyLock,
};

use tempfile::TempDir;

use super::{
    Process, Round,
    database::{self, Database},
};

/// These say where this machine keeps its programs, so the tests need them too.
const INHERITED: [&str; 2] = ["MUSTER_CHROMIUM", "MUSTER_POSTGRES_BIN"];

/// A private folder that holds `muster.toml`, `repo/`, `state/` and `tmp/`.
pub struct Project {
    folder: TempDir,
    /// On the shared server. Without one, Muster makes a private cluster in `state/`.
    database: Option<LazyLock<Database>>,
}

impl Project {
    /// The repository starts with one commit, of no files.
    pub fn new() -> Self {
        let private = Permissions::from_mode(0o700);
        // Not `TMPDIR`, which can be too long to hold the sockets of Postgres and Chromium.
        let folder = tempfile::Builder::new().permissions(private).tempdir_in("/tmp");
        let project = Self {
            folder: folder.expect("a temporary folder"),
            database: Some(LazyLock::new(Database::migrated)),
        };
        for name in ["repo", "tmp"] {
            fs::create_dir(project.path(name)).expect("a new folder");
        }
        project.git(&["init", "--initial-branch=main"]);
        project.commit(&[]);
        project
    }

    /// Leaves Muster to its default, which costs seconds once it needs a database. This is for
    /// tests of the cluster itself, and for those that show that a command needs none.
    pub fn with_private_cluster(self) -> Self {
        Self { database: None, ..self }
    }

    pub fn has_private_cluster(&self) -> bool {
        self.database.is_none()
    }

    pub fn database_url(&self) -> String {
        match &self.database {
            Some(database) => database.url(),
            None => database::url(&self.path("state/postgres/data").to_string_lossy(), "postgres"),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().expect("the project's folder").join(name)
    }

    pub fn write(&self, name: &str, content: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().expect("a folder")).expect("a new folder");
        fs::write(path, content).expect("a writable file");
    }

    /// Writes `muster.toml`: this text, and after it a `[project]` table.
    pub fn timed_config(&self, toml: &str) {
        self.write("muster.toml", &format!("{toml}\n[project]\nname = 'shop'\nrepo = 'repo'\n"));
    }

    /// The same, but times are not judged, since tests share the machine.
    pub fn config(&self, toml: &str) {
        let timed = ["seconds", "first_token_seconds", "tokens_per_second"];
        let untimed = timed.map(|name| format!("\n[measures.{name}]\nbetter = 'neither'")).concat();
        self.timed_config(&format!("{toml}{untimed}"));
    }

    /// Commits these files, each a path and its content, and gives the commit's hash.
    pub fn commit(&self, files: &[(&str, &str)]) -> String {
        for (name, content) in files {
            self.write(&format!("repo/{name}"), content);
        }
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty", "--message", "Change the shop"]);
        self.git(&["rev-parse", "HEAD"])
    }

    pub fn git(&self, args: &[&str]) -> String {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@muster.invalid"];
        let printed = stdout_of(self.command("git").args(["-C", "repo"]).args(identity).args(args));
        String::from_utf8_lossy(&printed).trim_end().to_owned()
    }

    /// Starts in the project's folder, and knows nothing of the user's own Muster, Postgres, git,
    /// make or proxy.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in env::vars_os() {
            let upper = name.to_string_lossy().to_uppercase();
            let is_setting = ["MUSTER_", "PG", "GIT_", "CLICOLOR", "MAKE", "OTEL_"]
                .iter()
                .any(|s| upper.starts_with(s));
            if (is_setting || upper.ends_with("_PROXY")) && !INHERITED.contains(&&*upper) {
                command.env_remove(name);
            }
        }
        command.current_dir(self.path(""));
        command.env("MUSTER_STATE", self.path("state")).env("TMPDIR", self.path("tmp"));
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    pub fn muster(&self, args: &[&str]) -> Command {
        let mut muster = self.command(env!("CARGO_BIN_EXE_muster"));
        muster.args(args);
        muster.envs(self.database.as_ref().map(|database| ("MUSTER_DATABASE_URL", database.url())));
        muster
    }

    /// Runs `muster round` with these further arguments.
    pub fn round(&self, args: &[&str]) -> Round {
        Round::printed_by(Process::start(self.muster(&["round", "--json"]).args(args)))
    }

    /// The evidence with this digest, as a round document gives it.
    pub fn evidence(&self, digest: &serde_json::Value) -> Vec<u8> {
        stdout_of(&mut self.muster(&["evidence", digest.as_str().expect("a digest")]))
    }
}

fn stdout_of(command: &mut Command) -> Vec<u8> {
    let mut process = Process::start(command);
    assert_eq!(process.wait(), Some(0), "{command:?}");
    process.stdout()
}
