//! The report of one of Muster's own rounds.

use std::collections::HashMap;

use indexmap::IndexMap;
use muster_protocol::{DEPLOY, RoundNumber, RoundState, evidence::Log};

use super::{Attempt, Cell, Host, Report, SightedSignature};
use crate::{
    engine::judging::Observations,
    model::{measures, round::Planned, signature::Signature},
    report::{outage::Outage, regressions::Regression},
    store::{
        self, Db, attempts, bisections, comparisons, hosts, jobs, judgements, regrades, rounds,
        totals,
    },
};

impl Report {
    pub async fn load(db: &mut Db, number: RoundNumber) -> store::Result<Option<Self>> {
        let Some(round) = rounds::get(db, number).await? else { return Ok(None) };
        let planned = rounds::planned(db, number).await?;
        Self::of(db, round, &planned).await.map(Some)
    }

    /// A finished round reads as it was judged. Any other is judged as far as it has come.
    pub async fn of(db: &mut Db, round: rounds::Round, planned: &Planned) -> store::Result<Self> {
        let number = round.number;
        let mut observations = Observations::load(db, number, planned).await?;
        let (cells, findings, mends, scores) = if round.state == RoundState::Finished {
            let cells = judgements::cells(db, number).await?;
            let findings = judgements::findings(db, number).await?;
            let (mends, scores) = judgements::mends_and_scores(db, number).await?;
            (cells, findings, mends, scores)
        } else {
            observations = observations.with_history(db).await?;
            let mut judged = observations.judge(round.state);
            judged.findings.retain(|finding| !finding.is_only_remembered());
            (judged.cells, judged.findings, judged.mends, judged.scores)
        };

        let (mut totals, mut environments) = (observations.totals(), observations.environments());
        let sub_rounds = totals::of_sub_rounds(db, number).await?;
        let awaited = if round.state.is_over() { Vec::new() } else { hosts::awaited(db).await? };
        let awaited = awaited.iter().filter(|awaited| awaited.round == number);
        let mut outages: HashMap<_, _> =
            awaited.filter_map(|it| Some((&it.host, Outage::of(it, &planned.plan)?))).collect();
        let hosts = planned.plan.hosts.iter().map(|(name, host)| Host {
            name: name.clone(),
            labels: host.labels.clone(),
            required: host.required,
            fault: observations.faults.get(name).cloned(),
            outage: outages.remove(name),
            deploy_output: (observations.attempts.iter())
                .rfind(|attempt| {
                    attempt.scenario == DEPLOY && attempt.host == *name && !attempt.is_control
                })
                .and_then(|attempt| attempt.evidence.as_ref()?.action.output),
            environment: environments.remove(name),
            totals: totals.hosts.remove(name).unwrap_or_default(),
            sessions: Vec::new(),
        });
        let hosts = hosts.collect();
        let graded = observations.attempts.iter().filter_map(|attempt| attempt.graded.as_ref());
        let signatures = Vec::from_iter(graded.filter_map(|it| it.grade.signature.as_ref()));
        let signatures = SightedSignature::all_of(db, &signatures).await?;

        let mut attempts: HashMap<(String, String), Vec<Attempt>> = HashMap::new();
        for attempt in observations.attempts {
            let cell = (attempt.scenario.clone(), attempt.host.clone());
            attempts.entry(cell).or_default().push(attempt.into());
        }
        let mut were = HashMap::new();
        if let Some(original) = round.purpose.regrade_of() {
            let cells = judgements::cells(db, original).await?;
            were.extend(cells.into_iter().map(|cell| ((cell.scenario, cell.host), cell.outcome)));
        }
        let mut running = HashMap::new();
        if round.state == RoundState::Running {
            let ours = jobs::under_way(db).await?.into_iter().filter(|job| job.round == number);
            running.extend(ours.map(|job| ((job.scenario, job.host), job.job)));
        }
        let plan = &planned.plan;
        let cells = cells.into_iter().map(|cell| {
            let key = (cell.scenario.clone(), cell.host.clone());
            Cell {
                scenario: plan.written_name(&cell.scenario).into(),
                cascade_of: cell.cascade_of.as_ref().map(|root| plan.written_name(root).into()),
                was: were.remove(&key).flatten(),
                job: running.remove(&key),
                ..Cell::new(cell, attempts.remove(&key).unwrap_or_default())
            }
        });

        let regraded_as = regrades::latest_of(db, number).await?;
        // First, since a request is closed only after its results are stored.
        let bisecting = bisections::is_requested(db, number).await?;
        let bisections = bisections::of_round(db, number).await?;
        let regressions = match round.state {
            RoundState::Finished => Regression::all_of(db, number, planned, &findings).await?,
            _ => Vec::new(),
        };
        Ok(Self {
            regressions,
            round: round.into(),
            repeat: plan.repeat.get(),
            regraded_as,
            hosts,
            scores,
            totals: totals.round,
            scenario_totals: totals.scenarios,
            sub_round_totals: measures::total(
                sub_rounds.iter().map(|it| &it.round),
                &plan.measures,
            ),
            cells: cells.collect(),
            findings,
            mends,
            signatures,
            bisections,
            bisecting,
            change: plan.change.as_ref().map(|change| change.refs.clone()),
            comparison: comparisons::get(db, number).await?,
            not_run: None,
            machines: None,
            positions: Default::default(),
            left_out: plan.left_out.clone(),
            dashboard_url: plan.dashboard_url.clone(),
        })
    }
}

impl SightedSignature {
    /// Each of these once, in the order in which they first come.
    pub async fn all_of(db: &mut Db, signatures: &[&Signature]) -> store::Result<Vec<Self>> {
        let signatures: IndexMap<&str, &Signature> =
            signatures.iter().map(|&it| (&*it.id, it)).collect();
        let sightings =
            attempts::sightings(db, &Vec::from_iter(signatures.keys().copied())).await?;
        let sighted = signatures.into_iter().filter_map(|(id, signature)| {
            let (first_round, last_round) = *sightings.get(id)?;
            Some(Self { signature: signature.clone(), first_round, last_round })
        });
        Ok(sighted.collect())
    }
}

impl From<attempts::Attempt> for Attempt {
    fn from(attempt: attempts::Attempt) -> Self {
        let attempts::Attempt { id, counted, is_control, evidence, session, graded, .. } = attempt;
        let evidence = evidence.as_ref();
        Self {
            id: Some(id),
            counted: counted && !is_control,
            control: is_control,
            outcome: graded.as_ref().map(|graded| graded.outcome),
            seconds: evidence.map(|evidence| evidence.action.duration.as_millis() as f64 / 1000.0),
            session,
            log: evidence.and_then(|evidence| evidence.log.as_ref()).and_then(Log::content),
            subagents: evidence
                .iter()
                .flat_map(|it| &it.log)
                .flat_map(Log::subagents)
                .cloned()
                .collect(),
            reply: evidence.and_then(|evidence| evidence.reply),
            output: evidence.and_then(|evidence| evidence.action.output),
            changes: evidence.and_then(|evidence| evidence.changes.clone()),
            grade: graded.map(|graded| graded.grade).unwrap_or_default(),
        }
    }
}
