//! How commits stand to each other, and to the branch.

use muster_protocol::Commit;

use super::{Error, Repository, output};

pub struct Lineage {
    pub is_on_branch: bool,
    pub is_tip: bool,
    /// How many first parents lead to the commit, or to where it left the branch.
    pub depth: i64,
}

#[derive(Clone)]
pub struct Tip {
    pub commit: Commit,
    pub subject: String,
    /// It and its first parents, newest first, as far back as is worth telling.
    pub line: Vec<Commit>,
    /// How many commits come before those.
    untold: usize,
}

const MAX_LINE: usize = 1000;

impl Tip {
    /// Whether the branch has lost a commit that it once had at this depth, as by a forced push.
    pub fn has_dropped(&self, commit: &Commit, depth: i64) -> bool {
        depth > self.untold as i64 && !self.line.contains(commit)
    }
}

impl Repository {
    /// Of the branch's own tip and the remote's, the one that is further on.
    pub fn furthest_tip(&self, branch: &str) -> Result<Option<Tip>, Error> {
        let tips = self.tips_or_head(branch)?;
        let lines = tips.iter().rev().map(|tip| self.first_parents(tip, None, usize::MAX));
        let mut line = lines
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .max_by_key(Vec::len)
            .unwrap_or_default();
        let untold = line.len().saturating_sub(MAX_LINE);
        line.truncate(MAX_LINE);
        let Some(commit) = line.first().cloned() else { return Ok(None) };
        Ok(Some(Tip { subject: self.subject(&commit)?, commit, line, untold }))
    }

    /// If the repository has no such branch, as in a checkout made for CI, its HEAD stands in.
    fn tips_or_head(&self, branch: &str) -> Result<Vec<Commit>, Error> {
        let tips = self.tips(branch)?;
        Ok(if tips.is_empty() { Vec::from_iter(self.resolve("HEAD")?) } else { tips })
    }

    /// The branch's own tip and then the remote's, of which a clone may have only one.
    pub fn tips(&self, branch: &str) -> Result<Vec<Commit>, Error> {
        let names = [format!("refs/heads/{branch}"), format!("refs/remotes/origin/{branch}")];
        names.iter().filter_map(|name| self.resolve(name).transpose()).collect()
    }

    /// Where a commit stands with respect to the branch.
    pub fn lineage(&self, commit: &Commit, branch: &str) -> Result<Lineage, Error> {
        let tips = self.tips_or_head(branch)?;
        let count = |from: &Commit, without: Option<&Commit>| -> Result<i64, Error> {
            let mut git = self.history();
            git.args(["rev-list", "--first-parent", "--count", from.as_str()]);
            Ok(output(git.args(without.map(|commit| format!("^{commit}"))))?.parse().unwrap_or(0))
        };

        // Only first parents are the branch: a commit that was merged into it lacks what came between.
        let (mut lineage, mut deepest) =
            (Lineage { is_on_branch: false, is_tip: false, depth: 0 }, 0);
        for tip in &tips {
            let (length, ahead) = (count(tip, None)?, count(tip, Some(commit))?);
            lineage.is_on_branch |=
                self.resolve(&format!("{tip}~{ahead}"))?.as_ref() == Some(commit);
            lineage.depth = lineage.depth.max(length - ahead);
            deepest = deepest.max(length);
        }
        lineage.is_tip = lineage.is_on_branch && lineage.depth == deepest;
        Ok(lineage)
    }

    /// From `good` to `bad` along first parents, if `good` is earlier.
    pub fn line(&self, good: &Commit, bad: &Commit) -> Result<Option<Vec<Commit>>, Error> {
        let mut commits = self.first_parents(bad, Some(good), usize::MAX)?;
        if commits.is_empty() || !self.is_ancestor(good, bad) {
            return Ok(None);
        }
        commits.push(good.clone());
        commits.reverse();
        Ok(Some(commits))
    }

    /// Where the commit's history leaves that of `other`, or else `other` itself.
    pub fn merge_base(&self, commit: &Commit, other: &Commit) -> Commit {
        let found = output(self.git().args(["merge-base", commit.as_str(), other.as_str()]));
        found.ok().and_then(|hash| hash.parse().ok()).unwrap_or_else(|| other.clone())
    }

    pub fn is_ancestor(&self, earlier: &Commit, later: &Commit) -> bool {
        output(self.git().args(["merge-base", "--is-ancestor", earlier.as_str(), later.as_str()]))
            .is_ok()
    }

    /// `from` and its first parents, newest first, down to but without `until`.
    pub fn first_parents(
        &self,
        from: &Commit,
        until: Option<&Commit>,
        limit: usize,
    ) -> Result<Vec<Commit>, Error> {
        let mut git = self.history();
        git.args(["rev-list", "--first-parent", from.as_str()])
            .args(until.map(|until| format!("^{until}")));
        Ok(output(&mut git)?.lines().take(limit).filter_map(|hash| hash.parse().ok()).collect())
    }
}
