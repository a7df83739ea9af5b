//! Chooses the next probe: the commit and host of the run that should tell most, and the other
//! cases that are worth running while that commit is deployed.

use super::{MAX_PROBES, Probe, Search, belief::Belief};

/// A run that is expected to tell less than this, in bits, is not worth a host's time.
const MIN_BITS: f64 = 1e-5;
/// How much more a preferred case's run is valued.
const PREFERENCE: f64 = 32.0;
/// A probe may always have this many cases.
const CASES_IN_A_PROBE: usize = 16;
/// As a search of a large set drags on, its probes grow: by one case in this many, each time.
const GROWTH: usize = 1_000;
/// Runs beyond these would mostly repeat what the others say.
const BITS_IN_A_PROBE: f64 = 0.7;
/// A run that is worth this share of the best one is never too weak to go with it.
const MAX_CUT_OFF: f64 = 0.1;

/// What a run of one case is expected to tell.
struct Offer {
    case: usize,
    bits: f64,
    value: f64,
}

impl Search {
    pub(super) fn choose(&self, belief: &Belief) -> Option<Probe> {
        let hosts = (0..self.cells.len()).filter_map(|host| self.best_on(host, belief));
        let (host, commit, offers) =
            hosts.max_by(|(.., a), (.., b)| a[0].value.total_cmp(&b[0].value))?;

        // The less the best run tells, the more the deploy is worth sharing with weaker ones.
        let least = offers[0].value * offers[0].bits.min(MAX_CUT_OFF);
        let grown = self.cases() * (MAX_PROBES - self.probes_left) / GROWTH;
        let most = CASES_IN_A_PROBE.max(grown).min(self.runs_left);
        let mut wanted = BITS_IN_A_PROBE * belief.entropy().min(1.0);
        let mut cases = Vec::new();
        for offer in offers.iter().take(most).take_while(|offer| offer.value >= least) {
            cases.push(offer.case);
            wanted -= offer.bits;
            if wanted <= 0.0 {
                break;
            }
        }
        cases.sort_unstable();
        (!cases.is_empty()).then_some(Probe { commit, host, cases })
    }

    /// The host, the commit of its most valued run, and the offers there with that one first.
    fn best_on(&self, host: usize, belief: &Belief) -> Option<(usize, usize, Vec<Offer>)> {
        let cells = &self.cells[host];
        let testable = || (0..self.excluded.len()).filter(|&commit| !self.excluded[commit]);
        let earliest = testable().next()?;
        let value = |case: usize, bits: f64| match &cells[case] {
            cell if cell.retired => 0.0,
            cell if cell.preferred => bits * PREFERENCE,
            _ => bits,
        };
        // A break that may be in any of the cases shows only faintly in each.
        let min_bits = MIN_BITS / (self.cases() as f64).powi(2);

        let groups = &belief.hosts[host].groups;
        let information = Vec::from_iter(groups.iter().map(|group| {
            let mut bits = belief.information(host, group);
            // A case has to show that it can pass before it is run anywhere else.
            if self.is_set() && !cells[group.cases[0]].has_passed() {
                bits[earliest + 1..].fill(0.0);
            }
            bits
        }));
        let peaks = groups.iter().zip(&information).filter_map(|(group, bits)| {
            let commit = testable().max_by(|&a, &b| bits[a].total_cmp(&bits[b]))?;
            let values = group.cases.iter().map(|&case| value(case, bits[commit]));
            (bits[commit] >= min_bits).then(|| (commit, values.fold(0.0, f64::max)))
        });
        let (commit, _) = peaks.max_by(|(_, a), (_, b)| a.total_cmp(b))?;

        let mut offers = Vec::new();
        for (group, bits) in groups.iter().zip(information.iter().map(|bits| bits[commit])) {
            let offer = |&case| Offer { case, bits, value: value(case, bits) };
            let is_worth_it = |offer: &Offer| bits >= min_bits && offer.value > 0.0;
            offers.extend(group.cases.iter().map(offer).filter(is_worth_it));
        }
        offers.sort_by(|a, b| b.value.total_cmp(&a.value));
        (!offers.is_empty()).then_some((host, commit, offers))
    }
}
