//! A round's cells, counted.

use muster_protocol::{Class, Outcome, prose};

use super::{Cell, Report};

impl Report {
    /// Such as "9 passed, 3 root failures, 6 cascades, 1 finding". Cases count by their scores.
    pub fn tally(&self) -> String {
        let own = || self.cells.iter().filter(|cell| cell.cascade_of.is_none());
        let those = |outcome| own().filter(|cell| cell.outcome == outcome).count();
        let plain = |is: fn(&Cell) -> bool| own().filter(|it| it.case.is_none() && is(it)).count();
        // A case that failed by its errors is in no score.
        let is_unscored_failure = |cell: &&Cell| {
            cell.outcome == Some(Outcome::Failed) && (cell.case.is_none() || cell.rate.is_none())
        };
        let cascades = self.cells.len() - own().count();
        let findings = self.findings.iter().filter(|it| it.class != Class::Flaky).count();
        let counted = |number, noun| (number, prose::count(number, noun));
        let worded = |number, word| (number, format!("{number} {word}"));

        let sets = self.scores.iter().filter(|score| score.scenario.is_some());
        let (passes, runs) =
            sets.fold((0, 0), |sum, it| (sum.0 + it.rate.passes, sum.1 + it.rate.runs));
        let cases = prose::count(runs, if self.repeat > 1 { "case run" } else { "case" });

        let parts = [
            (runs as usize, format!("{passes} of {cases} passed")),
            worded(plain(Cell::is_clean), "passed"),
            worded(plain(Cell::is_mixed), "flaky"),
            counted(own().filter(is_unscored_failure).count(), "root failure"),
            counted(cascades, "cascade"),
            worded(those(Some(Outcome::Blocked)), "blocked"),
            counted(those(Some(Outcome::Error)), "error"),
            worded(those(Some(Outcome::Skipped)), "skipped"),
            worded(those(Some(Outcome::Cancelled)), "cancelled"),
            worded(those(None), "to go"),
            counted(findings, "finding"),
        ];
        let present = parts.into_iter().filter(|(number, _)| *number > 0).map(|(_, part)| part);
        let tally = present.collect::<Vec<_>>().join(", ");
        if tally.is_empty() { "no results".into() } else { tally }
    }
}
