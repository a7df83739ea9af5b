//! Mistakes in a `rubric` check.

use muster_protocol::template::Template;

use crate::model::config::{Mistakes, Place, keys::MainFile};

/// Each is a request to the grader.
const MAX_CRITERIA: usize = 32;

pub(super) fn check(
    criteria: &[Template],
    min: Option<f64>,
    main: &MainFile,
    place: &Place,
    mistakes: &mut Mistakes,
) {
    mistakes.require(
        main.grader.is_some() || main.pilot.is_some(),
        place,
        "a `rubric` check needs a model, and the config names none",
        "add `[grader]` with the `url` and `model` of an OpenAI-compatible server",
    );
    mistakes.require(
        (1..=MAX_CRITERIA).contains(&criteria.len())
            && criteria.iter().all(|criterion| !criterion.as_str().trim().is_empty()),
        &place.key("criteria"),
        &format!("a rubric has 1 to {MAX_CRITERIA} criteria, and none is empty"),
        "give statements that are true or false of the work, such as \"Names the file that it changed\"",
    );
    mistakes.require(
        min.is_none_or(|min| min > 0.0 && min <= 1.0),
        &place.key("min"),
        "this is not a share of the criteria",
        "give a number above 0 and at most 1, such as 0.75",
    );
}
