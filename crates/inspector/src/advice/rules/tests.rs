//! The rules, on measurements that are made up.

use muster_protocol::{
    browser::Viewport,
    requirement::{Requirement, Starts},
};
use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};
use serde_json::json;

use super::*;
use crate::advice::{
    arguments::salvage,
    clues::Effect,
    failure::PageFailure,
    finding::{Finding, Item},
    fixtures::{locator, plan},
    survey::{Control, Element},
};

fn element(selectors: [&str; 2]) -> Element {
    let selectors = selectors.map(String::from).into();
    Element { name: "Show".into(), role: Some("button".into()), visible: true, selectors }
}

/// Of a page on which `#show` is to reveal `#card`.
fn trial(works: bool, starts: Option<Starts>, shunned: Option<&Locator>) -> Trial {
    let requirement = Requirement { item: "Late set".into(), control: "Show".into(), starts };
    let item = Item {
        locators: vec![locator("#card"), locator("main > article")],
        aliases: vec![locator("h2")],
        starts: Starts::Hidden,
        changes: works,
        comes_and_goes: false,
        is_only_mentioned: false,
        blank: None,
    };
    let control =
        Control { element: element(["#show", "body > button"]), called: true, aliases: vec![] };
    let finding = Finding { item: Some(item), control: Some(control), ..Finding::default() };
    let plan = finding.plan(&requirement, Viewport::default(), shunned.cloned().as_slice());
    let failure = (!works).then(|| stopped(2, StepErrorCode::VisibilityMismatch));
    let defect = Defect::find(&requirement, &finding, &plan, failure.as_ref());
    Trial { requirement, finding, plan, defect }
}

fn stopped(index: usize, code: StepErrorCode) -> Failure {
    Failure::Step(FailedStep { index, code, state: None, reason: String::new(), blind_spot: None })
}

/// What is on offer, first to last, when the last of these steps finds the wrong visibility.
fn after_mismatch(steps: &str, works: bool) -> Vec<(bool, Plan)> {
    let plan = &plan(steps);
    let failure = stopped(plan.steps.len() - 1, StepErrorCode::VisibilityMismatch);
    let (trial, clues) = (trial(works, Some(Starts::Hidden), None), &Clues::default());
    let case = Case { plan, failure: Some(&failure), trial: Some(&trial), proven: false, clues };
    offers(options(&case)).map(|offer| (offer.kind == OfferKind::Repair, offer.plan)).collect()
}

fn offers(options: Options) -> impl Iterator<Item = Offer> {
    options.hopes.into_iter().map(|(offer, _)| offer).chain([options.fallback])
}

const OWN: &str = "hidden #card, click Show, visible #card";

#[test]
fn the_steps_that_passed_are_offered_only_if_they_changed_the_owners_item() {
    let changed_it = "hidden h2, click #show, visible h2";
    assert_eq!(
        after_mismatch(&format!("{changed_it}, visible #note"), true),
        [(false, plan(changed_it)), (false, plan(OWN))]
    );

    let changed_another = "hidden #note, click #show, visible #note";
    assert_eq!(
        after_mismatch(&format!("{changed_another}, hidden h1"), true),
        [(false, plan(OWN))]
    );
    assert_eq!(
        after_mismatch(&format!("{changed_another}, visible #card"), false),
        [(true, plan(OWN))]
    );
}

#[test]
fn a_change_that_the_plan_did_not_expect_corrects_its_step() {
    let offered = after_mismatch("hidden h2, click #show, hidden h2", true);
    assert_eq!(offered[0], (false, plan("hidden h2, click #show, visible h2")));
}

#[test]
fn a_stand_in_must_get_further_than_the_locator_that_it_replaces() {
    use StepErrorCode::{NoMatch, VisibilityMismatch};
    let clears = |bar: Threshold, index, code| bar.is_cleared(Some(&stopped(index, code)));

    assert!(
        clears(Threshold::Locate(2), 2, VisibilityMismatch)
            && clears(Threshold::Locate(2), 3, NoMatch)
    );
    assert!(
        !clears(Threshold::Locate(2), 2, NoMatch)
            && !clears(Threshold::Locate(2), 1, VisibilityMismatch)
    );
    assert!(!clears(Threshold::Pass, 3, NoMatch) && Threshold::Pass.is_cleared(None));
}

