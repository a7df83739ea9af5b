//! Branches of rounds, played with their reruns.

use super::{play::*, *};

fn known() -> Attempt {
    Attempt { known: Some("the driver is old".into()), ..Failed.into() }
}

#[test]
fn straight_failures_settle_a_cell_with_little_or_no_history() {
    for (noisy, limit) in [(false, 3), (true, 8)] {
        let mut round = branch(noisy, 0);
        assert_eq!(round.play(laptop(&[Failed])).classes(), [Class::Failing]);
        assert_eq!(round.runs(), [limit, 1]);
        for history in 1..12 {
            let mut round = branch(noisy, history);
            assert_eq!(round.play(laptop(&[Failed])).classes(), [Class::Regression]);
            assert!((2..=2 * limit).contains(&round.runs()[0]), "{noisy} {history}");
            assert!(round.controls()[0] > 0);
        }
    }
}

#[test]
fn eight_failures_of_a_task_that_passes_one_time_in_five_are_no_regression() {
    for rounds in [1, 2, 12] {
        let mut round = branch(true, 0);
        round.cells[0].imported = [true, false, false, false, false].repeat(rounds);
        let judgement = round.play(laptop(&[[Failed; 8].as_slice(), &[Passed]].concat()));
        assert_eq!(judgement.classes(), [Class::Flaky]);
    }
}

#[test]
fn the_longer_a_cell_has_failed_the_fewer_runs_it_takes_to_say_so() {
    let mut round = branch(true, 0);
    for runs in [8, 7, 6, 5, 4, 3, 2, 1, 1] {
        assert_eq!(round.play(laptop(&[Failed])).classes(), [Class::Failing]);
        assert_eq!(round.runs(), [runs, 1]);
    }
}

#[test]
fn a_large_fleet_that_fails_everywhere_is_settled_within_the_allowance() {
    let mut round = branch(true, 0);
    for host in 2..30 {
        round.hosts.push(Host { name: format!("h{host}"), can_rerun: true, ..Host::default() });
        round.add("create", host, &[], &[]);
    }
    let judgement = round.play(|_, _| Failed);
    assert_eq!(
        (judgement.classes(), judgement.findings[0].hosts.len()),
        (vec![Class::Failing], 30)
    );
}

#[test]
fn mixed_results_with_no_history_are_flaky_at_once() {
    let mut round = branch(true, 0);
    let judgement = round.play(laptop(&[Failed, Passed]));
    assert_eq!((judgement.verdict, round.runs()), (Some(Verdict::Qualified), vec![2, 1]));
    assert!(!judgement.findings[0].has_baseline);
    assert_eq!(
        judgement.findings[0].summary,
        "create is flaky on laptop, with 1 of 2 runs passing and no baseline."
    );
}

#[test]
fn a_regression_outlasts_a_lucky_pass_and_an_edit_until_reruns_mend_it() {
    let mut round = branch(true, 30);
    let summary = round.play(laptop(&[Failed])).findings.remove(0).summary;
    assert!(summary.starts_with("create fails on laptop (size = small) after passing at c30 in"));
    assert!(summary.ends_with("passing against 30 of 30 before."), "{summary}");

    assert_eq!(round.play(laptop(&[Passed, Failed])).classes(), [Class::Regression]);
    round.cells[0].edition = "edited".into();
    assert_eq!(round.play(laptop(&[Passed, Failed])).classes(), [Class::Regression]);
    assert_eq!(round.play(laptop(&[Error])).verdict, Some(Verdict::Failed));
    assert_eq!(round.scenarios[0].history.open_on(), ["laptop"]);

    let mended = round.play(laptop(&[Passed]));
    assert_eq!(mended.verdict, Some(Verdict::Qualified));
    assert!(mended.mends[0].summary.starts_with("create is mended on laptop, with"));
    assert!(round.play(laptop(&[Passed])).mends.is_empty());
    assert_eq!(round.runs(), [1, 1]);
}

#[test]
fn a_regression_on_an_absent_host_is_kept_but_not_reported() {
    let mut round = branch(false, 10);
    round.play(laptop(&[Failed]));
    round.cells.remove(0);
    assert_eq!(round.play(|_, _| Passed).verdict, Some(Verdict::Qualified));
    assert_eq!(round.scenarios[0].history.open_on(), ["laptop"]);
    assert!(History::accepted().open_on().is_empty());
}

#[test]
fn a_known_failure_closes_a_regression_but_a_different_one_counts() {
    let mut round = branch(false, 10);
    round.play(laptop(&[Failed]));
    let excused = round.play(|cell, _| if cell == 0 { known() } else { Passed.into() });
    assert_eq!(
        (excused.classes(), excused.verdict),
        (vec![Class::Known], Some(Verdict::Qualified))
    );
    assert_eq!(round.runs(), [1, 1]);
    assert!(round.scenarios[0].history.open_on().is_empty());
    assert_eq!(round.play(laptop(&[Failed])).classes(), [Class::Regression]);
}

#[test]
fn a_known_failure_excuses_only_the_cascades_that_are_its_alone() {
    let mut round = round();
    let create = round.add("create", 0, &[], &[]);
    round.cells[create].attempts.push(known());
    let lint = round.add("lint", 0, &[], &[Error]);
    round.scenarios[1].gate = false;
    let edit = round.add("edit", 0, &[create], &[]);
    assert_eq!(round.verdict(), Verdict::Qualified);
    round.cells[edit].prerequisites.push(lint);
    assert_eq!(round.verdict(), Verdict::Inconclusive);
}

