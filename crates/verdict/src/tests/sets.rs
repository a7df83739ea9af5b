//! Task sets, and plain noisy scenarios that are tested together.

use super::{play::*, *};

/// Twelve solid tasks, four that are mixed and eight that never pass.
fn rates() -> Vec<f64> {
    [[1.0; 12].as_slice(), &[0.5; 4], &[0.0; 8]].concat()
}

fn plain(tasks: usize) -> Round {
    let mut round = round();
    for task in 0..tasks {
        round.add(&format!("t{task}"), 0, &[], &[]);
        round.scenarios[task].noisy = true;
    }
    round
}

fn set(rates: &[f64], rounds: u64) -> Round {
    let mut round = plain(rates.len());
    round.sets.push(Set { name: "sums".into(), ..Set::default() });
    for scenario in &mut round.scenarios {
        scenario.case = Some(Case { set: 0, id: scenario.name.clone() });
    }
    for seed in 0..rounds {
        let night = round.play_beside(at(rates, seed), at(rates, seed + 100));
        assert_eq!(night.verdict, Some(Verdict::Qualified));
    }
    round
}

fn halved(rates: &[f64]) -> Vec<f64> {
    rates.iter().map(|rate| rate / 2.0).collect()
}

#[test]
fn a_set_with_no_history_qualifies_on_one_run_of_each_case_if_it_meets_its_floor() {
    let rates = [1.0, 0.0, 0.0, 0.0];
    let mut round = set(&rates, 0);
    let first = round.play(at(&rates, 0));
    assert_eq!((first.verdict, first.classes()), (Some(Verdict::Qualified), vec![]));
    let Score { rate, baseline, catches, .. } = first.scores[0];
    assert_eq!((rate.passes, rate.runs, baseline, catches), (1, 4, None, None));
    assert_eq!(round.runs(), [1; 4]);

    round.sets[0].min_score = Some(0.25);
    assert_eq!(round.play(at(&rates, 0)).verdict, Some(Verdict::Qualified));
    round.sets[0].min_score = Some(0.3);
    let low = round.play(at(&rates, 0));
    assert_eq!((low.classes(), low.findings[0].basis), (vec![Class::Failing], Basis::Score));
}

#[test]
fn a_set_that_passes_nothing_fails_every_night_and_leaves_a_change_unproven() {
    let mut round = set(&[0.0; 4], 0);
    for _ in 0..3 {
        assert_eq!(round.play(|_, _| Failed).classes(), [Class::Failing]);
    }
    round.is_change = true;
    let innocent = round.play_beside(|_, _| Failed, |_, _| Failed);
    assert_eq!(
        (innocent.classes(), innocent.verdict),
        (vec![Class::Inherited], Some(Verdict::Inconclusive))
    );
    assert_eq!(round.play(|_, _| Failed).verdict, Some(Verdict::Failed));
}

#[test]
fn a_case_that_never_passed_is_not_run_again_and_is_noted_when_it_starts_to() {
    let mut rates = rates();
    let mut round = set(&rates, 5);
    assert_eq!(round.runs()[16..], [1; 8]);

    rates[20] = 1.0;
    let better = round.play(at(&rates, 9));
    assert_eq!(better.scores[0].started_passing, ["t20"]);
    assert_eq!(round.play(at(&rates, 10)).scores[0].started_passing, [""; 0]);
}

#[test]
fn a_case_that_has_become_solid_is_no_longer_excused_by_its_past() {
    let mut round = set(&[1.0, 1.0, 0.0], 20);
    (0..4).for_each(|_| drop(round.play(|_, _| Passed)));
    assert_eq!(round.play(at(&[1.0, 1.0, 0.0], 0)).classes(), [Class::Regression]);
}

#[test]
fn one_solid_case_that_breaks_is_one_finding_and_is_not_taken_for_a_fall_of_all() {
    let mut round = set(&rates(), 10);
    let mut broken = rates();
    broken[3] = 0.0;
    let [finding] = &round.play_beside(at(&broken, 1), at(&rates(), 2)).findings[..] else {
        panic!()
    };
    assert_eq!((finding.class, finding.pooled), (Class::Regression, false));
    assert_eq!(
        (finding.scenario.as_deref(), &finding.cases[..]),
        (Some("sums"), &["t3".into()][..])
    );
}

