//! The sequential test: gives one scenario's cells their classes, or says which to run again.

use muster_protocol::Class;

use crate::{
    case::{Basis, Case, Wish},
    odds::{Odds, SLOW, SUDDEN, Sample},
    recovery,
    round::Scenario,
};

/// The Bayes factor for a fall at or below which failures are flaky.
const FLAKY: f64 = 0.12;
/// Once the allowance is spent, it is enough that the baseline explains them better than a fall.
const FLAKY_AT_LAST: f64 = 1.0;
/// With fewer first attempts than this, a host has no baseline to test against.
const MIN_BASELINE: u32 = 5;
/// With fewer than this, straight failures settle a cell whatever its baseline says.
const SHORT_BASELINE: u32 = 10;
/// Slow decay is looked for in this many of the latest first attempts.
const RECENT: usize = 20;
/// The same first attempts are tested round after round, so decay has a higher bar by this much.
const DECAY_MARGIN: f64 = 10.0;
/// Once a fall is settled, a host with this much blame is part of it.
const BLAMED: f64 = 0.5;
/// And one with this little is not.
const CLEARED: f64 = 0.1;
/// A rerun goes to each host with at least this share of the most blame.
const TELLING: f64 = 0.9;

/// How many failures with no pass settle a cell that has little history.
pub(crate) fn straight_failures(scenario: &Scenario) -> u32 {
    if scenario.noisy { 8 } else { 3 }
}

/// `bar` is the Bayes factor that settles a regression.
pub(crate) fn settle(scenario: &Scenario, cases: &mut [Case], bar: f64) {
    let mut fresh = Vec::new();
    for case in cases.iter_mut().filter(|case| case.cell.skipped.is_none()) {
        if case.is_excused() {
            case.class = Some(Class::Known);
        } else if case.is_inherited(scenario.noisy) {
            case.class = Some(Class::Inherited);
        } else if let Some(open) = case.past.open {
            // An optional host that is away does not hold the verdict.
            if case.host.required || !case.seen.is_empty() || case.known.is_some() {
                recovery::review(case, open, scenario.noisy);
            }
            // A change may mend what is broken on the branch, but does not have to.
            case.class = case.class.filter(|_| !scenario.is_proposed || case.has_failed());
        } else if !case.seen.is_empty() {
            fresh.push(case);
        }
    }
    if !fresh.iter().any(|case| case.has_failed()) {
        return;
    }

    for case in fresh.iter_mut().filter(|case| case.has_failed()) {
        case.class = Some(by_results(scenario, case));
    }
    test_baselines(scenario, &mut fresh, bar);
    if !scenario.is_proposed && !fresh.iter().any(|case| case.class == Some(Class::Regression)) {
        test_references(scenario, &mut fresh, bar * DECAY_MARGIN);
    }
    gather(&mut fresh);
}

/// The class of a cell that has failed, as far as no baseline is needed to tell.
fn by_results(scenario: &Scenario, case: &Case) -> Class {
    if case.seen.passes > 0 {
        return Class::Flaky;
    }
    let baseline = case.past.baseline();
    let rate_is_known =
        baseline.runs() >= SHORT_BASELINE && baseline.passes > 0 && baseline.failures > 0;
    let is_straight = !rate_is_known && case.seen.failures >= straight_failures(scenario);
    match (is_straight || scenario.is_final, case.has_passed_before()) {
        (true, true) => Class::Regression,
        (true, false) => Class::Failing,
        (false, _) => Class::Undecided,
    }
}

/// Tests this round's results for a sudden fall, on the hosts that have a baseline.
fn test_baselines(scenario: &Scenario, cases: &mut [&mut Case], bar: f64) {
    let (mut tested, samples): (Vec<_>, Vec<_>) = (cases.iter_mut())
        .filter_map(|case| {
            let sample = Sample { baseline: case.past.baseline(), seen: case.seen };
            let usable = sample.baseline.runs() >= MIN_BASELINE && sample.baseline.passes > 0;
            usable.then_some((case, sample))
        })
        .unzip();
    if !tested.iter().any(|case| case.has_failed()) {
        return;
    }
    let Odds { factor, blame } = Odds::of(&samples, scenario.noisy, SUDDEN);

    // One mishap can fail every host at once, so a fall must be seen twice where it can be.
    let can_confirm = scenario.reruns_left > 0
        && !scenario.is_final
        && tested.iter().any(|case| case.has_failed() && case.can_rerun());
    let confirmed = !can_confirm || tested.iter().any(|case| case.seen.failures > 1);
    let fell = factor >= bar && confirmed
        || tested.iter().any(|case| case.class == Some(Class::Regression));
    let flaky = if scenario.reruns_left > 0 { FLAKY } else { FLAKY_AT_LAST };
    let awaits_pass = tested.iter().any(|case| case.has_only_failed() && case.can_rerun());
    let most = blame.iter().copied().fold(0.0, f64::max);
    let most_in_reach = (tested.iter().zip(&blame))
        .filter_map(|(case, &blame)| case.can_rerun().then_some(blame))
        .fold(0.0, f64::max);

    for (case, blame) in tested.iter_mut().zip(blame) {
        case.basis = Basis::Baseline;
        let is_mixed = case.class == Some(Class::Flaky);
        if fell {
            if case.has_failed() && blame >= BLAMED.min(most) {
                case.class = Some(Class::Regression);
            } else if is_mixed && blame > CLEARED {
                case.class = Some(Class::Undecided);
            }
        } else if factor > flaky {
            if is_mixed {
                case.class = Some(Class::Undecided);
            }
            let tells = blame >= TELLING * most_in_reach && blame >= CLEARED * most;
            case.wish = (tells && !awaits_pass).then_some(Wish::Evidence);
        }
    }
}

/// Tests the latest first attempts for slow decay, on the hosts that have a reference.
fn test_references(scenario: &Scenario, cases: &mut [&mut Case], bar: f64) {
    let (tested, samples): (Vec<_>, Vec<_>) = (cases.iter_mut())
        .filter_map(|case| {
            let seen = case.past.latest(RECENT - 1) + case.first.into_iter().collect();
            let sample = Sample { baseline: case.past.reference(), seen };
            (sample.baseline.passes > 0).then_some((case, sample))
        })
        .unzip();
    // Most rounds stop here, short of the arithmetic.
    if samples.iter().all(|sample| sample.seen.mean() >= sample.baseline.mean()) {
        return;
    }
    let Odds { factor, blame } = Odds::of(&samples, scenario.noisy, SLOW);
    if factor < bar {
        return;
    }
    let most = blame.iter().copied().fold(0.0, f64::max);
    for ((case, sample), blame) in tested.into_iter().zip(samples).zip(blame) {
        if blame >= BLAMED.min(most) {
            case.class = Some(Class::Regression);
            case.basis = Basis::Decay { recent: sample.seen };
            case.wish = None;
        }
    }
}

/// Once one host has settled the matter, those that have only failed need not prove it again.
/// Until then, each is run until it passes.
fn gather(cases: &mut [&mut Case]) {
    let any = |class| cases.iter().any(|case| case.class == Some(class));
    let (regression, failing) = (any(Class::Regression), any(Class::Failing));
    for case in cases {
        if !case.has_only_failed() {
            if regression {
                case.wish = (case.class == Some(Class::Undecided)).then_some(Wish::Evidence);
            }
        } else if regression && case.has_passed_before() {
            (case.class, case.wish) = (Some(Class::Regression), None);
        } else if failing && !case.has_passed_before() {
            (case.class, case.wish) = (Some(Class::Failing), None);
        } else {
            case.wish = Some(Wish::Pass);
        }
    }
}
