//! Failures beside what the base, or the last good commit, does now.

use super::{play::*, *};

/// One cell whose base fails, with a failure for each flag that says whether it is the base's too.
fn change(noisy: bool, failures: &[bool]) -> Round {
    let mut round = Round { is_change: true, ..round() };
    let cell = round.add("create", 0, &[], &vec![Failed; failures.len()]);
    round.scenarios[0].noisy = noisy;
    round.cells[cell].control = control(&[Failed; 3]);
    for (attempt, is_alike) in round.cells[cell].attempts.iter_mut().zip(failures) {
        attempt.is_as_on_base = *is_alike;
    }
    round
}

fn control(outcomes: &[Outcome]) -> Control {
    let attempts = outcomes.iter().map(|&outcome| outcome.into()).collect();
    Control { asked: outcomes.len() as u32, attempts, is_followed: false }
}

fn class(round: &Round) -> Option<Class> {
    judge(round).cells[0].class
}

#[test]
fn a_steady_scenario_inherits_only_if_every_failure_is_the_bases_and_a_noisy_one_however_it_fails()
{
    assert_eq!(class(&change(false, &[true, true, true])), Some(Class::Inherited));
    assert_eq!(class(&change(false, &[true, false, true])), Some(Class::Failing));
    assert_eq!(class(&change(true, &[false])), Some(Class::Inherited));
}

#[test]
fn a_base_that_only_flaked_that_way_excuses_nothing() {
    let mut round = change(false, &[true; 3]);
    round.cells[0].control = control(&[Failed, Passed]);
    assert_eq!(round.verdict(), Verdict::Failed);
}

#[test]
fn an_inherited_failure_on_one_host_does_not_settle_a_single_one_on_another() {
    let mut round = change(false, &[true; 3]);
    let other = round.add("create", 1, &[], &[Failed]);
    assert_eq!(judge(&round).cells[other].class, Some(Class::Undecided));
}

#[test]
fn allow_blocked_does_not_excuse_a_cell_that_an_error_holds_back_as_well() {
    let mut round = change(false, &[true; 3]);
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
    let mut round = branch(true, 30);
    round.play(laptop(&[Failed]));
    round.is_change = true;

    let lucky = round.play_beside(laptop(&[Passed, Failed]), |_, _| Failed);
    assert_eq!(lucky.verdict, Some(Verdict::Qualified));
    let innocent = round.play_beside(laptop(&[Failed]), |_, _| Failed);
    assert_eq!(innocent.classes(), [Class::Inherited]);
}

#[test]
fn a_host_that_changed_is_drift_on_the_branch_and_inherited_by_a_change() {
    for noisy in [false, true] {
        let mut round = branch(noisy, 30);
        let history = round.scenarios[0].history.clone();
        let night = round.play_beside(laptop(&[Failed]), laptop(&[Failed]));
        assert_eq!(
            (night.classes(), night.verdict),
            (vec![Class::Drift], Some(Verdict::Inconclusive))
        );
        assert_eq!(night.findings[0].last_good.as_ref().unwrap().commit, "c30");
        assert_eq!(round.controls()[1], 0);

        round.hosts[0].required = false;
        let optional = round.play_beside(laptop(&[Failed]), laptop(&[Failed]));
        assert_eq!(optional.verdict, Some(Verdict::Qualified));

        (round.is_change, round.scenarios[0].history) = (true, history);
        let as_on_base =
            |cell, _| Attempt { is_as_on_base: true, ..laptop(&[Failed])(cell, 0).into() };
        assert_eq!(round.play_beside(as_on_base, laptop(&[Failed])).classes(), [Class::Inherited]);
    }
}

#[test]
fn a_fall_on_the_last_good_commit_itself_is_drift_and_takes_no_control() {
    for (noisy, history) in [(false, 30), (true, 30), (false, 1), (true, 1)] {
        let mut round = branch(noisy, history);
        round.commit = format!("c{history}");
        assert_eq!(round.play(laptop(&[Failed])).classes(), [Class::Drift]);
        assert_eq!(round.controls(), [0, 0]);
        assert!(round.runs()[0] <= 16, "{:?}", round.runs());
        assert!(round.scenarios[0].history.open_on().is_empty());
    }
}

