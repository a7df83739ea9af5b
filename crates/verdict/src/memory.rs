//! What one round on the branch tells the next about a scenario.
//!
//! This is a stored format that every later release must read: add fields with defaults, and never
//! change the meaning of one.

use std::collections::{BTreeMap, BTreeSet};

use muster_protocol::{Class, RoundNumber};
use serde::{Deserialize, Serialize};

use crate::{
    case::Case,
    rate::Tally,
    round::{Cell, LastPass, Round, Scenario},
};

/// A baseline is this many of the latest first attempts.
const WINDOW: usize = 60;
/// A reference is this many first attempts in a row.
const REFERENCE: usize = 30;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    hosts: BTreeMap<String, Record>,
    #[serde(skip_serializing_if = "is_false")]
    ignores_imported: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    edition: String,
    /// First attempts, oldest first: `P` passed and `F` failed.
    window: String,
    #[serde(skip_serializing_if = "is_false")]
    ignores_imported: bool,
    /// What slow decay is measured against. Only a person lowers it.
    #[serde(skip_serializing_if = "Tally::is_empty")]
    reference: Tally,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_pass: Option<LastPass>,
    #[serde(skip_serializing_if = "Option::is_none")]
    open: Option<Open>,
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
    #[serde(skip_serializing_if = "is_false")]
    pub slow: bool,
    /// Of its failures. Only listing one of these as known closes it.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub signatures: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_pass: Option<LastPass>,
}

fn is_false(flag: &bool) -> bool {
    !flag
}

impl Memory {
    /// A person accepts today's rates: every baseline, reference and open regression is dropped,
    /// and imported history with them.
    #[must_use]
    pub fn accept(&self) -> Self {
        Self { hosts: BTreeMap::new(), ignores_imported: true }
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

    pub(crate) fn past<'a>(&'a self, host: &str, cell: &'a Cell) -> Past<'a> {
        let record = self.hosts.get(host);
        let current = record.filter(|record| record.edition == cell.edition);
        let ignores_imported = self.ignores_imported
            || record.is_some_and(|record| record.ignores_imported || current.is_none());
        Past {
            imported: if ignores_imported { &[] } else { &cell.imported },
            control: cell.control.iter().copied().collect(),
            window: current.map_or("", |record| &record.window),
            reference: current.map(|record| record.reference).unwrap_or_default(),
            last_pass: cell.last_pass.as_ref().or(current.and_then(|of| of.last_pass.as_ref())),
            open: record.and_then(|record| record.open.as_ref()),
        }
    }
}

/// What is remembered of one cell, as far as it holds for the cell's edition.
pub(crate) struct Past<'a> {
    imported: &'a [bool],
    control: Tally,
    window: &'a str,
    reference: Tally,
    pub last_pass: Option<&'a LastPass>,
    pub open: Option<&'a Open>,
}

impl Past<'_> {
    /// The latest first attempts, up to `count` of them.
    pub fn latest(&self, count: usize) -> Tally {
        let own = self.window.bytes().rev().map(|result| result == b'P');
        own.chain(self.imported.iter().rev().copied()).take(count).collect()
    }

    pub fn baseline(&self) -> Tally {
        let window = self.latest(WINDOW) + self.control;
        // Mended decay leaves a reference with no window, and it stands in until that refills.
        if window.runs() < self.reference.runs() { window + self.reference } else { window }
    }

    /// The first full stretch, until a later one is clearly better. Taking the best stretch
    /// instead would ratchet on luck, and raise false alarms in the end.
    pub fn reference(&self) -> Tally {
        let latest = self.latest(REFERENCE);
        let is_better =
            || self.reference.is_empty() || latest.rate().low > self.reference.rate().high;
        if latest.runs() as usize == REFERENCE && is_better() { latest } else { self.reference }
    }
}

/// What to remember of a scenario after a finished round.
pub(crate) fn after(round: &Round, scenario: &Scenario, cases: &[Case]) -> Memory {
    let mut memory = scenario.memory.clone();
    for case in cases.iter().filter(|case| !case.seen.is_empty() || case.known.is_some()) {
        let edition = &case.cell.edition;
        let new = || Record { edition: edition.clone(), ..Record::default() };
        let record = memory.hosts.entry(case.host.name.clone()).or_insert_with(new);
        if record.edition != *edition {
            *record = Record { ignores_imported: true, open: record.open.take(), ..new() };
        }
        match case.class {
            // Nothing could rerun a final scenario to mend it, so each round speaks for itself.
            Some(Class::Regression) if scenario.is_final => {}
            Some(Class::Regression) => record.open = Some(case.regression()),
            Some(Class::Failing) => {}
            _ => record.learn(round, case),
        }
    }
    memory
}

impl Record {
    fn learn(&mut self, round: &Round, case: &Case) {
        self.reference = case.past.reference();
        if self.open.take().is_some_and(|open| open.slow) {
            // The window holds the decay, and would report it again.
            self.window.clear();
            self.ignores_imported = true;
        }
        if let Some(passed) = case.first {
            self.window.push(if passed { 'P' } else { 'F' });
            while self.window.len() > WINDOW {
                self.window.remove(0);
            }
        }
        if case.seen.passes > 0 && case.class != Some(Class::Undecided) {
            self.last_pass = Some(LastPass { round: round.number, commit: round.commit.clone() });
        }
    }
}
