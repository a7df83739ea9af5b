//! Gathers root failures and hosts' faults into findings, and recoveries into mends.

use std::{cmp::Reverse, collections::HashMap};

use indexmap::{IndexMap, IndexSet};
use muster_protocol::{Class, Outcome};

use super::{Basis, Count, Finding, Mend, wording};
use crate::{
    assessed::Assessed,
    cascade::CellStatus,
    floor::Shortfall,
    pool::grouped,
    proof::fails_verdict,
    rate::Tally,
    round::{Labels, Round},
    split::split,
};

/// The order of one scenario's findings.
const CLASSES: [Class; 7] = [
    Class::Regression,
    Class::Failing,
    Class::Drift,
    Class::Undecided,
    Class::Inherited,
    Class::Known,
    Class::Flaky,
];

pub(crate) fn findings(
    round: &Round,
    cells: &[Assessed],
    statuses: &[CellStatus],
    shortfalls: &[Shortfall],
) -> Vec<Finding> {
    let mut followers: HashMap<usize, Vec<usize>> = HashMap::new();
    for (index, status) in statuses.iter().enumerate() {
        if let Some(root) = status.root {
            followers.entry(root).or_default().push(index);
        }
    }
    let by_name = grouped(cells.iter(), |cell| round.name_of(cell.scenario));
    let judged = Judged { round, cells, statuses, followers, by_name };

    let mut groups = grouped(cells.iter().filter(|cell| cell.class.is_some()), |cell| {
        let is_of_errors = cell.basis == Basis::Errors;
        let is_shared = !cell.is_case() && (cell.is_pooled || is_of_errors);
        let position = judged.by_name.get_index_of(round.name_of(cell.scenario));
        let class = CLASSES.iter().position(|&class| cell.class == Some(class));
        (position.filter(|_| !is_shared), class, !cell.scenario.gate, !cell.is_pooled, is_of_errors)
    });
    groups.sort_keys();
    let mut findings = Vec::from_iter(groups.values().filter_map(|roots| judged.of_cells(roots)));

    let mut short: IndexMap<(usize, Class), Vec<&Shortfall>> = IndexMap::new();
    shortfalls.iter().for_each(|it| short.entry((it.set, it.class)).or_default().push(it));
    findings.extend(short.values().map(|hosts| judged.of_shortfalls(hosts)));

    let errors = cells.iter().filter(|it| statuses[it.index].outcome == Some(Outcome::Error));
    let mut errors = grouped(errors, |it| it.cell.host);
    errors.sort_keys();
    findings.extend(errors.values().map(|errors| judged.of_host(errors)));
    findings
}

/// Those that fail the verdict first, then those that hold it up.
pub(crate) fn sort(findings: &mut [Finding]) {
    findings.sort_by_key(|Finding { class, gate, .. }| {
        let counts = *gate == Some(true);
        let holds = matches!(class, Class::Undecided | Class::Host | Class::Drift);
        Reverse((counts && fails_verdict(*class), counts && holds, *class != Class::Flaky))
    });
}

pub(crate) fn mends(cells: &[Assessed]) -> Vec<Mend> {
    // Of a pool that is mended, only what had failed is news.
    let was_failing = |cell: &Assessed| {
        let is_bystander = |open: &crate::history::Open| {
            open.pooled && !cell.is_case() && (open.fallen.failures == 0 || open.before.passes == 0)
        };
        !cell.past.open.is_some_and(is_bystander)
    };
    let mended = cells.iter().filter(|cell| cell.is_mended && was_failing(cell));
    let mend = |(scenario, members): (&str, Vec<usize>)| {
        let members = || members.iter().map(|&index| &cells[index]);
        let mut hosts: Vec<String> = members().map(|cell| cell.host.name.clone()).collect();
        hosts.sort();
        hosts.dedup();
        let is_lone = |cell: &&Assessed| cell.past.open.is_some_and(|open| !open.pooled);
        let cases = members().filter(is_lone).filter_map(|it| Some(&it.scenario.case.as_ref()?.id));
        let cases = Vec::from_iter(IndexSet::<_>::from_iter(cases.cloned()));
        let seen = members().map(|cell| cell.hopeful).sum();
        let summary = wording::of_mend(scenario, &cases, &hosts, seen);
        Mend { scenario: scenario.to_owned(), hosts, summary }
    };
    grouped(mended, |cell| cell.round.name_of(cell.scenario)).into_iter().map(mend).collect()
}

