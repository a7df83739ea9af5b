//! What one round on the branch tells the next about a scenario.
//!
//! This is a stored format that every later release must read: add fields with defaults, and never
//! change the meaning of one.

use std::collections::{BTreeMap, BTreeSet};

use muster_protocol::{Class, RoundNumber};
use serde::{Deserialize, Serialize};

use crate::{
    assessed::Assessed,
    cost::{Costs, Tracks},
    floor::Shortfall,
    rate::{Rate, Tally, chance_of_lead},
    round::{Cell, LastPass, Round},
};

/// A baseline is this many of the latest first attempts.
const WINDOW: usize = 60;
/// A reference is this many first attempts in a row.
const REFERENCE: usize = 30;
/// A streak of passes is a rise if chance would give it less often than this.
const RISE: f64 = 0.001;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    hosts: BTreeMap<String, Record>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    ignores_imported: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    edition: String,
    /// First attempts, oldest first: `P` passed and `F` failed.
    window: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    ignores_imported: bool,
    /// What slow decay is measured against. Only a person lowers it.
    #[serde(skip_serializing_if = "Tally::is_empty")]
    reference: Tally,
    /// The last pass when that was taken, which is where decay has its control.
    #[serde(skip_serializing_if = "Option::is_none")]
    reference_pass: Option<LastPass>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_pass: Option<LastPass>,
    #[serde(skip_serializing_if = "Option::is_none")]
    open: Option<Open>,
    #[serde(skip_serializing_if = "Tracks::is_empty")]
    measures: Tracks,
}

/// A regression that is not yet mended. It holds all that it needs to outlive its baseline.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Open {
    /// The baseline that it fell from.
    pub before: Tally,
    /// The results that settled it.
    pub fallen: Tally,
    /// Results since then that point to a recovery, but do not yet show one.
    #[serde(skip_serializing_if = "Tally::is_empty")]
    pub hopeful: Tally,
    /// Whether it is slow decay.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub slow: bool,
    /// Whether it is a fall of the whole pool, which is mended as one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub pooled: bool,
    /// Of its failures. Only listing one of these as known closes it.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub signatures: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_pass: Option<LastPass>,
}

impl History {
    /// After a person accepts today's rates: every baseline, reference and open regression is dropped,
    /// and imported history with them.
    pub fn accepted() -> Self {
        Self { hosts: BTreeMap::new(), ignores_imported: true }
    }

    /// After a person accepts what it costs today. False if nothing was known of that measure.
    pub fn accept(&mut self, measure: &str) -> bool {
        self.hosts.values_mut().fold(false, |any, record| record.measures.accept(measure) | any)
    }

    /// The rounds whose measures it holds.
    pub fn measured_rounds(&self) -> impl Iterator<Item = RoundNumber> {
        self.hosts.values().flat_map(|record| record.measures.rounds())
    }

    /// The hosts on which a regression is open.
    pub fn open_on(&self) -> Vec<String> {
        let open = self.hosts.iter().filter(|(_, record)| record.open.is_some());
        open.map(|(host, _)| host.clone()).collect()
    }

    /// The earliest of the rounds in which a host last passed before its open regression.
    pub fn last_good(&self) -> Option<RoundNumber> {
        let open = self.hosts.values().filter_map(|record| record.open.as_ref());
        open.filter_map(|open| Some(open.last_pass.as_ref()?.round)).min()
    }

    /// The host's baseline, without what was imported. None if it has no result.
    pub fn pass_rate(&self, host: &str) -> Option<Rate> {
        let cell = Cell { edition: self.hosts.get(host)?.edition.clone(), ..Cell::default() };
        Some(self.past(host, &cell).baseline()).filter(|it| !it.is_empty()).map(Tally::rate)
    }

    /// Of each measure, the values that are the host's baseline.
    pub fn measures(&self, host: &str) -> impl Iterator<Item = (&str, Vec<f64>)> {
        self.hosts.get(host).into_iter().flat_map(|record| record.measures.baselines())
    }

    pub(crate) fn past<'a>(&'a self, host: &str, cell: &'a Cell) -> CellHistory<'a> {
        let record = self.hosts.get(host);
        let current = record.filter(|record| record.edition == cell.edition);
        let ignores_imported = self.ignores_imported
            || record.is_some_and(|record| record.ignores_imported || current.is_none());
        CellHistory {
            imported: if ignores_imported { &[] } else { &cell.imported },
            window: current.map_or("", |record| &record.window),
            reference: current.map(|record| record.reference).unwrap_or_default(),
            reference_pass: current.and_then(|record| record.reference_pass.as_ref()),
            last_pass: cell.last_pass.as_ref().or(current.and_then(|of| of.last_pass.as_ref())),
            open: record.and_then(|record| record.open.as_ref()),
            tracks: current.map(|record| &record.measures),
        }
    }
}