#[test]
fn reruns_that_only_give_errors_leave_it_undecided() {
    let mut round = branch(true, 30);
    let judgement = round.play(laptop(&[Failed, Error]));
    assert_eq!(judgement.classes(), [Class::Undecided]);
    assert_eq!((judgement.verdict, round.runs()[0]), (Some(Verdict::Inconclusive), 4));
}

#[test]
fn an_error_is_tried_again_but_not_for_long() {
    let mut round = branch(true, 30);
    assert_eq!(round.play(laptop(&[Error, Passed])).verdict, Some(Verdict::Qualified));
    assert_eq!(round.play(laptop(&[Error])).classes(), [Class::Host]);
    assert_eq!(round.runs(), [3, 1]);
}

#[test]
fn the_followers_of_a_flaky_root_must_be_proven() {
    for attempts in [&[][..], &[Failed]] {
        let mut round = Round { state: RoundState::Running, ..round() };
        let create = round.add("create", 0, &[], &[Failed, Passed]);
        let edit = round.add("edit", 0, &[create], attempts);
        round.cells[edit].attempts.iter_mut().for_each(|attempt| attempt.after_failure = true);
        round.scenarios[1].reruns_left = 1;
        assert_eq!(wanted(&round).reruns, [edit]);

        round.state = RoundState::Finished;
        assert_eq!(round.verdict(), Verdict::Inconclusive);
        assert_eq!(round.statuses()[edit].1, Some(create));
        round.cells[edit].attempts.push(Passed.into());
        assert_eq!(round.verdict(), Verdict::Qualified);
    }
}

#[test]
fn imported_history_seeds_the_baseline_until_an_edit_or_an_acceptance() {
    let class_after = |change: fn(&mut Round)| {
        let mut round = branch(false, 0);
        round.cells[0].imported = vec![true; 20];
        round.play(laptop(&[Failed, Passed]));
        change(&mut round);
        round.play(laptop(&[Failed])).classes()
    };
    assert_eq!(class_after(|_| ()), [Class::Regression]);
    assert_eq!(class_after(|round| round.cells[0].edition = "edited".into()), [Class::Failing]);
    let accept = |round: &mut Round| round.scenarios[0].history = History::accepted();
    assert_eq!(class_after(accept), [Class::Failing]);
}

#[test]
fn the_stored_history_holds_first_attempts_and_nothing_of_a_regression() {
    let mut round = branch(false, 1);
    round.play(laptop(&[Failed, Passed]));
    round.play(laptop(&[Failed]));
    let stored = serde_json::json!({"hosts": {
        "laptop": {"edition": "", "window": "PF", "last_pass": {"round": 2, "commit": "c2"},
            "open": {"before": {"passes": 2, "failures": 1}, "fallen": {"passes": 0, "failures": 3},
                "last_pass": {"round": 2, "commit": "c2"}}},
        "tower": {"edition": "", "window": "PPP", "last_pass": {"round": 3, "commit": "c3"}},
    }});
    assert_eq!(serde_json::to_value(&round.scenarios[0].history).unwrap(), stored);
    assert_eq!(serde_json::from_value::<History>(stored).unwrap(), round.scenarios[0].history);
}

#[test]
fn decay_that_every_rerun_hides_is_caught_and_can_be_mended() {
    let mut round = branch(true, 31);
    let caught = (0..40).find_map(|_| {
        let judgement = round.play(|_, attempt| if attempt == 0 { Failed } else { Passed });
        (judgement.verdict == Some(Verdict::Failed)).then_some(judgement)
    });
    assert!(caught.unwrap().findings[0].summary.starts_with("create has decayed on laptop and"));
    assert!((0..3).any(|_| !round.play(|_, _| Passed).mends.is_empty()));
    assert_eq!(round.play(laptop(&[Failed, Passed])).classes(), [Class::Flaky]);
    assert_eq!(round.play(laptop(&[Failed])).classes(), [Class::Regression]);
}

#[test]
fn a_weak_host_seldom_fails_a_round_and_a_fall_on_it_does() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut round = branch(true, 0);
    let mut play = |round: &mut Round, rates: [f64; 2]| {
        round.play_beside(at(&rates, random.u64(..)), at(&[0.6, 0.95], random.u64(..))).verdict
    };
    let failed = (0..300).filter(|_| play(&mut round, [0.6, 0.95]) == Some(Verdict::Failed));
    assert!(failed.count() <= 6);
    assert_eq!(play(&mut round, [0.0, 0.95]), Some(Verdict::Failed));
}

#[test]
fn a_rate_has_its_wilson_interval() {
    let Rate { low, high, .. } = rate(8, 10);
    assert!((low - 0.4902).abs() < 1e-4 && (high - 0.9433).abs() < 1e-4, "{low} {high}");
    assert_eq!((rate(0, 0).low, rate(0, 0).high), (0.0, 1.0));
}

#[test]
fn a_busy_host_is_asked_for_nothing_and_keeps_its_share_of_the_reruns() {
    let mut round = branch(true, 0);
    round.state = RoundState::Running;
    round.hosts[1].is_busy = true;
    round.cells.iter_mut().for_each(|cell| cell.attempts = vec![Failed.into()]);
    let reruns_with = |round: &mut Round, left| {
        round.scenarios[0].reruns_left = left;
        wanted(round).reruns
    };

    assert_eq!(reruns_with(&mut round, 40), [0]);
    assert_eq!(reruns_with(&mut round, 3), [0; 0]);
    round.cells[1].attempts = vec![Passed.into()];
    assert_eq!(reruns_with(&mut round, 3), [0]);
}
