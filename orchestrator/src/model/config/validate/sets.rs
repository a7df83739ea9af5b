//! Mistakes in how a task set is joined to other scenarios.

use indexmap::IndexMap;

use crate::model::config::{Mistakes, Placed, Written};

pub(in crate::model::config) fn sets(
    placed: &IndexMap<String, Placed>,
    written: &IndexMap<String, Written>,
    mistakes: &mut Mistakes,
) {
    for (name, one) in placed {
        let Written { scenario, place } = &written[name];
        mistakes.require(
            scenario.cases.is_none() || scenario.continues.is_none(),
            &place.key("cases"),
            "a scenario that continues another has the cases of that one",
            "give `cases` only to the first scenario of the chain; to wait for a scenario that is \
             no set, use `needs`",
        );
        if let Some(share) = scenario.min_score {
            mistakes.require(
                one.scenario.cases.is_some(),
                &place.key("min_score"),
                &format!("`{name}` has no cases, and so no score"),
                "add `cases`, or remove `min_score`",
            );
            mistakes.require(
                (0.0..=1.0).contains(&share),
                &place.key("min_score"),
                "`min_score` is a share of the cases",
                "give a number from 0 to 1, such as 0.8",
            );
        }
        for (index, need) in scenario.needs.iter().enumerate() {
            let needed = &placed[&need.scenario];
            mistakes.require(
                needed.scenario.cases.is_none() || needed.chain == one.chain,
                &place.key("needs").index(index),
                &format!("`{}` is a task set, which has a score and no one outcome", need.scenario),
                "to follow each of its cases, use `continues`; or else remove this need",
            );
        }
    }
}
