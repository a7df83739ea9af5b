//! What is checked about this machine and its state before anything runs.

use std::env;

use muster_inspector::Inspector;
use muster_pilot::SetupStep;
use muster_protocol::prose::excerpt;

use super::output::warn;
use crate::{
    browsing::Crew,
    config::{Check, Config, Known, Mistake, Mistakes, Webhook},
    error::{Error, Result},
    git::Repository,
    plan::Plan,
    store::{Db, rounds},
};

/// Enough rounds that a rebased or force-pushed branch seldom loses the commits of them all.
const RECENT_ROUNDS: i64 = 50;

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

pub(super) fn github(config: &Config) -> Result<(), Mistake> {
    let Some(github) = &config.github else { return Ok(()) };
    let unset = |key, variable, remedy: &str| {
        config.place.key("github").key(key).mistake(format!("{variable} is not set"), remedy)
    };
    match &github.webhook_secret_env {
        _ if github.token().is_none() => Err(unset(
            "token_env",
            &github.token_env,
            "export a token that may read contents, and write commit statuses and pull requests",
        )),
        Some(variable) if github.webhook_secret().is_none() => Err(unset(
            "webhook_secret_env",
            variable,
            "export the secret that the webhook has on GitHub",
        )),
        _ => Ok(()),
    }
}

pub(super) fn webhook(config: &Config) -> Result<(), Mistake> {
    let Some(Err(cause)) = config.webhook.as_ref().map(Webhook::url) else { return Ok(()) };
    Err(config
        .place
        .key("webhook")
        .key("url_env")
        .mistake(cause, "export the webhook's address in it"))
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
    for placed in plan.written() {
        let name = placed.name();
        let only_guarded =
            placed.scenario.checks.iter().all(|check| matches!(check, Check::Guard { .. }));
        if placed.scenario.prompt.is_some() && placed.scenario.report.is_none() && only_guarded {
            warn(format_args!(
                "no check of `{name}` looks at the agent's work, so its pass proves little"
            ));
        }
    }
}

/// Failures of different scenarios can have one signature, so that alone does not name an entry.
pub(super) fn warn_of_expired_excuses(config: &Config, plan: &Plan) {
    for Known { scenario, hosts, signature, .. } in &config.known {
        let is_same = |held: &Known| {
            held.scenario == *scenario && held.hosts == *hosts && held.signature == *signature
        };
        if !plan.known.iter().any(is_same) {
            warn(format_args!("the known failure {signature} of {scenario} has expired"));
        }
    }
}

/// The state folder goes by the project's name, so two repositories can share one by accident.
pub(super) async fn warn_of_foreign_history(db: &mut Db, repository: &Repository) -> Result<()> {
    // Such a clone lacks its own earlier commits too.
    if repository.is_shallow() {
        return Ok(());
    }
    let recent = rounds::newest(db, RECENT_ROUNDS).await?;
    let Some(newest) = recent.first() else { return Ok(()) };
    for round in &recent {
        let planned = rounds::planned(db, round.number).await?;
        // A merge lives in the state folder, so it would be found whichever repository it came from.
        let commit = planned.plan.change.map_or(planned.commit, |change| change.base.commit);
        if repository.has(&commit) {
            return Ok(());
        }
    }
    warn(format_args!(
        "the rounds stored for `{}` look like another project's: this repository has none of their \
         recent commits, such as that of round {} (\"{}\"). To keep the histories apart, give this \
         project its own `project.name`, or its own --state or database if you name one",
        newest.project,
        newest.number,
        excerpt(&newest.subject, 72),
    ));
    Ok(())
}