#[test]
fn a_fall_of_the_score_is_one_finding_that_stays_open_until_it_is_mended() {
    let mut round = set(&rates(), 10);
    let fall = round.play_beside(at(&halved(&rates()), 1), at(&rates(), 2));
    assert_eq!((fall.classes(), fall.findings[0].pooled), (vec![Class::Regression], true));
    let baseline = fall.scores[0].baseline;

    for seed in 3..8 {
        let night = round.play(at(&halved(&rates()), seed));
        assert_eq!(
            (night.classes(), night.findings[0].basis),
            (vec![Class::Regression], Basis::Open)
        );
        assert!((night.scores[0].baseline.unwrap() - baseline.unwrap()).abs() < 0.03);
    }
    let mended = round.play(at(&rates(), 9));
    assert_eq!((mended.verdict, &*mended.mends[0].scenario), (Some(Verdict::Qualified), "sums"));
    assert!(round.scenarios.iter().all(|scenario| scenario.history.open_on().is_empty()));
}

#[test]
fn thirty_prompts_that_fall_from_nine_in_ten_to_half_are_one_regression_after_three_rounds() {
    let mut round = plain(30);
    for seed in 0..3 {
        round.play_beside(at(&[0.9; 30], seed), at(&[0.9; 30], seed + 100));
    }
    let fall = round.play_beside(at(&[0.5; 30], 3), at(&[0.9; 30], 4));
    assert_eq!(fall.classes(), [Class::Regression]);
    assert!(fall.findings[0].scenario.is_none() && fall.findings[0].scenarios.len() > 10);
    assert_eq!(fall.scores[0].scenario, None);
}

#[test]
fn a_model_that_breaks_some_tasks_and_spares_others_is_not_blamed_on_the_commit() {
    let swapped: Vec<f64> = rates()
        .iter()
        .zip([0.0, 1.0, 0.3].iter().cycle())
        .map(|(rate, left)| rate * left)
        .collect();
    let mut round = set(&rates(), 10);
    let night = round.play_beside(at(&swapped, 1), at(&swapped, 2));
    assert_eq!((night.classes(), night.verdict), (vec![Class::Drift], Some(Verdict::Inconclusive)));

    round.is_change = true;
    let innocent = round.play_beside(at(&swapped, 3), at(&swapped, 4));
    assert_eq!(innocent.verdict, Some(Verdict::Qualified));
    let mut worse = swapped.clone();
    worse[1] = 0.0;
    assert_eq!(round.play_beside(at(&worse, 5), at(&swapped, 6)).verdict, Some(Verdict::Failed));
}

#[test]
fn a_case_that_fails_at_its_first_step_is_part_of_the_score_of_the_second() {
    let mut round = round();
    round.sets = ["ask", "check"].map(|name| Set { name: name.into(), ..Set::default() }).into();
    for (id, first, second) in [("a", Passed, &[Passed][..]), ("b", Failed, &[])] {
        let ask = round.add(&format!("ask[{id}]"), 0, &[], &[first]);
        round.add(&format!("check[{id}]"), 0, &[ask], second);
        round.scenarios[ask].case = Some(Case { set: 0, id: id.into() });
        round.scenarios[ask + 1].case = Some(Case { set: 1, id: id.into() });
    }
    assert_eq!(round.verdict(), Verdict::Qualified);
    round.sets[1].min_score = Some(0.6);
    assert_eq!(round.verdict(), Verdict::Failed);

    round.is_change = true;
    for cell in &mut round.cells {
        cell.control = Control { asked: 1, attempts: cell.attempts.clone(), is_followed: false };
    }
    let innocent = judge(&round);
    let Score { rate, baseline, .. } = innocent.scores[1];
    assert_eq!((rate.passes, rate.runs, baseline), (1, 2, Some(0.5)));
    assert_eq!(innocent.classes(), [Class::Inherited]);
}

