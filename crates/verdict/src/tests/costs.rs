//! Measures, over several rounds of a branch.

use std::mem;

use muster_protocol::measure::{PREFIX_REUSED, SECONDS, TOKENS_OUT, TOOL_CALLS};

use super::*;

/// What is being run.
#[derive(Clone, Copy)]
struct Run {
    cell: usize,
    /// For a control, the round whose commit it is. A base is round 0.
    control: Option<i64>,
    /// How many runs of that cell and commit came before it in the round.
    earlier: usize,
    follows_control: bool,
}

struct Branch {
    round: Round,
    measure: &'static str,
}

impl Branch {
    /// Three scenarios on the laptop, which have had ten rounds at this level.
    fn at(measure: &'static str, level: f64) -> Self {
        let mut branch = Self::new(measure);
        (0..10).for_each(|_| _ = branch.play(|_| level));
        branch
    }

    fn new(measure: &'static str) -> Self {
        let mut round = round();
        for name in ["create", "edit", "recall"] {
            round.add(name, 0, &[], &[]);
        }
        round.scenarios.iter_mut().for_each(|scenario| scenario.noisy = true);
        Self { round: Round { measures: Some(Rules::new()), ..round }, measure }
    }

    fn with(mut self, rule: Rule) -> Self {
        self.round.measures = Some([(self.measure.into(), rule)].into());
        self
    }

    fn gated(self) -> Self {
        self.with(Rule { gate: true, ..Rule::default() })
    }

    /// This round's commit gives `own`, and any other `others`.
    fn step(&mut self, own: f64, others: f64) -> Judgement {
        self.play(|run| if run.control.is_some() { others } else { own })
    }

    fn play(&mut self, mut value: impl FnMut(Run) -> f64) -> Judgement {
        self.play_outcomes(|run| (Passed, value(run)))
    }

    /// A value that is not a number is left out.
    fn play_outcomes(&mut self, mut result: impl FnMut(Run) -> (Outcome, f64)) -> Judgement {
        let Self { round, measure } = self;
        let mut run = |cell: &mut Cell, index: usize, control: Option<LastPass>| {
            let follows_control = cell.control.asked > 0 && control.is_none();
            let attempts =
                if control.is_some() { &mut cell.control.attempts } else { &mut cell.attempts };
            let (at, commit) = control.map(|it| (it.round.0, it.commit)).unzip();
            let (outcome, value) =
                result(Run { cell: index, control: at, earlier: attempts.len(), follows_control });
            let measures =
                (!value.is_nan()).then(|| (measure.to_string(), value)).into_iter().collect();
            attempts.push(Attempt {
                measures,
                follows_control,
                commit: commit.unwrap_or_default(),
                ..outcome.into()
            });
            cell.control.asked = cell.control.attempts.len() as u32;
        };
        round.state = RoundState::Running;
        round.commits.insert(round.number, round.commit.clone());
        round.scenarios.iter_mut().for_each(|scenario| scenario.reruns_left = 40);
        for (index, cell) in round.cells.iter_mut().enumerate() {
            (cell.attempts, cell.control) = Default::default();
            run(cell, index, None);
        }
        loop {
            let Wanted { reruns, controls, .. } = wanted(round);
            if reruns.is_empty() && controls.is_empty() {
                break;
            }
            for &index in &reruns {
                run(&mut round.cells[index], index, None);
                round.scenarios[round.cells[index].scenario].reruns_left -= 1;
            }
            for (index, good) in controls.into_iter().filter(|_| reruns.is_empty()) {
                let base = LastPass { round: RoundNumber(0), commit: "base".into() };
                run(&mut round.cells[index], index, Some(good.unwrap_or(base)));
            }
        }
        round.state = RoundState::Finished;
        let mut judgement = judge(round);
        let histories =
            mem::take(&mut judgement.histories).into_iter().filter(|_| !round.is_change);
        for (scenario, history) in round.scenarios.iter_mut().zip(histories) {
            scenario.history = serde_json::from_value(serde_json::json!(history)).unwrap();
        }
        round.number.0 += 1;
        round.commit = format!("c{}", round.number);
        judgement
    }

