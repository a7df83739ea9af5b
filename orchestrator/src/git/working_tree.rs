//! A checkout as it stands, as a commit in Muster's own repository.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::Command,
};

use muster_protocol::Commit;
use tempfile::TempDir;

use super::{
    Error, Repository, SETTINGS,
    command::{bytes, input},
    git, output, top_of,
};

const SUBMODULE_MODE: &str = "160000 ";

impl Repository {
    /// All that `git add --all` would add on top of `head`, or `head` itself if that is nothing.
    /// The repository must be a local one.
    pub fn working_tree(&self, head: &Commit) -> Result<Commit, Error> {
        let Some(local) = &self.local else { return Ok(head.clone()) };
        let checkout = Checkout::new(self, top_of(&local.folder)?, Some(&local.objects))?;
        checkout.copy_index()?;
        let tree = checkout.tree()?;
        if tree == self.field_of(head, "%T")? {
            return Ok(head.clone());
        }
        self.commit(&tree, &[head], &format!("The working tree on {}", head.short()))
    }

    /// The commit's files that hold any of these lines.
    pub fn files_holding(&self, commit: &Commit, lines: &[&str]) -> Result<Vec<String>, Error> {
        let mut grep = self.git();
        // From a file, since other users can read a command's arguments.
        grep.args([
            "grep",
            "--files-with-matches",
            "-z",
            "--fixed-strings",
            "-f",
            "-",
            commit.as_str(),
        ]);
        let found = match output(grep.stdin(input(lines.join("\n").as_bytes())?)) {
            // It finds none by failing in silence.
            Err(Error::Refused(cause)) if cause.is_empty() => String::new(),
            found => found?,
        };
        Ok(found.split('\0').filter_map(|it| Some(it.split_once(':')?.1.into())).collect())
    }
}

/// Git with the checkout's own settings, but with an index and objects that are Muster's.
struct Checkout<'a> {
    repository: &'a Repository,
    top: PathBuf,
    /// The objects that need not be written again.
    borrowed: Option<&'a str>,
    scratch: TempDir,
}

impl<'a> Checkout<'a> {
    fn new(
        repository: &'a Repository,
        top: PathBuf,
        borrowed: Option<&'a str>,
    ) -> Result<Self, Error> {
        let scratch = TempDir::with_prefix("muster-index-").map_err(Error::Pack)?;
        Ok(Self { repository, top, borrowed, scratch })
    }

    fn git(&self) -> Command {
        let mut git = git(&self.top);
        git.env("GIT_INDEX_FILE", self.scratch.path().join("index"));
        git.env("GIT_OBJECT_DIRECTORY", self.repository.own.join("objects"));
        git.envs(self.borrowed.map(super::alternate_objects));
        let settings = SETTINGS.iter().chain(&["core.splitIndex=false", "core.safecrlf=false"]);
        git.args(settings.flat_map(|setting| ["-c", setting]));
        git
    }

    /// It knows which files are unchanged, which are outside a sparse checkout, and which ignored
    /// ones are tracked all the same.
    fn copy_index(&self) -> Result<(), Error> {
        let path = ["rev-parse", "--path-format=absolute", "--git-path", "index"];
        let (index, copy) = (output(git(&self.top).args(path))?, self.scratch.path().join("index"));
        // Git goes by the index's own time to see an edit in the same tick as it.
        let copied = fs::metadata(&index).and_then(|old| {
            fs::copy(&index, &copy)?;
            File::open(&copy)?.set_modified(old.modified()?)
        });
        match copied {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::Pack(error)),
            _ => Ok(()),
        }
    }

    /// For a checkout whose index is of no use, since Muster lacks the objects that it names.
    fn add_ignored_but_tracked(&self) -> Result<(), Error> {
        let list = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
        let paths = input(&bytes(git(&self.top).args(list))?)?;
        output(self.git().args(["update-index", "--add", "--remove", "-z", "--stdin"]).stdin(paths))
            .map(drop)
    }

    fn tree(&self) -> Result<String, Error> {
        let mut add = self.git();
        add.args(["add", "--all", "--sparse", "--", "."]).args(self.state_to_exclude());
        output(&mut add).map_err(|error| match error {
            Error::Refused(cause) => Error::unfit(
                format!("git cannot add the working tree: {}", cause.trim_start_matches("error: ")),
                "mend that, or name it in .gitignore",
            ),
            other => other,
        })?;

        // Git would record only the commit of a submodule, and none of the edits in it.
        for entry in output(self.git().args(["ls-files", "--stage", "-z"]))?.split('\0') {
            let Some((_, path)) =
                entry.strip_prefix(SUBMODULE_MODE).and_then(|it| it.split_once('\t'))
            else {
                continue;
            };
            if self.top.join(path).join(".git").exists() {
                let submodule = Checkout::new(self.repository, self.top.join(path), None)?;
                submodule.add_ignored_but_tracked()?;
                let tree = submodule.tree()?;
                output(self.git().args(["update-index", "--force-remove", "--", path]))?;
                output(self.git().args(["read-tree", &format!("--prefix={path}/"), &tree]))?;
            }
        }
        output(self.git().args(["write-tree", "--missing-ok"]))
    }

    /// The state folder holds tokens and a database. Git refuses to hear of one that it ignores.
    fn state_to_exclude(&self) -> Option<String> {
        let state = self.repository.state.canonicalize().ok()?;
        let inside: &Path = state.strip_prefix(&self.top).ok()?;
        let is_ignored = output(self.git().args(["check-ignore", "--"]).arg(inside)).is_ok();
        (!is_ignored).then(|| format!(":(exclude,literal){}", inside.display()))
    }
}
