//! The sequential test: rules on one supposed fall, host by host, or asks for the runs that would
//! tell most.

use crate::{
    assessed::{Assessed, Controls, RerunReason},
    model::Model,
    odds::{Group, Odds, RunValue},
    paired,
};

/// The Bayes factor, between the commit and the host, that settles which of them changed a task.
pub(crate) const CONFIRMED: f64 = 200.0;
/// Evidence within this factor of the bar is too strong to qualify on.
pub(crate) const DOUBTFUL: f64 = 50.0;
/// Once a fall is settled, a host with this much blame is part of it.
const BLAMED: f64 = 0.5;
/// And one with this little is not.
const CLEARED: f64 = 0.1;
/// A run is asked for if it tells this share of what the best one on its commit would.
const TELLING: f64 = 0.8;
/// A deployment costs more than a run. So reruns go on while they tell this share of what a control
/// would, and controls are asked for only if they tell this share of what a rerun would.
const WORTH_STAYING: f64 = 0.25;
const WORTH_DEPLOYING: f64 = 0.6;
/// No run is worth making for less information than this.
const LEAST_WORTH: f64 = 0.004;
/// The way to the nearer threshold is gone in about this many waves, each of at least this much.
const WAVES: f64 = 4.0;
const LEAST_WAVE: f64 = 0.25;

pub(crate) struct Test {
    /// One for each host.
    pub groups: Vec<Group>,
    /// Whether they hold a pool's cells, and not one task's.
    pub is_pooled: bool,
    /// The Bayes factor that settles a fall.
    pub bar: f64,
    /// The one, between the commit and the host, that lays one task's fall on the commit.
    pub blaming: f64,
    /// A host is not pursued once its share of the Bayes factor, by its solidity, is below this.
    pub clear: f64,
    /// How many runs a host may have in all, controls included, before it is no longer pursued.
    pub max_runs: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ruling {
    Clear,
    /// More runs are wanted, but the commit could do without.
    Suspected,
    /// Too likely a fall to qualify, and not likely enough to blame.
    Doubtful,
    /// It fell, but a control has yet to show whether the commit or the host is at fault.
    Unconfirmed,
    Fell,
    Drifted,
}

/// A host's position in a test, and its blame.
type Blamed = (usize, f64);

impl Test {
    /// Gives a ruling for each group, and notes in `cells` the runs that it wants.
    pub fn run(&self, model: &mut Model, cells: &mut [Assessed]) -> Vec<Ruling> {
        let mut rulings = vec![Ruling::Clear; self.groups.len()];
        let (factor, pursued) = if self.is_pooled && self.has_moved() {
            (self.bar, self.blame_pool(&mut rulings, model, cells))
        } else {
            let (factor, failing) = self.weigh(&mut rulings, cells);
            if factor >= self.bar && self.is_seen_twice(&failing, cells) {
                (factor, self.blame_task(&failing, &mut rulings, cells))
            } else {
                (factor, self.suspect(factor, failing, &mut rulings))
            }
        };

        let distance = (self.bar / factor).ln().min((factor / self.clear).ln());
        if !self.pursue(&pursued, (distance / WAVES).max(LEAST_WAVE), cells) {
            let given_up = rulings.iter_mut().filter(|ruling| **ruling == Ruling::Suspected);
            given_up.for_each(|ruling| *ruling = Ruling::Clear);
        }
        rulings
    }

    /// The Bayes factor for a fall on some host.
    pub fn factor(&self) -> f64 {
        Odds::of(self.groups.iter().map(|group| group.fall.ln_factor)).factor
    }

    /// Whether something has changed, be it the commit or a host.
    pub fn has_moved(&self) -> bool {
        self.odds_of_either().factor >= self.bar
    }

    fn odds_of_either(&self) -> Odds {
        Odds::of(self.groups.iter().map(|group| group.fall.ln_factor.max(group.drift.ln_factor)))
    }