    fn extra_runs(&self) -> usize {
        self.round.runs().iter().chain(&self.round.controls()).sum::<usize>()
            - self.round.cells.len()
    }
}

impl Judgement {
    fn said(&self) -> (Verdict, Vec<String>) {
        let said = self.findings.iter().map(|it| format!("{}: {}", it.class, it.headline()));
        (self.verdict.unwrap(), said.collect())
    }

    #[track_caller]
    fn assert(&self, verdict: Verdict, findings: &[&str]) {
        assert_eq!(self.said(), (verdict, findings.iter().map(|&it| it.to_owned()).collect()));
    }

    fn ratio(&self) -> f64 {
        (self.findings[0].cost.as_ref().unwrap().ratio.unwrap() * 100.0).round() / 100.0
    }
}

const ROSE: &str = "costlier: tokens_out of create, edit and recall rose on laptop";
const STILL_UP: &str = "costlier: tokens_out of create, edit and recall is still up on laptop";

#[test]
fn a_rise_is_reported_with_its_ratio_and_lapses_once_it_is_the_baseline() {
    let mut branch = Branch::at(TOKENS_OUT, 500.0);
    let judgement = branch.step(1000.0, 500.0);
    assert_eq!(judgement.verdict, Some(Verdict::Qualified));
    assert_eq!(
        judgement.findings[0].summary,
        "tokens_out of create, edit and recall rose on laptop, to 2 times its earlier level \
         (95% interval 1.95 to 2.05), since c10 in round 10."
    );

    for _ in 0..8 {
        branch.step(1000.0, 1000.0).assert(Verdict::Qualified, &[STILL_UP]);
        assert_eq!(branch.extra_runs(), 0);
    }
    branch.step(1000.0, 1000.0).assert(Verdict::Qualified, &[]);
}

#[test]
fn a_gated_rise_fails_every_round_until_it_is_mended_but_no_change() {
    let mut branch = Branch::at(TOKENS_OUT, 500.0).gated();
    branch.step(1000.0, 500.0).assert(Verdict::Failed, &[ROSE]);
    for _ in 0..30 {
        branch.step(1000.0, 1000.0).assert(Verdict::Failed, &[STILL_UP]);
    }
    branch.round.is_change = true;
    branch.step(1000.0, 1000.0).assert(Verdict::Qualified, &[]);
    branch.round.is_change = false;

    let fell = "cheaper: tokens_out of create, edit and recall fell on laptop";
    branch.step(750.0, 1000.0).assert(Verdict::Failed, &[STILL_UP, fell]);
    branch.step(500.0, 750.0).assert(Verdict::Qualified, &[fell]);
    branch.step(500.0, 500.0).assert(Verdict::Qualified, &[]);
}

#[test]
fn a_shift_within_the_tolerance_is_no_finding_and_costs_no_run() {
    let mut branch = Branch::at(TOKENS_OUT, 500.0).gated();
    branch.step(545.0, 500.0).assert(Verdict::Qualified, &[]);
    assert_eq!(branch.extra_runs(), 0);

    let strict = Rule { tolerance: 0.02, ..Rule::default() };
    assert_eq!(Branch::at(TOKENS_OUT, 500.0).with(strict).step(525.0, 500.0).ratio(), 1.05);
    let lenient = Rule { tolerance: 1.5, ..Rule::default() };
    Branch::at(TOKENS_OUT, 500.0).with(lenient).step(1000.0, 500.0).assert(Verdict::Qualified, &[]);
}

#[test]
fn a_rise_that_the_control_shares_is_drift_and_a_second_night_of_it_a_new_baseline() {
    let drift = "drift: seconds of create, edit and recall rose on laptop";
    let mut branch = Branch::at(SECONDS, 30.0);
    branch.step(60.0, 60.0).assert(Verdict::Qualified, &[drift]);
    branch.step(30.0, 30.0).assert(Verdict::Qualified, &[]);
    for findings in [&[drift][..], &[drift], &[]] {
        branch.step(60.0, 60.0).assert(Verdict::Qualified, findings);
    }

    let mut gated = Branch::at(SECONDS, 30.0).gated();
    (0..3).for_each(|_| gated.step(60.0, 60.0).assert(Verdict::Inconclusive, &[drift]));
    gated.round.is_change = true;
    gated.step(60.0, 60.0).assert(Verdict::Qualified, &[drift]);
    // Only its own part is the change's.
    let both = gated.step(180.0, 60.0);
    assert_eq!((both.verdict, both.ratio()), (Some(Verdict::Failed), 3.0));
}

