use super::*;

/// A word for each case, and in it a letter for each run: passed, failed or an error.
fn contender(cases: &str) -> Contender {
    let runs = |case: &str| Runs {
        results: case.chars().filter(|&run| run != 'e').map(|run| run == 'p').collect(),
        errors: case.matches('e').count() as u32,
    };
    Contender { cases: cases.split_whitespace().map(runs).collect(), is_out: false }
}

fn of(groups: &[(&str, usize)]) -> Contender {
    contender(&String::from_iter(
        groups.iter().map(|(case, times)| format!("{case} ").repeat(*times)),
    ))
}

fn decisions(contenders: &[Contender]) -> Vec<Decision> {
    Comparison::of(contenders, DEFAULT_MARGIN).pairs.iter().map(|pair| pair.decision).collect()
}

#[test]
fn single_runs_settle_a_wide_gap_and_not_a_narrow_one() {
    let strong = of(&[("p", 28), ("f", 2)]);

    assert_eq!(decisions(&[of(&[("p", 16), ("f", 14)]), strong.clone()]), [Decision::Better(1)]);
    assert_eq!(decisions(&[of(&[("p", 24), ("f", 6)]), strong]), [Decision::Open]);
}

#[test]
fn a_few_runs_that_agree_do_not_show_that_two_are_close() {
    assert_eq!(decisions(&[of(&[("pp", 10)]), of(&[("pp", 10)])]), [Decision::Open]);
    assert_eq!(decisions(&[of(&[("pp", 50)]), of(&[("pp", 50)])]), [Decision::Close]);
}

#[test]
fn a_case_weighs_the_same_however_often_it_ran() {
    let contenders = [contender("pp pfpfffff"), contender("pp pp")];
    let comparison = Comparison::of(&contenders, DEFAULT_MARGIN);

    assert_eq!(contenders[0].score().unwrap().value, 0.625);
    assert_eq!(comparison.pairs[0].difference.value, -0.375);
    assert_eq!(contenders[0].passes_every_time(2), Some(0.5));
}

#[test]
fn runs_go_to_the_cases_that_are_left_to_chance() {
    let both = [(); 2].map(|()| of(&[("pppp", 10), ("ffff", 10), ("pfpf", 4)]));

    let wave = next_wave(&both, DEFAULT_MARGIN, 1000);

    let runs_of = |case| wave.iter().filter(|run| **run == (0, case)).count();
    assert!(runs_of(23) > 3 * runs_of(0).max(runs_of(10)), "{wave:?}");
    assert_eq!(next_wave(&both, DEFAULT_MARGIN, 100).len(), 8);
}

#[test]
fn a_beaten_contender_runs_no_more() {
    let good = of(&[("pp", 15), ("pf", 5)]);

    let wave = next_wave(&[good.clone(), of(&[("ff", 20)]), good], DEFAULT_MARGIN, 1000);

    assert!(!wave.is_empty() && wave.iter().all(|&(contender, _)| contender != 1));
}

#[test]
fn an_error_is_no_result_and_is_tried_again_but_not_for_ever() {
    let other = of(&[("ff", 21)]);
    let after = |errors| [of(&[(errors, 1), ("pp", 20)]), other.clone()];

    assert_eq!(decisions(&after("ee")), [Decision::Better(0)]);
    assert_eq!(next_wave(&after("ee"), DEFAULT_MARGIN, 1000), [(0, 0)]);
    assert_eq!(next_wave(&after("eeee"), DEFAULT_MARGIN, 1000), []);
}

#[test]
fn a_contender_with_no_result_holds_up_no_other() {
    let away = Contender { is_out: true, ..of(&[("e", 20)]) };
    let contenders = [away, of(&[("pp", 20)]), of(&[("ff", 20)])];

    assert_eq!(Comparison::of(&contenders, DEFAULT_MARGIN).unbeaten(), [1]);
    assert_eq!(next_wave(&contenders, DEFAULT_MARGIN, 1000), []);
}

#[test]
fn errors_on_the_hard_cases_win_nothing() {
    let contenders = [of(&[("pppp", 12), ("eeee", 8)]), of(&[("ffff", 6), ("pppp", 14)])];

    assert_eq!(decisions(&contenders), [Decision::Open]);
    assert!(contenders[0].score().unwrap().low < 0.6);
    assert_eq!(next_wave(&contenders, DEFAULT_MARGIN, 1000), []);
}

#[test]
fn a_third_contenders_errors_leave_a_pair_alone() {
    let contenders = [
        of(&[("pp", 18), ("ff", 2)]),
        of(&[("ff", 18), ("pp", 2)]),
        of(&[("eeee", 18), ("pp", 2)]),
    ];

    assert_eq!(decisions(&contenders), [Decision::Better(0), Decision::Open, Decision::Open]);
}

#[test]
fn with_no_case_in_common_or_no_pass_it_ends() {
    let apart = [contender("pp eeee"), contender("eeee pp")];
    assert_eq!(decisions(&apart), [Decision::Open]);
    assert_eq!(next_wave(&apart, DEFAULT_MARGIN, 1000), []);
    assert_eq!(next_wave(&[contender("ffff"), contender("ffff")], DEFAULT_MARGIN, 1000), []);
}