fn any_plan() -> impl Strategy<Value = Plan> {
    let long = format!("#{}", "x".repeat(250));
    let locators = ["#card", "h2", "#note", "#show", "Show", "Gone", &long].map(String::from);
    let actions = vec!["hidden", "hidden", "visible", "visible", "click", "click", "text", "fill"];
    let located = (select(actions), select(locators.to_vec()));
    let step = prop_oneof![
        9 => located.prop_map(|(action, locator)| format!("{action} {locator}")),
        1 => select(vec!["reload", "fits"]).prop_map(String::from),
    ];
    let steps = prop_oneof![3 => prop::collection::vec(step.clone(), 1..7), 1 => prop::collection::vec(step, 7..40)];
    steps.prop_map(|steps| plan(&steps.join(", ")))
}

fn any_clues() -> impl Strategy<Value = Clues> {
    let elements = select(vec![["#card", "main > article"], ["#note", "p"], ["#show", "button"]]);
    (prop::collection::vec(elements, 0..3), 0..3).prop_map(|(lookalikes, effect)| Clues {
        lookalikes: lookalikes.into_iter().map(element).collect(),
        effect: match effect {
            0 => Effect::Unknown,
            1 => Effect::Nothing,
            _ => Effect::Changed { control: locator("#show"), element: element(["#note", "p"]) },
        },
    })
}

/// A way in which this step can fail.
fn failing(steps: &[Step], index: usize, way: Index) -> Failure {
    use StepErrorCode::*;
    let step = &steps[index];
    let measured = match step.action() {
        Action::Click => ClickFailed,
        Action::AssertText => TextMismatch,
        Action::Fill => FillFailed,
        Action::AssertNoOverflow => return stopped(index, HorizontalOverflow),
        Action::Reload => return Failure::Page(PageFailure::Refused("elsewhere".into())),
        _ => VisibilityMismatch,
    };
    // A selector that an earlier step has used is valid.
    let is_new = steps[..index].iter().all(|earlier| earlier.locator() != step.locator());
    let invalid = if is_new { InvalidSelector } else { NoMatch };
    stopped(index, *way.get(&[measured, measured, Unstable, NoMatch, SelectorNotUnique, invalid]))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_offer_is_valid_and_no_call_reuses_the_failed_locator_or_skips_the_requirement(
        plan in any_plan(),
        clues in any_clues(),
        (at, way) in any::<(Index, Index)>(),
        (works, stated, proven) in any::<(Option<bool>, bool, bool)>(),
    ) {
        let index = at.index(plan.steps.len());
        let failure = failing(&plan.steps, index, way);
        let failed = shunned(&plan, Some(&failure));
        let trial = works.map(|works| trial(works, stated.then_some(Starts::Hidden), failed));
        let case = Case { plan: &plan, failure: Some(&failure), trial: trial.as_ref(), proven, clues: &clues };

        for offer in offers(options(&case)) {
            prop_assert_eq!(offer.plan.validate(Length::Short), Ok(()));
            prop_assert!((stated && trial.is_some()) || !offer.text.contains("owner"), "{}", offer.text);
            if offer.kind == OfferKind::Repair {
                continue;
            }
            prop_assert!(failed.is_none_or(|it| !edit::uses(&offer.plan, it)), "{offer:?}");
            prop_assert_ne!(works, Some(false));
            let settles = |trial: &Trial| proven || trial.finding.proven_by(&offer.plan.steps);
            prop_assert!(trial.as_ref().is_none_or(settles), "{offer:?}");
        }
    }

    #[test]
    fn flattened_arguments_always_get_a_valid_call(plan in any_plan(), works in any::<Option<bool>>()) {
        let mut arguments = json!(plan);
        for step in arguments["steps"].as_array_mut().unwrap() {
            let step = step.as_object_mut().unwrap();
            let locator = step.remove("locator").and_then(|it| it.as_object().cloned());
            step.extend(locator.into_iter().flatten().filter(|(key, _)| key != "exact"));
        }

        let salvage = salvage(&arguments.to_string());
        prop_assert_eq!(salvage.lossless, plan.validate(Length::Short).is_ok());
        prop_assert_eq!(salvage.lossless, salvage.plan.as_ref() == Some(&plan));
        for offer in offers(for_refusal(&salvage, works.map(|it| trial(it, None, None)).as_ref())) {
            prop_assert_eq!((offer.kind, offer.plan.validate(Length::Short)), (OfferKind::Call, Ok(())));
        }
    }
}