#[test]
fn a_host_that_was_busy_until_the_controls_began_blames_no_commit() {
    let mut branch = Branch::at(SECONDS, 30.0).gated();
    let busy = |run: Run| if run.control.is_some() || run.follows_control { 30.0 } else { 60.0 };
    branch.play(busy).assert(Verdict::Qualified, &[]);
    assert!(branch.round.controls().iter().all(|&controls| controls > 0));
}

#[test]
fn an_edit_of_the_prompt_costs_once_and_a_timestamp_every_time() {
    let cold = |run: Run| if run.earlier == 0 { 0.01 } else { 0.97 };
    let mut branch = Branch::at(PREFIX_REUSED, 0.97).gated();
    for _ in 0..25 {
        branch.play(cold).assert(Verdict::Qualified, &[]);
        assert_eq!(branch.round.controls(), [0, 0, 0]);
    }

    let stamped = branch.play(|run| if run.control.is_some() { cold(run) } else { 0.01 });
    stamped.assert(
        Verdict::Failed,
        &["costlier: prefix_reused of create, edit and recall fell on laptop"],
    );
    assert_eq!(stamped.ratio(), 0.01);
}

#[test]
fn failing_early_is_not_cheaper_and_failing_late_is_costlier_only_than_other_failures() {
    let mut branch = Branch::new(TOKENS_OUT).gated();
    branch.round.sets.push(Set { name: "set".into(), ..Set::default() });
    for scenario in &mut branch.round.scenarios {
        scenario.case = Some(Case { set: 0, id: scenario.name.clone() });
    }
    let mut night = |failed: f64, failing: usize| {
        let judgement =
            branch.play_outcomes(|run| match run.cell == 0 && run.earlier % 2 < failing {
                true => (Failed, if run.control.is_some() { 5000.0 } else { failed }),
                false => (Passed, 500.0),
            });
        Vec::from_iter(
            judgement.findings.iter().filter(|it| it.cost.is_some()).map(Finding::headline),
        )
    };
    for failing in [0, 1].repeat(6) {
        assert_eq!(night(5000.0, failing), [""; 0]);
    }
    assert_eq!(night(10.0, 1), [""; 0]);
    assert_eq!(night(50_000.0, 1), ["tokens_out of case create of set rose on laptop"]);
}

#[test]
fn one_scenario_among_many_is_named_alone() {
    let mut branch = Branch::at(TOOL_CALLS, 1.0);
    let judgement =
        branch.play(|run| if run.cell == 1 && run.control.is_none() { 7.0 } else { 1.0 });
    judgement.assert(Verdict::Qualified, &["costlier: tool_calls of edit rose on laptop"]);
    assert_eq!(judgement.ratio(), 7.0);
    assert_eq!((branch.round.runs()[0], branch.round.controls()[0]), (1, 0));
}

#[test]
fn creep_is_laid_on_the_commits_and_not_on_the_host() {
    let mut branch = Branch::at(TOKENS_OUT, 500.0).gated();
    let level = |round: i64| 500.0 * 1.004_f64.powi((round - 10).max(0) as i32);
    let found = (11..80).find_map(|night| {
        let judgement = branch.play(|run| level(run.control.unwrap_or(night)));
        (!judgement.findings.is_empty()).then_some((level(night), judgement))
    });
    let (reached, judgement) = found.unwrap();
    judgement.assert(
        Verdict::Failed,
        &["costlier: tokens_out of create, edit and recall has crept up on laptop"],
    );
    assert!((550.0..570.0).contains(&reached), "{reached}");
}