#[test]
fn one_hosts_drift_does_not_convict_another_host_of_a_flake() {
    let mut round = branch(true, 30);
    let run = |cell, attempt| if cell == 0 || attempt == 0 { Failed } else { Passed };
    let judgement = round.play_beside(run, laptop(&[Failed]));
    assert_eq!(judgement.classes(), [Class::Drift, Class::Flaky]);
}

#[test]
fn a_failure_stands_if_its_last_good_commit_is_gone_and_waits_if_the_control_only_errs() {
    for noisy in [false, true] {
        let mut round = branch(noisy, 30);
        let erring = round.play_beside(laptop(&[Failed]), |_, _| Error);
        assert_eq!((erring.classes(), round.controls()[0]), (vec![Class::Undecided], 3));

        round.pruned.push(RoundNumber(30));
        assert_eq!(round.play(laptop(&[Failed])).classes(), [Class::Regression]);
        assert_eq!(round.controls(), [0, 0]);
    }
}

#[test]
fn only_a_long_history_of_failing_excuses_a_change_with_no_control() {
    for (history, controls) in [(0, 1), (2, 1), (5, 1), (10, 0)] {
        let mut round = Round { is_change: true, ..branch(true, 0) };
        round.cells[0].imported = vec![false; history];
        let judgement = round.play_beside(laptop(&[Failed]), laptop(&[Failed]));
        assert_eq!(judgement.classes(), [Class::Inherited]);
        assert_eq!((round.runs()[0], round.controls()[0]), (1, controls), "{history}");
    }
}

#[test]
fn a_short_history_of_failing_does_not_excuse_what_the_base_now_passes() {
    for noisy in [false, true] {
        let mut round = Round { is_change: true, ..branch(noisy, 0) };
        round.cells[0].imported = vec![false; 4];
        assert_eq!(round.play(laptop(&[Failed])).classes(), [Class::Regression]);
    }
}

#[test]
fn a_root_that_fails_as_the_base_does_is_run_again_for_what_it_blocks() {
    let mut round = Round { is_change: true, state: RoundState::Running, ..round() };
    let create = round.add("create", 0, &[], &[Failed]);
    round.cells[create].imported = [true, false, false].repeat(10);
    (round.scenarios[0].noisy, round.scenarios[0].reruns_left) = (true, 40);
    assert_eq!(wanted(&round).reruns, [0; 0]);

    round.add("edit", 0, &[create], &[]);
    assert_eq!(wanted(&round).reruns, [create]);
}

#[test]
fn errors_are_a_changes_failure_only_if_they_outlast_a_base_that_works() {
    let mut round = Round { is_change: true, ..branch(true, 0) };
    let blamed = round.play(laptop(&[Error]));
    assert_eq!(
        (blamed.classes(), blamed.findings[0].basis),
        (vec![Class::Regression], Basis::Errors)
    );
    assert_eq!((blamed.cells[0].outcome, round.runs()[0]), (Some(Failed), 4));

    let outage = round.play(laptop(&[Error, Error, Error, Passed]));
    assert_eq!(outage.verdict, Some(Verdict::Qualified));
    let dead_server = round.play_beside(laptop(&[Error]), laptop(&[Error]));
    assert_eq!(dead_server.classes(), [Class::Host]);
}

#[test]
fn repeats_are_lowered_exactly_when_the_verdict_fails() {
    let mut round = Round { is_change: true, repeat: 30, ..round() };
    round.add("create", 0, &[], &[]);
    round.scenarios[0].noisy = true;
    let mut shifts = Vec::new();
    for (seed, head) in (0..24).zip([0.2, 0.5, 0.6, 0.98].into_iter().cycle()) {
        let judgement = round.play_beside(at(&[head], seed), at(&[0.6], seed + 100));
        let shift = judgement.rates.first().map_or(Shift::Unclear, |rates| rates.shift);
        assert_eq!(shift == Shift::Lowered, judgement.verdict == Some(Verdict::Failed), "{seed}");
        shifts.push(shift);
    }
    assert!([Shift::Lowered, Shift::Unclear, Shift::Raised].iter().all(|it| shifts.contains(it)));
}