#[test]
fn an_error_in_a_set_is_never_a_pass() {
    let mut round = set(&[1.0; 4], 3);
    let judgement = round.play(|cell, _| if cell == 0 { Error } else { Passed });
    assert_eq!(
        (judgement.classes(), judgement.verdict),
        (vec![Class::Host], Some(Verdict::Inconclusive))
    );
    assert_eq!(judgement.scores[0].rate.runs, 3);
}

#[test]
fn known_failures_are_part_of_the_score_and_of_the_floor() {
    let mut round = set(&[1.0; 4], 3);
    let known = || Attempt { known: Some("it is known".into()), ..Failed.into() };

    let some = round.play(|cell, _| if cell == 0 { known() } else { Passed.into() });
    let Score { rate, .. } = some.scores[0];
    assert_eq!((some.verdict, rate.passes, rate.runs), (Some(Verdict::Qualified), 3, 4));
    assert_eq!(round.play(|_, _| known()).verdict, Some(Verdict::Failed));
}

#[test]
fn a_few_chosen_cases_neither_mend_their_set_nor_fail_its_floor() {
    let mut round = set(&rates(), 10);
    round.sets[0].min_score = Some(0.4);
    assert!(round.play(at(&halved(&halved(&rates())), 1)).findings[0].pooled);
    round.sets[0].is_narrowed = true;

    for (chosen, outcome) in [(0, Passed), (23, Failed)] {
        for (index, cell) in round.cells.iter_mut().enumerate() {
            cell.skipped = (index != chosen).then(|| "not chosen".into());
        }
        let partial = round.play(|_, _| outcome);
        assert_eq!((partial.classes(), partial.mends, round.runs()[chosen]), (vec![], vec![], 1));
        assert_eq!(round.scenarios[chosen].history.open_on(), ["laptop"]);
    }
}

#[test]
fn reruns_that_pass_do_not_outweigh_a_fall_of_first_attempts() {
    let mut round = set(&[1.0; 12], 5);
    let cold = round.play(|cell, attempt| if cell < 9 && attempt == 0 { Failed } else { Passed });
    assert_ne!(cold.verdict, Some(Verdict::Qualified));
    assert!(cold.findings[0].pooled);
}

#[test]
fn a_break_that_the_control_does_not_share_stands_apart_from_drift() {
    let mut round = set(&[1.0; 24], 10);
    let fails = |up_to| move |cell, _| if cell < up_to { Failed } else { Passed };

    let night = round.play_beside(fails(15), fails(14));

    assert_eq!(night.classes(), [Class::Regression, Class::Drift]);
    assert_eq!(night.findings[0].cases, ["t14"]);
}

#[test]
fn drift_against_a_short_history_does_not_use_up_the_reruns() {
    let mut round = set(&[1.0; 12], 3);
    let host = |cell, _| if cell < 7 { Failed } else { Passed };
    for _ in 0..2 {
        assert_eq!(round.play_beside(host, host).classes(), [Class::Drift]);
        assert!(round.runs().iter().all(|&runs| runs <= 20), "{:?}", round.runs());
    }
}

#[test]
fn a_change_answers_for_the_errors_that_its_base_does_not_have() {
    let mut round = Round { is_change: true, ..set(&[1.0; 6], 0) };
    let change = round.play_beside(|_, _| Error, |cell, _| if cell < 3 { Error } else { Passed });
    assert_eq!((change.verdict, change.findings[0].basis), (Some(Verdict::Failed), Basis::Errors));
}

#[test]
fn a_mend_names_the_cases_that_it_is_of() {
    let mut round = set(&[1.0; 12], 10);
    round.play(|cell, _| if cell < 2 { Failed } else { Passed });
    let better = round.play(|cell, _| if cell < 1 { Failed } else { Passed });
    assert_eq!(better.findings[0].cases, ["t0"]);
    assert!(better.mends[0].summary.starts_with("case t1 of sums is mended"), "{:?}", better.mends);
}

#[test]
fn once_an_outage_has_passed_every_case_is_run_again_with_no_more_controls() {
    let mut round = Round { is_change: true, ..set(&[1.0; 12], 0) };
    let change = round.play(|_, attempt| if attempt < 3 { Error } else { Passed });
    assert_eq!(change.verdict, Some(Verdict::Qualified));
    assert_eq!(round.controls().iter().sum::<usize>(), 3);
}