#[test]
fn one_round_of_history_is_enough_for_a_doubling_and_a_gated_change_needs_none() {
    let mut branch = Branch::new(TOKENS_OUT);
    branch.play(|_| 500.0);
    branch.round.is_change = true;
    branch.step(1000.0, 500.0).assert(Verdict::Qualified, &[ROSE]);

    let mut alone = Branch::new(TOKENS_OUT);
    alone.round.cells.truncate(1);
    alone.play(|_| 500.0);
    assert_eq!(alone.step(1000.0, 500.0).ratio(), 2.0);

    let mut fresh = Branch::new(TOKENS_OUT).gated();
    fresh.round.is_change = true;
    fresh.step(1000.0, 500.0).assert(Verdict::Failed, &[ROSE]);
    fresh.step(500.0, 500.0).assert(Verdict::Qualified, &[]);
}

#[test]
fn a_gated_measure_that_is_no_longer_given_proves_nothing() {
    let vanished = "undecided: create, edit and recall gave no joules on laptop";
    Branch::at("joules", 5.0).step(f64::NAN, 5.0).assert(Verdict::Qualified, &[]);
    Branch::at("joules", 5.0)
        .gated()
        .step(f64::NAN, 5.0)
        .assert(Verdict::Inconclusive, &[vanished]);

    let mut misspelt = Branch::new("joules").gated();
    misspelt.play(|_| f64::NAN).assert(Verdict::Qualified, &[]);
    misspelt.round.is_whole = true;
    misspelt.play(|_| f64::NAN).assert(Verdict::Inconclusive, &[vanished]);
}

#[test]
fn zeros_negative_values_and_higher_is_better_go_the_right_way() {
    let higher = Rule { better: Some(Better::Higher), ..Rule::default() };
    for (rule, before, after, class) in [
        (Rule::default(), 0.0, 9.0, Class::Costlier),
        (Rule::default(), 40.0, 0.0, Class::Cheaper),
        (Rule::default(), -40.5, -20.5, Class::Costlier),
        (higher, -40.5, -20.5, Class::Cheaper),
        (higher, 0.9, 0.0, Class::Costlier),
        (higher, 0.9, 0.5, Class::Costlier),
        (higher, 1e-30, 1e30, Class::Cheaper),
    ] {
        let judgement = Branch::at("own", before).with(rule).step(after, before);
        assert_eq!(judgement.classes(), [class], "{before} to {after}");
    }
    assert_eq!(Branch::at(PREFIX_REUSED, 1.0).step(0.0, 1.0).ratio(), 0.0);
    let neither = Rule { better: Some(Better::Neither), ..Rule::default() };
    assert_eq!(Branch::at("own", 5.0).with(neither).step(500.0, 5.0).classes(), []);
}

#[test]
fn the_noise_of_a_quick_command_is_left_alone_unless_its_time_is_gated() {
    let mut branch = Branch::at(SECONDS, 0.02);
    branch.step(0.4, 0.02).assert(Verdict::Qualified, &[]);
    assert_eq!(branch.extra_runs(), 0);
    assert_eq!(Branch::at(SECONDS, 0.02).gated().step(0.4, 0.02).ratio(), 20.0);
}

#[test]
fn long_tails_raise_no_alarm_and_only_a_gate_spends_runs_on_doubt() {
    let spent = [false, true].map(|gate| {
        let mut random = fastrand::Rng::with_seed(7);
        // One run in ten is several times as long.
        let mut noise =
            move |_| 100.0 * (random.f64() * if random.u8(..10) == 0 { 3.0 } else { 0.6 }).exp();
        let mut branch = Branch::new(TOKENS_OUT).with(Rule { gate, ..Rule::default() });
        let night = |_| {
            branch.play(&mut noise).assert(Verdict::Qualified, &[]);
            branch.extra_runs()
        };
        (0..100).map(night).sum::<usize>()
    });
    assert!(spent[0] * 2 < spent[1], "{spent:?}");
}