    /// Rules on the hosts that have drifted, which must not lend their evidence to the others. Of
    /// those it gives the Bayes factor, and the ones that have a failure.
    fn weigh(&self, rulings: &mut [Ruling], cells: &[Assessed]) -> (f64, Vec<Blamed>) {
        let drift = Odds::of(self.groups.iter().map(|group| group.drift.ln_factor));
        for (host, blame) in self.failing(0.., drift.blame, cells) {
            let lead = self.groups[host].lead();
            if drift.factor >= self.bar && blame >= BLAMED && lead <= -CONFIRMED.ln() {
                rulings[host] = Ruling::Drifted;
            }
        }
        let rest = || (0..rulings.len()).filter(|&host| rulings[host] != Ruling::Drifted);
        let Odds { factor, blame } = Odds::of(rest().map(|host| self.groups[host].fall.ln_factor));
        (factor, self.failing(rest(), blame, cells))
    }

    fn failing(
        &self,
        hosts: impl Iterator<Item = usize>,
        blame: Vec<f64>,
        cells: &[Assessed],
    ) -> Vec<Blamed> {
        hosts.zip(blame).filter(|&(host, _)| failures(&self.groups[host], cells) > 0).collect()
    }

    /// One mishap can fail every host at once, so a fall must be seen twice where it can be.
    fn is_seen_twice(&self, hosts: &[Blamed], cells: &[Assessed]) -> bool {
        let groups = || hosts.iter().map(|&(host, _)| &self.groups[host]);
        let can_rerun = |group: &Group| {
            self.has_runs_left(group, cells) && members(group, cells).any(Assessed::can_rerun)
        };
        groups().any(|group| failures(group, cells) > 1) || !groups().any(can_rerun)
    }

    /// Gives the hosts that are worth pursuing, while no fall is settled.
    fn suspect(&self, factor: f64, mut hosts: Vec<Blamed>, rulings: &mut [Ruling]) -> Vec<Blamed> {
        let is_doubtful = |blame| factor * DOUBTFUL >= self.bar && blame > CLEARED;
        hosts.retain(|&(host, blame)| {
            is_doubtful(blame) || factor * blame * self.groups[host].solidity() > self.clear
        });
        for &(host, blame) in &hosts {
            rulings[host] = if is_doubtful(blame) { Ruling::Doubtful } else { Ruling::Suspected };
        }
        hosts
    }

    /// Shares a pool's fall among the hosts, and gives those whose part is unclear.
    fn blame_pool(
        &self,
        rulings: &mut [Ruling],
        model: &mut Model,
        cells: &mut [Assessed],
    ) -> Vec<Blamed> {
        let failing = self.failing(0.., self.odds_of_either().blame, cells);
        share(&failing, rulings, |host| {
            let group = &self.groups[host];
            paired::rule(group, self.has_runs_left(group, cells), model, cells)
        })
    }

    /// The same for one task's.
    fn blame_task(
        &self,
        failing: &[Blamed],
        rulings: &mut [Ruling],
        cells: &mut [Assessed],
    ) -> Vec<Blamed> {
        let mut unclear =
            share(failing, rulings, |host| confirm(&self.groups[host], self.blaming, cells));
        // Nor may a host that might have drifted lend its evidence.
        let confirmed = Odds::of(self.groups.iter().zip(&*rulings).map(|(group, it)| match it {
            Ruling::Unconfirmed | Ruling::Drifted => group.fall.ln_factor.min(0.0),
            _ => group.fall.ln_factor,
        }));
        for &(host, blame) in failing.iter().filter(|_| confirmed.factor < self.bar) {
            if rulings[host] == Ruling::Fell {
                rulings[host] = Ruling::Doubtful;
                unclear.push((host, blame));
            }
        }
        unclear
    }

    pub fn has_runs_left(&self, group: &Group, cells: &[Assessed]) -> bool {
        let runs = members(group, cells).map(|cell| cell.seen.runs() + cell.control.runs());
        runs.sum::<u32>() < self.max_runs
    }

