//! Mistakes in `[measures]`, and in `measure` checks.

use muster_protocol::measure;

use crate::model::config::{Mistakes, Place, keys::MainFile};

const MAX_TOLERANCE: f64 = 10.0;

pub(in crate::model::config) fn measures(main: &MainFile, file: &Place, mistakes: &mut Mistakes) {
    for (name, rule) in &main.measures {
        let place = file.key("measures").key(name);
        require_name(name, &place, mistakes);
        mistakes.require(
            !rule.gate || rule.better_for(name).sign().is_some(),
            &place.key("gate"),
            &format!("`{name}` is not judged, so this gate could never fail"),
            "set `better` to \"lower\" or \"higher\"",
        );
        mistakes.require(
            (0.0..=MAX_TOLERANCE).contains(&rule.tolerance),
            &place.key("tolerance"),
            "`tolerance` is out of range",
            &format!("give a share from 0 to {MAX_TOLERANCE}, such as 0.1 for 10%"),
        );
    }
}

pub(super) fn check(
    name: &str,
    [min, max]: [Option<f64>; 2],
    place: &Place,
    mistakes: &mut Mistakes,
) {
    require_name(name, &place.key("name"), mistakes);
    for (key, limit) in [("min", min), ("max", max)] {
        let message = format!("`{key}` is not a finite number");
        mistakes.require(limit.is_none_or(f64::is_finite), &place.key(key), &message, "correct it");
    }
    match (min, max) {
        (None, None) => {
            mistakes.add_at(place, "this check could never fail", "give it `max` or `min`");
        }
        (Some(min), Some(max)) if min > max => {
            mistakes.add_at(place, "this check could never pass", "make `min` at most `max`");
        }
        _ => {}
    }
}

fn require_name(name: &str, place: &Place, mistakes: &mut Mistakes) {
    mistakes.require(
        measure::is_name(name),
        place,
        &format!("`{name}` cannot be the name of a measure"),
        &format!(
            "use up to {} letters, digits, `.`, `_` and `-`, and start with a letter",
            measure::MAX_NAME_BYTES
        ),
    );
}
