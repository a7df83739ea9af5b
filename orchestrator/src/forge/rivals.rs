//! The other open pull requests that one would conflict with. Nothing of theirs is run.

use super::pull::Pull;
use crate::{
    git::Repository,
    model::{
        conflicts::Conflicts,
        plan::change::{Named, Refs},
    },
    ops::{Result, change::conflicts::Merged},
};

const MAX_RIVALS: usize = 100;

/// `others` has the latest first. It blocks.
pub(super) fn conflicts(
    repository: &Repository,
    refs: &Refs,
    others: &[Pull],
) -> Result<Conflicts> {
    let ours = Merged::on(repository, &refs.base, &refs.head)?;
    let others = (others.iter())
        .filter(|other| Some(other.number) != refs.pull_request && other.base == refs.base.name);

    let mut conflicts = Vec::new();
    for Pull { number, head, .. } in others.take(MAX_RIVALS) {
        let named = Named { name: format!("#{number}"), commit: head.commit.clone() };
        // One that has just been pushed to, or shares no history, has nothing to be compared with.
        if (repository.has(&head.commit) || repository.fetch_pull(*number).is_ok())
            && let Ok(theirs) = Merged::on(repository, &refs.base, &named)
        {
            conflicts.extend(ours.conflict_with(repository, &theirs)?);
        }
    }
    Ok(Conflicts { conflicts })
}