    /// Asks for runs that should give the information `wanted`, and says whether there are any.
    fn pursue(&self, hosts: &[Blamed], wanted: f64, cells: &mut [Assessed]) -> bool {
        let (mut reruns, mut controls) = (Vec::new(), Vec::new());
        let most = greatest(hosts);
        for &(host, blame) in hosts {
            let (group, weight) = (&self.groups[host], blame / most);
            if self.has_runs_left(group, cells) {
                reruns.extend(candidates(group, cells, weight, can_rerun, |worth| worth.rerun));
                controls.extend(candidates(group, cells, weight, can_control, |it| it.control));
            }
        }
        let [rerun, control] = [&reruns, &controls].map(|runs| greatest(runs));
        if rerun >= WORTH_STAYING * control {
            for index in best(reruns, wanted) {
                cells[index].wish.get_or_insert(RerunReason::Evidence);
            }
        }
        if control >= WORTH_DEPLOYING * rerun {
            best(controls, wanted).for_each(|index| cells[index].wants_control = true);
        }
        rerun.max(control) > 0.0
    }
}

/// Has `confirm` rule on each host that is part of a settled fall, and gives those that may be.
fn share(
    failing: &[Blamed],
    rulings: &mut [Ruling],
    mut confirm: impl FnMut(usize) -> Ruling,
) -> Vec<Blamed> {
    let most = greatest(failing);
    let mut unclear = Vec::new();
    for &(host, blame) in failing {
        if blame >= BLAMED.min(most) {
            rulings[host] = confirm(host);
        } else if blame > CLEARED {
            rulings[host] = Ruling::Suspected;
            unclear.push((host, blame));
        }
    }
    unclear
}

/// One task's fall is the commit's if its controls go on passing as its history did.
fn confirm(group: &Group, bar: f64, cells: &mut [Assessed]) -> Ruling {
    if group.lead() >= bar.ln() {
        return Ruling::Fell;
    }
    let cell = &mut cells[group.members[0].0];
    match cell.controls() {
        Controls::Available | Controls::Spent => {
            cell.ask_for_control();
            Ruling::Unconfirmed
        }
        Controls::SameCommit => Ruling::Drifted,
        Controls::Impossible => Ruling::Fell,
    }
}

/// A case that has never passed is ordinary, and is not run again.
pub(crate) fn can_rerun(cell: &Assessed) -> bool {
    cell.can_rerun() && (!cell.is_case() || cell.baseline().passes > 0)
}

fn can_control(cell: &Assessed) -> bool {
    cell.controls() == Controls::Available
}

fn members<'a, 'b>(
    group: &'a Group,
    cells: &'a [Assessed<'b>],
) -> impl Iterator<Item = &'a Assessed<'b>> {
    group.members.iter().map(|&(index, _)| &cells[index])
}

fn failures(group: &Group, cells: &[Assessed]) -> u32 {
    members(group, cells).map(|cell| cell.seen.failures).sum()
}

/// A cell's index, and what a run of it would tell.
pub(crate) type Candidate = (usize, f64);

pub(crate) fn candidates(
    group: &Group,
    cells: &[Assessed],
    weight: f64,
    can_run: fn(&Assessed) -> bool,
    side: fn(RunValue) -> f64,
) -> Vec<Candidate> {
    (group.members.iter().filter(|&&(index, _)| can_run(&cells[index])))
        .map(|(index, fit)| (*index, weight * side(group.worth(fit))))
        .filter(|&(_, worth)| worth >= LEAST_WORTH)
        .collect()
}

/// The greatest blame, worth or pass rate among some hosts or cells. Zero if there are none.
pub(crate) fn greatest(indexed: &[(usize, f64)]) -> f64 {
    indexed.iter().map(|&(_, value)| value).fold(0.0, f64::max)
}

/// The runs that tell most, until they should give the information `wanted`.
pub(crate) fn best(mut runs: Vec<Candidate>, mut wanted: f64) -> impl Iterator<Item = usize> {
    let least = TELLING * greatest(&runs);
    runs.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    runs.into_iter().map_while(move |(index, worth)| {
        let is_wanted = wanted > 0.0 && worth >= least;
        wanted -= worth;
        is_wanted.then_some(index)
    })
}
