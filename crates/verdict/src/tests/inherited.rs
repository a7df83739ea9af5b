//! A proposed change, judged against its base.

use muster_protocol::{
    Class,
    Outcome::{Error, Failed, Passed},
    Verdict,
};

use super::round;
use crate::{Round, judge};

/// One cell whose base fails, with a failure for each flag that says whether it is the base's too.
fn proposed(noisy: bool, failures: &[bool]) -> Round {
    let mut round = round();
    let cell = round.add("create", 0, &[], &vec![Failed; failures.len()]);
    (round.scenarios[0].noisy, round.scenarios[0].is_proposed) = (noisy, true);
    round.cells[cell].base_fails = true;
    for (attempt, is_alike) in round.cells[cell].attempts.iter_mut().zip(failures) {
        attempt.is_as_on_base = *is_alike;
    }
    round
}

fn class(round: &Round) -> Option<Class> {
    judge(round).cells[0].class
}

#[test]
fn a_steady_scenario_inherits_only_if_every_failure_is_the_bases_and_a_noisy_one_if_any_is() {
    assert_eq!(class(&proposed(false, &[true, true, true])), Some(Class::Inherited));
    assert_eq!(class(&proposed(false, &[true, false, true])), Some(Class::Failing));
    assert_eq!(class(&proposed(true, &[false, true, false])), Some(Class::Inherited));
    assert_eq!(class(&proposed(true, &[false; 8])), Some(Class::Failing));
}

#[test]
fn a_base_that_only_flaked_that_way_excuses_nothing() {
    let mut round = proposed(false, &[true; 3]);
    round.cells[0].base_fails = false;
    assert_eq!(round.verdict(), Verdict::Failed);
}

#[test]
fn an_inherited_failure_on_one_host_does_not_settle_a_single_one_on_another() {
    let mut round = proposed(false, &[true; 3]);
    let other = round.add("create", 1, &[], &[Failed]);
    assert_eq!(judge(&round).cells[other].class, Some(Class::Undecided));
}

#[test]
fn allow_blocked_does_not_excuse_a_cell_that_an_error_holds_back_as_well() {
    let mut round = proposed(false, &[true]);
    let other = round.add("unit", 0, &[], &[Passed]);
    round.add("edit", 0, &[0, other], &[]);
    round.scenarios.iter_mut().for_each(|scenario| scenario.allow_blocked = true);
    assert_eq!(round.verdict(), Verdict::Qualified);

    round.scenarios[1].gate = false;
    round.cells[other].attempts[0].outcome = Error;
    assert_eq!(round.verdict(), Verdict::Inconclusive);
}

#[test]
fn a_change_that_passes_does_not_answer_for_a_regression_that_is_open_on_the_branch() {
    let mut branch = round();
    branch.add("create", 0, &[], &[Failed; 8]);
    (branch.scenarios[0].noisy, branch.cells[0].imported) = (true, vec![true; 30]);
    let mut change = round();
    change.add("create", 0, &[], &[Passed]);
    change.scenarios[0].memory = judge(&branch).memories.remove(0);
    assert_eq!(change.verdict(), Verdict::Failed);

    change.scenarios[0].is_proposed = true;
    assert_eq!(change.verdict(), Verdict::Qualified);
}
