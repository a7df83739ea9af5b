//! Mistakes in a scenario's checks.

use super::{browsing, filled, measures, rubrics, stays_inside};
use crate::model::config::{Check, Mistakes, Place, keys::MainFile};

pub(super) fn check(check: &Check, main: &MainFile, place: &Place, mistakes: &mut Mistakes) {
    const CANNOT_FAIL: &str = "this check could never fail";

    match check {
        Check::Browser { .. } | Check::Journey { .. } => {
            browsing::check(check, main, place, mistakes);
        }
        Check::Reply { contains, excludes, matches } => mistakes.require(
            contains.iter().chain(excludes).chain(matches).any(|text| !text.as_str().is_empty()),
            place,
            CANNOT_FAIL,
            "give it `contains`, `excludes` or `matches`",
        ),
        Check::Tools { max_calls, uses, never } => mistakes.require(
            max_calls.is_some() || !uses.is_empty() || !never.is_empty(),
            place,
            CANNOT_FAIL,
            "give it `max_calls`, `uses` or `never`",
        ),
        Check::Command { run, .. } => {
            let given = !run.as_str().trim().is_empty();
            mistakes.require(given, &place.key("run"), CANNOT_FAIL, "give it a command");
        }
        Check::Rubric { criteria, min } => rubrics::check(criteria, *min, main, place, mistakes),
        Check::Measure { name, min, max } => measures::check(name, [*min, *max], place, mistakes),
        Check::Guard { .. } | Check::File { .. } => {}
    }
    patterns(check, place, mistakes);
}

fn patterns(check: &Check, place: &Place, mistakes: &mut Mistakes) {
    if let Check::Reply { matches: Some(pattern), .. } | Check::File { matches: Some(pattern), .. } =
        check
        && let Err(error) = regex::Regex::new(&filled(pattern, "x"))
    {
        let cause = error.to_string();
        let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
        let message = format!("this is not a regular expression: {cause}");
        mistakes.add_at(&place.key("matches"), message, "for plain text, use `contains`");
    }
    let (key, pattern) = match check {
        Check::Browser { site: Some(site), .. } | Check::Journey { site: Some(site), .. } => {
            ("site", filled(site, "x"))
        }
        Check::File { path, .. } => ("path", filled(path, "x")),
        _ => return,
    };
    mistakes.require(
        stays_inside(&pattern) && !pattern.is_empty() && globset::Glob::new(&pattern).is_ok(),
        &place.key(key),
        "this is not a pattern for something inside the workspace",
        "give a relative path, in which `*` and `**` are wildcards",
    );
}
