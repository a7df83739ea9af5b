//! The rules for arguments that were refused, so that none of their steps ran.

use super::{Offer, Options, Threshold, guided::verdict};
use crate::advice::{arguments::Salvage, edit, failure::quote, trial::Trial};

const SHAPE: &str = r##"A step is {"action":"assert-visible","locator":{"selector":"#id"}} or {"action":"click","locator":{"role":"button","name":"Its name","exact":true}}."##;

/// There is a `trial` if there is a requirement that is still to be proven.
pub(in crate::advice) fn for_refusal(salvage: &Salvage, trial: Option<&Trial>) -> Options {
    let mended = salvage.plan.clone().map(|plan| {
        if salvage.lossless {
            Offer::call(plan, "These are the same steps, in a form that will be accepted.")
        } else {
            Offer::call(plan, format!("These are as much of them as could be kept. {SHAPE}"))
        }
    });
    let Some(trial) = trial else {
        let example = || {
            let text = format!("{SHAPE} This example only loads the page; put your steps in it.");
            Offer::call(edit::placeholder(salvage.viewport), text)
        };
        return mended.unwrap_or_else(example).into();
    };

    let mended = mended.filter(|offer| {
        let tested = trial.finding.tested_by(&offer.plan.steps);
        tested.is_some_and(|it| trial.requirement.starts.is_none_or(|starts| starts == it.from))
    });
    if trial.defect.is_none() {
        let hopes = mended.into_iter().map(|offer| (offer, Threshold::Pass)).collect();
        return Options { hopes, fallback: verdict(trial, "") };
    }
    if trial.finding.item.is_none() || trial.finding.owners_control().is_none() {
        return verdict(trial, "").into();
    }

    // The caller has measured nothing yet. Its own receipt will carry the diagnosis.
    let own = || {
        let (item, control) = (quote(&trial.requirement.item), quote(&trial.requirement.control));
        Offer::call(trial.plan.clone(), format!("These steps test {item} and {control}."))
    };
    mended.unwrap_or_else(own).into()
}
