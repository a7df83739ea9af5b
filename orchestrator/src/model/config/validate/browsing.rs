//! Mistakes in what takes the browser somewhere, and in the models that judge: the pilot and the grader.

use muster_chat::http::base_url;
use muster_pilot::{Journey, SetupStep};
use muster_protocol::browser::{InvalidPlan, Length, Plan};

use crate::model::config::{Check, Endpoint, Mistakes, Place, keys::MainFile, web_url};

pub(in crate::model::config) fn browsing(main: &MainFile, file: &Place, mistakes: &mut Mistakes) {
    for (index, origin) in main.project.origins.0.iter().enumerate() {
        mistakes.require(
            web_url(origin)
                .is_some_and(|url| url.as_str() == url.origin().ascii_serialization() + "/"),
            &file.key("project").key("origins").index(index),
            "this is not an origin",
            "give just a scheme, a host and a port, such as \"http://127.0.0.1:3000\"",
        );
    }
    if let Some(pilot) = &main.pilot {
        let place = file.key("pilot");
        endpoint(&pilot.endpoint(), &place, mistakes);
        if let Some(tester) = &pilot.tester {
            endpoint(tester, &place.key("tester"), mistakes);
        }
    }
    if let Some(grader) = &main.grader {
        endpoint(&grader.endpoint(), &file.key("grader"), mistakes);
    }
}

fn endpoint(endpoint: &Endpoint, place: &Place, mistakes: &mut Mistakes) {
    if let Err(cause) = base_url(&endpoint.url) {
        let message = format!("this is not a model server's address: {cause}");
        mistakes.add_at(&place.key("url"), message, "give one like http://127.0.0.1:8080/v1");
    }
    if let Some(name) = &endpoint.token_env {
        mistakes.require_variable(name, &place.key("token_env"));
    }
}

pub(super) fn check(check: &Check, main: &MainFile, place: &Place, mistakes: &mut Mistakes) {
    let Some(visit) = check.visit() else { return };
    mistakes.require(
        visit.site.is_some() != visit.url.is_some(),
        place,
        &format!("a `{}` check must have exactly one of `site` and `url`", check.kind()),
        "give the folder of a site in the workspace as `site`, such as \"@new\"",
    );
    if let Err(invalid) = SetupStep::validate(visit.setup) {
        mistakes.add_at(&place.key("setup"), invalid.to_string(), "correct it");
    }

    let within_bounds = match check {
        Check::Browser { steps, requirement: None, .. } if !steps.is_empty() => {
            Plan { viewport: visit.viewport, steps: steps.clone() }.validate(Length::Long)
        }
        _ => visit.viewport.validate(),
    };
    if let Err(invalid @ InvalidPlan { step, .. }) = within_bounds {
        let place = step.map_or(place.clone(), |index| place.key("steps").index(index));
        let message = format!("this {} check is out of bounds: {invalid}", check.kind());
        mistakes.add_at(&place, message, "change it, or split it into several checks");
    }

    if let Check::Browser { steps, requirement, .. } = check {
        mistakes.require(
            steps.is_empty() == requirement.is_some(),
            place,
            "a `browser` check must have exactly one of `steps` and `requirement`",
            "list its steps, or name an `item` and the `control` that shows or hides it",
        );
        if let Some(Err(invalid)) = requirement.as_ref().map(|given| given.validate()) {
            mistakes.add_at(&place.key("requirement"), invalid.to_string(), "correct it");
        }
    }
    if let Check::Journey { goal, .. } = check {
        mistakes.require(
            main.pilot.is_some(),
            place,
            "a `journey` check needs a model, and the config names none",
            "add `[pilot]` with the `url` and `model` of an OpenAI-compatible server",
        );
        if let Err(invalid) = Journey::check_goal(goal.as_str()) {
            mistakes.add_at(&place.key("goal"), invalid.to_string(), "correct it");
        }
    }
}