struct Judged<'a> {
    round: &'a Round,
    cells: &'a [Assessed<'a>],
    statuses: &'a [CellStatus],
    /// Cells by the root that they are cascades of.
    followers: HashMap<usize, Vec<usize>>,
    /// Cells by the name of their scenario or set.
    by_name: IndexMap<&'a str, Vec<usize>>,
}

impl<'a> Judged<'a> {
    fn of_cells(&self, indices: &[usize]) -> Option<Finding> {
        let mut members: Vec<&Assessed> = indices.iter().map(|&index| &self.cells[index]).collect();
        members.sort_by_key(|cell| &cell.host.name);
        let first = members[0];
        let class = first.class?;
        let roots = roots_among(&members);
        // A root that never ran has only an earlier regression to answer for.
        let ran: Vec<usize> =
            roots.iter().map(|it| it.index).filter(|&it| self.statuses[it].ran()).collect();

        let names: IndexSet<&str> =
            roots.iter().map(|it| self.round.name_of(it.scenario)).collect();
        let cases: IndexSet<&String> =
            roots.iter().filter_map(|it| Some(&it.scenario.case.as_ref()?.id)).collect();
        let by_host = grouped(members.iter().copied(), |cell| &cell.host.name);
        let is_new = |basis: &Basis| !matches!(basis, Basis::Open | Basis::Results);
        let bases = || members.iter().map(|cell| cell.basis);
        let basis = bases().find(is_new).or_else(|| bases().find(|&it| it == Basis::Results));
        let has_fallen = matches!(class, Class::Regression | Class::Drift);

        let mut finding = Finding {
            scenario: (names.len() == 1).then(|| names[0].to_owned()),
            scenarios: names.iter().filter(|_| names.len() > 1).map(|&it| it.into()).collect(),
            cases: cases.into_iter().cloned().collect(),
            basis: basis.unwrap_or(Basis::Open),
            pooled: first.is_pooled,
            hosts: by_host.keys().map(|&host| host.clone()).collect(),
            cascades: self.scenarios(self.followers_of(&ran)),
            // Chance alone would often find a label for the hosts of a flake.
            split: (class != Class::Flaky).then(|| self.split(&by_host, &names)).flatten(),
            counts: by_host.values().map(|host| self.count(host)).collect(),
            has_baseline: has_fallen || bases().any(|basis| basis != Basis::Results),
            last_good: (members.iter().filter_map(|cell| cell.last_good))
                .filter(|_| has_fallen && !self.round.is_change)
                .max_by_key(|good| good.round)
                .cloned(),
            signatures: signatures(&roots),
            ..Finding::new(class, first.scenario.gate)
        };
        let mut reasons = roots.iter().filter_map(|cell| {
            let reason =
                cell.failures().next().and_then(|it| it.known.as_ref().or(it.reason.as_ref()));
            Some((&cell.host.name, reason.or(self.statuses[cell.index].reason.as_ref())?))
        });
        let first_reason = reasons.next();
        finding.reason = first_reason.map(|(_, reason)| reason.clone());
        let is_general = first_reason.is_some_and(|(_, first)| reasons.all(|it| it.1 == first));
        let context = wording::Context {
            blocks_gate: self.followers_of(&ran).any(|index| self.cells[index].scenario.gate),
            reason_is_of: first_reason.filter(|_| !is_general).map(|(host, _)| host.as_str()),
        };
        finding.summary = wording::summary(&finding, &context);
        Some(finding)
    }

    fn of_shortfalls(&self, hosts: &[&Shortfall]) -> Finding {
        let Shortfall { set, class, .. } = *hosts[0];
        let name = |short: &Shortfall| self.cells[short.cells[0]].host.name.clone();
        let members: Vec<&Assessed> =
            hosts.iter().flat_map(|short| &short.cells).map(|&index| &self.cells[index]).collect();
        let count =
            |short: &&Shortfall| count(name(short), short.score, Tally::default(), short.control);
        let mut finding = Finding {
            scenario: Some(self.round.sets[set].name.clone()),
            basis: Basis::Score,
            pooled: true,
            hosts: hosts.iter().map(|short| name(short)).collect(),
            counts: hosts.iter().map(count).collect(),
            min_score: self.round.sets[set].min_score.filter(|_| !members[0].is_chosen()),
            reason: members.iter().find_map(|cell| cell.failures().next()?.reason.clone()),
            signatures: signatures(&members),
            ..Finding::new(class, members[0].scenario.gate)
        };
        let context = wording::Context { blocks_gate: false, reason_is_of: None };
        finding.summary = wording::summary(&finding, &context);
        finding
    }