/// What is remembered of one cell, as far as it holds for the cell's edition.
pub(crate) struct CellHistory<'a> {
    imported: &'a [bool],
    window: &'a str,
    reference: Tally,
    reference_pass: Option<&'a LastPass>,
    last_pass: Option<&'a LastPass>,
    pub open: Option<&'a Open>,
    pub tracks: Option<&'a Tracks>,
}

impl<'a> CellHistory<'a> {
    pub fn last_good(&self) -> Option<&'a LastPass> {
        self.open.and_then(|open| open.last_pass.as_ref()).or(self.last_pass)
    }

    /// The latest first attempts, up to `count` of them.
    pub fn latest(&self, count: usize) -> Tally {
        let own = self.window.bytes().rev().map(|result| result == b'P');
        own.chain(self.imported.iter().rev().copied()).take(count).collect()
    }

    pub fn baseline(&self) -> Tally {
        let window = self.latest(WINDOW);
        // Mended decay leaves a reference with no window, and it stands in until that refills.
        if window.runs() < self.reference.runs() { window + self.reference } else { window }
    }

    /// The first full stretch, until a later one is clearly better. Taking the best stretch
    /// instead would ratchet on luck, and raise false alarms in the end.
    pub fn reference(&self) -> (Tally, Option<&'a LastPass>) {
        let latest = self.latest(REFERENCE);
        let is_better =
            || self.reference.is_empty() || latest.rate().low > self.reference.rate().high;
        if latest.runs() as usize == REFERENCE && is_better() {
            (latest, self.last_pass)
        } else {
            (self.reference, self.reference_pass)
        }
    }
}

/// What to remember of each scenario after a finished round.
pub(crate) fn after(
    round: &Round,
    cells: &[Assessed],
    shortfalls: &[Shortfall],
    costs: &Costs,
) -> Vec<History> {
    // A set that passes nothing is broken, and that says nothing of its cases.
    let broken: BTreeSet<usize> = (shortfalls.iter().filter(|short| short.score.passes == 0))
        .flat_map(|short| short.cells.iter().copied())
        .collect();
    let mut histories: Vec<History> = round.scenarios.iter().map(|it| it.history.clone()).collect();
    for cell in cells.iter().filter(|it| !it.seen.is_empty() || it.known.is_some() || it.is_mended)
    {
        if cell.is_chosen() && cell.past.open.is_some_and(|open| open.pooled) {
            continue;
        }
        let edition = &cell.cell.edition;
        let new = || Record { edition: edition.clone(), ..Record::default() };
        let hosts = &mut histories[cell.cell.scenario].hosts;
        let record = hosts.entry(cell.host.name.clone()).or_insert_with(new);
        if record.edition != *edition {
            *record = Record { ignores_imported: true, open: record.open.take(), ..new() };
        }
        costs.teach(cell, &mut record.measures);
        match cell.class {
            // Nothing could rerun a final scenario to mend it, so each round speaks for itself.
            Some(Class::Regression) if cell.scenario.is_final => {}
            Some(Class::Regression) => record.open = Some(cell.regression()),
            // Neither a changed host nor an unsettled fall may become the baseline unasked.
            Some(Class::Drift) => {}
            Some(Class::Undecided) if cell.is_pooled || cell.is_settled => {}
            _ if broken.contains(&cell.index) => {}
            _ => record.learn(cell),
        }
    }
    histories
}

impl Record {
    fn learn(&mut self, cell: &Assessed) {
        let (reference, taken_at) = cell.past.reference();
        (self.reference, self.reference_pass) = (reference, taken_at.cloned());
        if self.open.take().is_some_and(|open| open.slow) {
            // The window holds the decay, and would report it again.
            self.forget(self.window.len());
        }
        if !cell.scenario.noisy && !cell.has_passed_before() && cell.seen.passes > 0 {
            // It was broken, not flaky.
            self.window.clear();
        }
        if let Some(passed) = cell.evidence().next() {
            self.window.push(if passed { 'P' } else { 'F' });
            self.window.drain(..self.window.len().saturating_sub(WINDOW));
            self.follow_rise();
        }
        if cell.seen.passes > 0 && cell.class != Some(Class::Undecided) {
            let Round { number, commit, .. } = cell.round;
            self.last_pass = Some(LastPass { round: *number, commit: commit.clone() });
        }
    }

    /// Once a task has clearly become solid, its weak past would only excuse its next break.
    fn follow_rise(&mut self) {
        let earlier = self.window.trim_end_matches('P');
        let streak = Tally { passes: (self.window.len() - earlier.len()) as u32, failures: 0 };
        let before: Tally = earlier.bytes().map(|result| result == b'P').collect();
        if !streak.is_empty() && !before.is_empty() && chance_of_lead(streak, before) < RISE {
            self.forget(earlier.len());
        }
    }

    fn forget(&mut self, oldest: usize) {
        self.window.drain(..oldest);
        self.ignores_imported = true;
    }
}
