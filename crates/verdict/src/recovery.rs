//! Decides whether an open regression is mended on a host.

use muster_protocol::Class;

use crate::{
    case::{Basis, Case, Wish},
    memory::Open,
    odds::{Beta, SUDDEN, ln_chance_at, ln_chance_fallen},
    rate::Tally,
};

/// The likelihood ratio, for the old rate against a fallen one, that mends.
const MENDED: f64 = 100.0;
/// The ratio at which the round stops looking for a recovery.
const STILL_FALLEN: f64 = 1.0 / 30.0;
/// This many passes with no failure mend a total fall of a scenario that is not noisy, and fewer
/// mend nothing.
const MIN_PASSES: u32 = 3;
/// A fall is taken to have left at most this much of the old rate, so that the two differ.
const SHALLOWEST: f64 = 0.8;

pub(crate) fn review(case: &mut Case, open: &Open, noisy: bool) {
    let seen = open.hopeful + case.seen;
    let ratio = likelihood_ratio(open, seen, noisy);
    let was_total = !noisy && !open.slow && open.fallen.passes == 0;
    let convincing = ratio >= MENDED || was_total && seen.failures == 0;
    if convincing && seen.passes >= MIN_PASSES && case.seen.passes > 0 {
        case.basis = Basis::Mended { by: seen };
        case.class = case.has_failed().then_some(Class::Flaky);
    } else {
        // Carrying hope forward lets a branch mend even when it allows few reruns, or none.
        case.basis = Basis::Open { hopeful: if ratio > 1.0 { seen } else { Tally::default() } };
        case.class = Some(Class::Regression);
        case.wish = (ratio > STILL_FALLEN && !case.seen.is_empty()).then_some(Wish::Recovery);
    }
}

/// The old rate must beat both a typical fall and the one that was seen.
fn likelihood_ratio(open: &Open, seen: Tally, noisy: bool) -> f64 {
    let before = if open.before.passes > 0 { open.before } else { Tally::default() };
    let healthy = Beta::prior(noisy).after(before).mean();
    let as_seen = open.fallen.mean().clamp(healthy * SUDDEN[0], healthy * SHALLOWEST);
    let as_seen = if open.slow { healthy * SHALLOWEST } else { as_seen };
    let fallen = ln_chance_fallen(healthy, SUDDEN, seen).max(ln_chance_at(as_seen, seen));
    (ln_chance_at(healthy, seen) - fallen).exp()
}
