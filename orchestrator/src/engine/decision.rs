//! What a round should do next: run more, have other rounds run for it, or end.

use std::collections::{HashMap, hash_map::Entry};

use muster_protocol::{Class, Outcome, RoundNumber, RoundState, Verdict};
use muster_verdict::Finding;

use super::{
    Coordinator,
    comparison::Candidate,
    contenders::Results,
    judging::{CellKey, Observations, Wanted, results},
    sub_rounds::SubRounds,
};
use crate::{
    model::{
        comparison::Comparison,
        environment::Environments,
        judged::Judged,
        measures::Totals,
        purpose::Purpose,
        round::{NewRound, Planned},
    },
    store::{self, Db, histories, judging::OpenRound, totals},
};

pub(super) enum Action {
    /// Queue more jobs in the round itself.
    Run {
        /// The hosts that should deploy the commit of that earlier round, as a control.
        deployments: Vec<(String, RoundNumber)>,
        retries: Vec<String>,
        reruns: Vec<CellKey>,
    },
    /// Queue a comparison's next runs, each a chain and a host.
    Wave(Vec<(String, String)>),
    /// Queue these sub-rounds.
    Serve(Vec<NewRound>),
    Finish(Box<End>),
}

pub(super) struct End {
    pub judged: Judged,
    pub comparison: Option<Comparison>,
    pub totals: Totals,
    pub environments: Environments,
    /// Of the histories that it was judged by.
    pub histories_version: Option<i64>,
}

impl Coordinator {
    /// None if it must wait for its busy hosts.
    pub(super) async fn decide(
        &self,
        db: &mut Db,
        open: &OpenRound,
        planned: &Planned,
    ) -> store::Result<Option<Action>> {
        // A rerun or a control would change what a busy host is working against.
        if !open.busy.is_empty() && planned.plan.needs_across_hosts() {
            return Ok(None);
        }
        if planned.stands_alone() {
            return match open.busy.is_empty() {
                true => wave_or_end(db, open.number, planned).await.map(Some),
                false => Ok(None),
            };
        }
        let reruns = self.more_controls(db, open, planned).await?;
        if reruns.is_empty() {
            return next_action(db, open, planned).await;
        }
        Ok(Some(Action::Run { deployments: Vec::new(), retries: Vec::new(), reruns }))
    }

    /// A round of controls goes on for as long as the round that it serves wants more of them,
    /// since its hosts have that commit now.
    async fn more_controls(
        &self,
        db: &mut Db,
        open: &OpenRound,
        Planned { plan, commit, purpose, .. }: &Planned,
    ) -> store::Result<Vec<CellKey>> {
        let Some(served) = purpose.controls() else { return Ok(Vec::new()) };
        let planned = self.planned(db, served).await?;
        let observations = Observations::load(db, served, &planned).await?.with_history(db).await?;
        let Wanted { mut controls, .. } = observations.wanted(&open.busy);
        controls.retain(|((scenario, host), good)| {
            good.as_ref().is_none_or(|good| good.commit == commit.short())
                && plan.scenarios.get(scenario).is_some_and(|placed| placed.runs_on(host))
        });
        Ok(controls.into_iter().map(|(cell, _)| cell).collect())
    }
}

/// For a comparison or a try whose hosts are all done.
async fn wave_or_end(db: &mut Db, round: RoundNumber, planned: &Planned) -> store::Result<Action> {
    let Planned { plan, purpose, .. } = planned;
    let observations = Observations::load(db, round, planned).await?;
    if let (Purpose::Compare, Some(terms)) = (purpose, &plan.compare) {
        let wave = Results::load(db, round, plan, &observations).await?.next_wave(terms);
        if !wave.is_empty() {
            return Ok(Action::Wave(wave));
        }
    }
    let mut judged = observations.judge(RoundState::Finished);
    if *purpose == Purpose::Try {
        // It asks whether these very attempts pass, so no failure is excused as noise.
        let outcomes = || judged.cells.iter().map(|cell| cell.outcome);
        judged.verdict = Some(match () {
            () if outcomes().any(|it| it == Some(Outcome::Failed)) => Verdict::Failed,
            () if outcomes().all(|it| it == Some(Outcome::Passed)) => Verdict::Qualified,
            () => Verdict::Inconclusive,
        });
    }
    let (totals, environments) = (observations.final_totals(), observations.environments());
    let end = End { judged, comparison: None, totals, environments, histories_version: None };
    Ok(Action::Finish(Box::new(end)))
}

async fn next_action(
    db: &mut Db,
    open: &OpenRound,
    planned: &Planned,
) -> store::Result<Option<Action>> {
    let OpenRound { number: round, ref busy, .. } = *open;
    let histories_version = histories::version(db).await?;
    let mut observations = Observations::load(db, round, planned).await?.with_history(db).await?;
    let (wanted, deployments) = (observations.wanted(busy), observations.deployments_wanted(busy));
    if !(deployments.is_empty() && wanted.retries.is_empty() && wanted.reruns.is_empty()) {
        let Wanted { retries, reruns, .. } = wanted;
        return Ok(Some(Action::Run { deployments, retries, reruns }));
    }

    let sub_rounds = SubRounds { round, planned, busy };
    let sub_rounds = sub_rounds.wanted(db, &mut observations, wanted).await?;
    if !sub_rounds.is_empty() {
        return Ok(Some(Action::Serve(sub_rounds)));
    }
    if !busy.is_empty() {
        return Ok(None);
    }

    let (mut judged, mut comparison) = (observations.judge(RoundState::Finished), None);
    if let Some(change) = &planned.plan.change {
        // A regrade makes do with the sub-rounds that were run for the original.
        let (round, plan) = (planned.purpose.regrade_of().unwrap_or(round), &planned.plan);
        let base = &results::of_base(db, round, plan, change).await?;
        let candidate =
            Candidate { round, plan, change, base, observations: &observations, judged: &judged };
        let comparison = comparison.insert(candidate.compare(db).await?);
        if judged.verdict == Some(Verdict::Qualified) && comparison.doubt().is_some() {
            judged.verdict = Some(Verdict::Inconclusive);
        }
    }
    let (totals, environments) = (observations.final_totals(), observations.environments());
    let original = planned.purpose.regrade_of().unwrap_or(round);
    note_changes(db, original, &environments, &mut judged.findings).await?;
    Ok(Some(Action::Finish(Box::new(End {
        judged,
        comparison,
        totals,
        environments,
        histories_version,
    }))))
}

/// Tells each finding that may need explaining what has changed on its hosts.
async fn note_changes(
    db: &mut Db,
    round: RoundNumber,
    environments: &Environments,
    findings: &mut [Finding],
) -> store::Result<()> {
    let mut known = HashMap::new();
    let is_explained = |class| matches!(class, Class::Flaky | Class::Known | Class::Inherited);
    for finding in findings.iter_mut().filter(|finding| !is_explained(finding.class)) {
        let good = finding.last_good.as_ref().map(|good| good.round);
        for (host, now) in finding.hosts.iter().filter_map(|it| environments.get_key_value(it)) {
            let earlier = match known.entry((host, good)) {
                Entry::Occupied(earlier) => earlier.into_mut(),
                Entry::Vacant(unknown) => {
                    unknown.insert(totals::good_environment(db, host, good, round).await?)
                }
            };
            finding.changes.extend(earlier.iter().flat_map(|it| now.changes_since(it, host)));
        }
    }
    Ok(())
}