    /// However many cells a host took down, they are one finding.
    fn of_host(&self, errors: &[usize]) -> Finding {
        let Self { cells, statuses, .. } = self;
        let host = cells[errors[0]].host;
        let reason = statuses[errors[0]].reason.as_deref().unwrap_or("no cause is known");
        let taken_down = || errors.iter().copied().chain(self.followers_of(errors));
        let those =
            |ran| self.scenarios(taken_down().filter(|&index| statuses[index].ran() == ran));
        Finding {
            hosts: vec![host.name.clone()],
            cascades: self.scenarios(taken_down()),
            reason: Some(reason.to_owned()),
            summary: wording::of_host(host, &those(false), &those(true), reason),
            ..Finding::new(Class::Host, host.required)
        }
    }

    fn followers_of(&self, roots: &[usize]) -> impl Iterator<Item = usize> {
        roots.iter().filter_map(|root| self.followers.get(root)).flatten().copied()
    }

    /// The scenarios and sets of these cells, once each and in the round's order.
    fn scenarios(&self, cells: impl Iterator<Item = usize>) -> Vec<String> {
        let mut cells: Vec<usize> = cells.collect();
        cells.sort_unstable();
        let names: IndexSet<&str> =
            cells.iter().map(|&index| self.round.name_of(self.cells[index].scenario)).collect();
        names.into_iter().map(Into::into).collect()
    }

    /// Only hosts that are settled as passing stand on the other side.
    fn split(
        &self,
        failing: &IndexMap<&String, Vec<usize>>,
        names: &IndexSet<&str>,
    ) -> Option<Labels> {
        let others = names.iter().flat_map(|name| &self.by_name[name]).map(|&it| &self.cells[it]);
        let others =
            grouped(others.filter(|it| !failing.contains_key(&it.host.name)), |it| it.cell.host);
        let passes = |host: &&Vec<usize>| {
            let mut cells = host.iter().map(|&index| &self.cells[index]);
            cells.clone().any(|cell| cell.seen.passes > 0)
                && cells.all(|cell| matches!(cell.class, None | Some(Class::Flaky)))
        };
        let labels = |host: &Vec<usize>| &self.cells[host[0]].host.labels;
        let passing: Vec<_> = others.values().filter(passes).map(labels).collect();
        split(&Vec::from_iter(failing.values().map(labels)), &passing)
    }

    fn count(&self, host: &[usize]) -> Count {
        let cells = || host.iter().map(|&index| &self.cells[index]);
        count(
            self.cells[host[0]].host.name.clone(),
            cells().map(|cell| cell.comparison().0).sum(),
            cells().map(|cell| cell.comparison().1).sum(),
            cells().map(|cell| cell.control).sum(),
        )
    }
}

impl Finding {
    pub(crate) fn new(class: Class, gate: bool) -> Self {
        Self {
            scenario: None,
            scenarios: Vec::new(),
            cases: Vec::new(),
            class,
            basis: Basis::Results,
            pooled: false,
            gate: Some(gate),
            hosts: Vec::new(),
            cascades: Vec::new(),
            split: None,
            counts: Vec::new(),
            has_baseline: false,
            last_good: None,
            min_score: None,
            reason: None,
            signatures: Vec::new(),
            cost: None,
            changes: Vec::new(),
            summary: String::new(),
        }
    }
}

/// Of a whole pool, only the cells that failed and might have passed, the most solid first.
fn roots_among<'a>(members: &[&'a Assessed<'a>]) -> Vec<&'a Assessed<'a>> {
    let mut roots = members.to_vec();
    if members[0].is_pooled && members.iter().any(|cell| cell.has_fallen()) {
        roots.retain(|cell| cell.has_fallen());
        let lost = |cell: &Assessed| cell.baseline().mean() - cell.seen.mean();
        roots.sort_by(|a, b| lost(b).total_cmp(&lost(a)));
    }
    roots
}

fn count(host: String, seen: Tally, baseline: Tally, control: Tally) -> Count {
    Count {
        host,
        passes: seen.passes,
        runs: seen.runs(),
        baseline_passes: baseline.passes,
        baseline_runs: baseline.runs(),
        control_passes: control.passes,
        control_runs: control.runs(),
    }
}

fn signatures(roots: &[&Assessed]) -> Vec<String> {
    let mut counts: IndexMap<&String, usize> = IndexMap::new();
    for signature in roots.iter().flat_map(|cell| cell.failures()).flat_map(|of| &of.signature) {
        *counts.entry(signature).or_default() += 1;
    }
    counts.sort_by_key(|_, count| Reverse(*count));
    counts.into_keys().cloned().collect()
}
