//! Why a round's verdict may mean less than it seems to.

use muster_protocol::{Commit, prose::excerpt};
use sqlx::PgPool;

use super::{ProjectSnapshot, Result};
use crate::{
    git::Repository,
    model::{
        config::{Config, Known, unproven},
        plan::Plan,
    },
    store::rounds,
};

/// Enough rounds that a rebased or force-pushed branch seldom loses the commits of them all.
const RECENT_ROUNDS: i64 = 50;

pub(super) fn of(project: &ProjectSnapshot, plan: &Plan, commit: &Commit) -> Vec<String> {
    let submodules = (project.repository.has_submodules(commit))
        .then(|| "hosts get the commit's tree without its submodules".to_owned());
    unchecked(plan).chain(expired(&project.config, plan)).chain(submodules).collect()
}

/// A config cannot have such a prompt, but `--scenario` can leave out the turn that checks it.
fn unchecked(plan: &Plan) -> impl Iterator<Item = String> {
    unproven(plan.scenarios.values(), |_| false).into_iter().map(|name| {
        format!("no check in this round looks at the work of `{name}`, so its pass proves little")
    })
}

/// Failures of different scenarios can have one signature, so that alone does not name an entry.
fn expired(config: &Config, plan: &Plan) -> impl Iterator<Item = String> {
    config.known.iter().filter_map(|Known { scenario, hosts, signature, .. }| {
        let is_same = |held: &Known| {
            held.scenario == *scenario && held.hosts == *hosts && held.signature == *signature
        };
        (!plan.known.iter().any(is_same))
            .then(|| format!("the known failure {signature} of {scenario} has expired"))
    })
}

/// The config's own files are read as they stand, so changes to those do count.
pub(super) fn uncommitted(project: &ProjectSnapshot, commit: &Commit) -> Option<String> {
    (project.repository.has_uncommitted_changes(&project.config.files()))
        .then(|| format!("uncommitted changes are not tested; this round is on {}", commit.short()))
}

/// The state folder goes by the project's name, so two repositories can share one by accident.
pub(super) async fn foreign_history(
    pool: &PgPool,
    repository: &Repository,
) -> Result<Option<String>> {
    // Such a clone lacks its own earlier commits too.
    if repository.is_shallow() {
        return Ok(None);
    }
    let mut db = pool.acquire().await?;
    let recent = rounds::newest(&mut db, RECENT_ROUNDS).await?;
    for round in &recent {
        let planned = rounds::planned(&mut db, round.number).await?;
        // A merge lives in the state folder, so it would be found whichever repository it came from.
        let commit = planned.plan.change.map_or(planned.commit, |change| change.base.commit);
        if repository.has(&commit) {
            return Ok(None);
        }
    }
    Ok(recent.first().map(|newest| {
        format!(
            "the rounds stored for `{}` look like another project's: this repository has none of their \
             recent commits, such as that of round {} (\"{}\"). To keep the histories apart, give this \
             project its own `project.name`, or its own --state or database if you name one",
            newest.project,
            newest.number,
            excerpt(&newest.subject, 72),
        )
    }))
}
