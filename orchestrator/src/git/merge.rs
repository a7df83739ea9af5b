//! Merges, with no work tree and no ref: the result exists only in Muster's own repository.

use muster_protocol::Commit;

use super::{Error, Repository, output, refusal};

pub enum Merge {
    Clean(Commit),
    Conflict { files: Vec<String> },
}

impl Repository {
    /// The same two commits always give the same one, so a host that has it need not deploy it again.
    pub fn merge(&self, base: &Commit, head: &Commit) -> Result<Merge, Error> {
        for (earlier, later) in [(base, head), (head, base)] {
            if self.is_ancestor(earlier, later) {
                return Ok(Merge::Clean(later.clone()));
            }
        }
        let mut git = self.git();
        git.args(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"]);
        let merged = git.args([base.as_str(), head.as_str()]).output().map_err(Error::Start)?;

        let printed = String::from_utf8_lossy(&merged.stdout);
        let mut fields = printed.split_terminator('\0');
        match (merged.status.code(), fields.next()) {
            (Some(0), Some(tree)) => {
                let message = format!("Merge {} into {}", head.short(), base.short());
                self.commit(tree, &[base, head], &message).map(Merge::Clean)
            }
            (Some(1), Some(_)) => Ok(Merge::Conflict { files: fields.map(Into::into).collect() }),
            (Some(129), _) => Err(Error::Refused("merging needs git 2.38 or later".to_owned())),
            _ => Err(refusal(&merged.stderr)),
        }
    }

    /// The files in which two commits differ. A renamed one is there under both names.
    pub fn changed_files(&self, from: &Commit, to: &Commit) -> Result<Vec<String>, Error> {
        let diff =
            ["diff-tree", "-r", "-z", "--no-renames", "--name-only", from.as_str(), to.as_str()];
        Ok(output(self.git().args(diff))?.split_terminator('\0').map(Into::into).collect())
    }
}
