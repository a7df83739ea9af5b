//! What is checked about this machine and the repository before anything runs.

use std::{env, path::Path};

use muster_inspector::Inspector;
use muster_pilot::SetupStep;
use muster_protocol::Commit;

use super::output::warn;
use crate::{
    blocking,
    browsing::Crew,
    config::{Check, Config, Mistake, Mistakes},
    error::{Error, Result},
    git::{self, Repository},
    plan::Plan,
};

/// Other hosts keep their secrets to themselves, so their runners check those.
pub(super) fn secrets(config: &Config, plan: &Plan) -> Result<(), Mistakes> {
    let mut mistakes = Mistakes::default();
    for (name, agent) in &plan.agents {
        let Some(variable) = agent.token_env() else { continue };
        let users = plan.scenarios.values().filter(|placed| placed.agent.as_ref() == Some(name));
        let local = users.flat_map(|placed| &placed.hosts).find(|host| plan.hosts[*host].local);
        if let Some(host) =
            local.filter(|_| env::var_os(variable).is_none_or(|value| value.is_empty()))
        {
            mistakes.add(|| {
                config.place.key("agents").key(name).key("token_env").mistake(
                    format!("{variable} is not set, and the local host `{host}` needs it"),
                    format!("export {variable} with the agent's token"),
                )
            });
        }
    }
    mistakes.none()
}

/// If the plan has a check that needs the browser, starts Chromium and looks for the secrets of
/// set-ups and of the pilot.
pub(super) async fn browser(config: &Config, plan: &Plan, inspector: &Inspector) -> Result<()> {
    let mut first = None;
    for (scenario, index, check) in plan.checks() {
        let Some(visit) = check.visit() else { continue };
        let place = config.place_of(scenario).key("checks").index(index);
        if let Err(unset) = SetupStep::resolve(visit.setup) {
            return Err(place.key("setup").mistake(unset.to_string(), "export it").into());
        }
        if let Check::Journey { .. } = check {
            crew(config)?;
        }
        first.get_or_insert(place);
    }
    if let Some(check) = first
        && let Err(cause) = inspector.warm().await
    {
        return Err(Error::Unmet(
            check.mistake("this check needs a browser", cause.to_string()).into(),
        ));
    }
    Ok(())
}

pub(super) fn crew(config: &Config) -> Result<Crew<'_>, Mistake> {
    let pilot = config.pilot.as_ref().ok_or_else(|| {
        config.place.mistake(
            "a journey needs a model, and the config names none",
            "add `[pilot]` with the `url` and `model` of an OpenAI-compatible server",
        )
    })?;
    Crew::new(pilot)
        .map_err(|cause| config.place.key("pilot").mistake("this model cannot be used", cause))
}

pub(super) fn warn_of_unproven_scenarios(plan: &Plan) {
    for (name, placed) in &plan.scenarios {
        let only_guarded =
            placed.scenario.checks.iter().all(|check| matches!(check, Check::Guard { .. }));
        if placed.scenario.prompt.is_some() && placed.scenario.report.is_none() && only_guarded {
            warn(format_args!(
                "no check of `{name}` looks at the agent's work, so its pass proves little"
            ));
        }
    }
}

pub(super) async fn repository(config: &Config, state: &Path) -> Result<Repository> {
    let (repo, base, state) =
        (config.project.repo.clone(), config.folder.clone(), state.to_owned());
    match blocking(move || Repository::open(&repo, &base, &state)).await {
        Err(git::Error::Refused(cause)) => {
            let place = config.place.key("project").key("repo");
            let remedy = "give the URL of a git repository, or its path relative to this file";
            Err(place.mistake(format!("cannot read the repository: {cause}"), remedy).into())
        }
        opened => Ok(opened?),
    }
}

/// The commit that `name` means, or else the repository's default.
pub(super) fn commit(
    config: &Config,
    repository: &Repository,
    name: Option<&str>,
) -> Result<Commit> {
    let project = config.place.key("project");
    let branch = format!("refs/heads/{}", config.project.branch);
    let default = if repository.is_local() { "HEAD" } else { &branch };

    let found = repository.resolve(name.unwrap_or(default))?;
    let mistake = || match name {
        Some(name) => project.key("repo").mistake(
            format!("unknown commit `{name}` in this repository"),
            "give a branch, a tag or a hash that it has; fetch or push first if it is new",
        ),
        None if repository.is_local() => {
            project.key("repo").mistake("this repository has no commit", "make one first")
        }
        None => project.key("branch").mistake(
            format!("the repository has no branch `{}`", config.project.branch),
            "set `branch` to one that it has",
        ),
    };
    Ok(found.ok_or_else(mistake)?)
}
