//! The commit that serves as the control of a shift on the branch.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use muster_protocol::RoundNumber;

use crate::cost::{
    gap::centre,
    series::values,
    suspect::{Member, Suspect},
};

/// A round of the baseline that had gone this share of the way is no last good one.
const LEANING: f64 = 0.2;
/// In standard errors of one round, a shift that any round would show.
const PLAIN: f64 = 5.0;

impl Suspect<'_> {
    /// The latest round of the baseline that shows nothing of the shift yet. After creep, or a rise
    /// that was missed, the round before this one would share it, and the host would get the blame.
    pub(super) fn last_good(&self) -> Option<RoundNumber> {
        let round = self.round();
        let mut leans: BTreeMap<RoundNumber, (f64, f64)> = BTreeMap::new();
        for Member { series, earlier, .. } in &self.members {
            let (level, weight) = (centre(&values(earlier))?, series.noise.powi(-2));
            for (at, value) in earlier.iter().filter(|(at, _)| !round.pruned.contains(at)) {
                let (sum, total) = leans.entry(*at).or_default();
                *sum += weight * ((value - level) / self.estimate.size).clamp(-1.0, 1.0);
                *total += weight;
            }
        }
        // The estimate moves with each run, and the controls must stay on one commit.
        let tried = self.members.iter().flat_map(|it| &it.series.cell.cell.control.attempts);
        let tried: IndexSet<&String> = tried.map(|attempt| &attempt.commit).collect();
        let was_tried =
            |at: &&RoundNumber| round.commits.get(at).is_some_and(|it| tried.contains(it));
        // It is the one after which the rounds together lean most.
        let cuts = leans.iter().rev().scan(0.0, |since, (at, (sum, total))| {
            let cut = (at, *since);
            *since += sum / total - LEANING;
            Some(cut)
        });
        // A shift that no single round would show may have been growing for many.
        let clearest = leans.values().map(|(_, total)| total.sqrt()).fold(0.0, f64::max);
        let is_faint = self.estimate.size.abs() * clearest < PLAIN;
        let cuts = cuts.skip(if is_faint { leans.len() / 2 } else { 0 });
        let level = cuts.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at);
        leans.keys().rfind(was_tried).or(level).copied()
    }
}