#[test]
fn a_cold_first_round_neither_casts_doubt_on_the_second_nor_hides_a_later_rise() {
    let mut flattered = Branch::new(PREFIX_REUSED).gated();
    flattered.play(|_| 0.99);
    flattered.step(0.2, 0.2).assert(Verdict::Qualified, &[]);

    let mut branch = Branch::new(SECONDS);
    branch.play(|_| 300.0);
    branch.step(10.0, 10.0).assert(Verdict::Qualified, &[]);
    assert_eq!(branch.extra_runs(), 0);

    branch.step(10.5, 10.0);
    assert_eq!(branch.step(21.0, 10.5).classes(), [Class::Costlier]);
}

#[test]
fn a_revert_opens_the_gate_at_once_and_only_for_the_scenarios_that_it_mends() {
    for level in [130.0, 200.0] {
        let mut branch = Branch::at(TOKENS_OUT, 100.0).gated();
        branch.step(level, 100.0).assert(Verdict::Failed, &[ROSE]);

        for _ in 0..3 {
            let partly = branch
                .play(|run| if run.cell == 0 || run.control == Some(11) { level } else { 100.0 });
            assert_eq!((partly.verdict, partly.ratio()), (Some(Verdict::Failed), level / 100.0));
            assert_eq!(partly.findings[0].headline(), "tokens_out of create is still up on laptop");
        }
        let reverted =
            branch.play(|run| if run.cell == 0 && run.control.is_some() { level } else { 100.0 });
        assert_eq!(reverted.verdict, Some(Verdict::Qualified));
    }

    let mut timed = Branch::at(SECONDS, 10.0);
    timed.step(40.0, 10.0);
    assert!(!timed.step(10.0, 40.0).classes().contains(&Class::Costlier));
}

#[test]
fn cells_that_move_apart_share_neither_a_finding_nor_a_narrow_interval() {
    let change = |levels: [f64; 3]| {
        Branch::at(TOKENS_OUT, 100.0)
            .play(|run| if run.control.is_some() { 100.0 } else { levels[run.cell] })
    };
    let (rose, fell) = (
        "costlier: tokens_out of create rose on laptop",
        "cheaper: tokens_out of edit fell on laptop",
    );
    let mut opposed = change([300.0, 50.0, 100.0]).said().1;
    opposed.sort();
    assert_eq!(opposed, [fell, rose]);

    let cost = change([130.0, 1000.0, 100.0]).findings.remove(0).cost.unwrap();
    assert!(cost.low <= Some(1.3) && cost.high >= Some(10.0), "{cost:?}");
}

#[test]
fn what_is_accepted_is_the_latest_level_and_not_the_next_commits() {
    for others in [100.0, 200.0] {
        let mut branch = Branch::at(TOKENS_OUT, 100.0).gated();
        assert_ne!(branch.step(200.0, others).verdict, Some(Verdict::Qualified));
        for scenario in &mut branch.round.scenarios {
            assert!(scenario.history.accept(TOKENS_OUT));
        }
        assert_eq!(branch.step(2000.0, 200.0).ratio(), 10.0);
    }
}

#[test]
fn a_gate_does_not_open_on_a_large_rise_for_want_of_reruns() {
    for rounds in [0, 1, 3, 10] {
        let mut branch = Branch::new(TOKENS_OUT).gated();
        branch.round.cells.truncate(1);
        (0..rounds).for_each(|_| _ = branch.play(|_| 100.0));
        (branch.round.is_change, branch.round.hosts[0].can_rerun) = (true, false);
        assert_ne!(branch.step(300.0, 100.0).verdict, Some(Verdict::Qualified), "{rounds}");
        branch.step(100.0, 100.0).assert(Verdict::Qualified, &[]);
    }
}

#[test]
fn a_gated_count_that_leaves_zero_fails_and_a_tiny_value_keeps_its_size() {
    for rounds in [1, 3, 10] {
        let mut branch = Branch::new("failed_calls").gated();
        branch.round.cells.truncate(1);
        (0..rounds).for_each(|_| _ = branch.play(|_| 0.0));
        assert_eq!(branch.step(1.0, 0.0).verdict, Some(Verdict::Failed), "{rounds}");
    }
    Branch::at("own", 1e-60).step(1e-60, 1e-60).assert(Verdict::Qualified, &[]);
}
