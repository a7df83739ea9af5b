//! What is checked about this machine before anything runs.

use std::env;

use muster_inspector::Inspector;
use muster_pilot::SetupStep;

use super::{Error, Result};
use crate::{
    engine::browsing::JourneyModels,
    model::{
        config::{Check, Config, Mistake, Mistakes, Webhook},
        plan::{Plan, Selection},
    },
};

/// Other hosts keep their secrets to themselves, so their runners check those.
pub fn secrets(config: &Config, plan: &Plan) -> Result<(), Mistakes> {
    let mut mistakes = Mistakes::default();
    for (name, agent) in &plan.agents {
        let Some(variable) = agent.token_env() else { continue };
        let users = plan.scenarios.values().filter(|placed| placed.agent.as_ref() == Some(name));
        let local = users.flat_map(|placed| &placed.hosts).find(|host| plan.hosts[*host].local);
        if let Some(host) =
            local.filter(|_| env::var_os(variable).is_none_or(|value| value.is_empty()))
        {
            mistakes.add_at(
                &config.place.key("agents").key(name).key("token_env"),
                format!("{variable} is not set, and the local host `{host}` needs it"),
                format!("export {variable} with the agent's token"),
            );
        }
    }
    mistakes.none()
}

pub fn github(config: &Config) -> Result<(), Mistake> {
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

pub fn webhook(config: &Config) -> Result<(), Mistake> {
    let Some(Err(cause)) = config.webhook.as_ref().map(Webhook::url) else { return Ok(()) };
    let place = config.place.key("webhook").key("url_env");
    Err(place.mistake(cause, "export the webhook's address in it"))
}

/// If the plan has a check that needs the browser, starts Chromium and looks for the secrets of
/// set-ups and of the pilot.
pub async fn browser(config: &Config, plan: &Plan, inspector: &Inspector) -> Result<()> {
    let mut first = None;
    for (scenario, index, check) in plan.checks() {
        let Some(visit) = check.visit() else { continue };
        let place = config.place_of(scenario).key("checks").index(index);
        if let Err(unset) = SetupStep::resolve(visit.setup) {
            return Err(place.key("setup").mistake(unset.to_string(), "export it").into());
        }
        if let Check::Journey { .. } = check {
            models(config)?;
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

/// If the plan has a rubric, looks for the grader's secret.
pub fn grader(config: &Config, plan: &Plan) -> Result<(), Mistake> {
    let rubric = plan.checks().find(|(.., check)| matches!(check, Check::Rubric { .. }));
    let Some(((scenario, index, _), grader)) = rubric.zip(plan.grader.as_ref()) else {
        return Ok(());
    };
    let place = config.place_of(scenario).key("checks").index(index);
    grader
        .endpoint()
        .client()
        .map(drop)
        .map_err(|cause| place.mistake("its grader cannot be used", cause))
}

pub fn models(config: &Config) -> Result<JourneyModels<'_>, Mistake> {
    let pilot = config.pilot.as_ref().ok_or_else(|| {
        config.place.mistake(
            "a journey needs a model, and the config names none",
            "add `[pilot]` with the `url` and `model` of an OpenAI-compatible server",
        )
    })?;
    JourneyModels::new(pilot)
        .map_err(|cause| config.place.key("pilot").mistake("this model cannot be used", cause))
}

/// Whether this machine has all that `muster serve` needs for the config.
pub async fn for_serving(config: &Config, inspector: &Inspector) -> Result<()> {
    let everything = Plan::new(config, &Selection::default())?;
    secrets(config, &everything)?;
    webhook(config)?;
    github(config)?;
    grader(config, &everything)?;
    browser(config, &everything, inspector).await
}
