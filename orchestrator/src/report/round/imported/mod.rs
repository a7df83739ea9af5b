//! The report of an imported round, judged as it is read so that it follows today's config.

mod attempts;
mod fleet;
mod past;

use muster_protocol::{RoundNumber, RoundState};
use muster_verdict as verdict;

use self::{fleet::Fleet, past::Past};
use super::{
    Cell, Host, Report,
    heading::{Heading, Label},
};
use crate::{
    model::{config::Config, judged::Judged},
    store::{
        self, Db,
        imported_files::{self, ImportedFile},
        imported_results,
    },
};

/// Each round is judged as it is read, so a page ends after this many cells, once it has a few rounds.
const CELLS_PER_PAGE: usize = 40_000;
const LEAST_ROUNDS: usize = 3;

impl Report {
    /// Those of the first of these rounds, each named by its campaign and its name there.
    pub async fn page_of_imported(
        db: &mut Db,
        config: &Config,
        rounds: &[(String, String)],
    ) -> store::Result<Vec<Self>> {
        let mut reports = Vec::<Self>::new();
        for (campaign, round) in rounds {
            let cells: usize = reports.iter().map(|report| report.cells.len()).sum();
            if cells >= CELLS_PER_PAGE && reports.len() >= LEAST_ROUNDS {
                break;
            }
            reports.extend(Self::imported(db, Some(config), campaign, round).await?);
        }
        Ok(reports)
    }

    pub async fn imported(
        db: &mut Db,
        config: Option<&Config>,
        campaign: &str,
        round: &str,
    ) -> store::Result<Option<Self>> {
        let results = imported_results::results_of(db, campaign, round).await?;
        let files = imported_files::files_of_round(db, campaign, round).await?;
        let started = results.iter().filter_map(|result| result.started_at).min();
        let ingested = results.iter().map(|result| result.ingested_at).min();
        let Some(created_at) = started.or(ingested).or(files.first().map(|it| it.created_at))
        else {
            return Ok(None);
        };

        let fleet = Fleet(config);
        let mut attempts = attempts::gather(db, fleet, &results, &files).await?;
        let number = round.parse().ok().map(RoundNumber);
        let past = match number {
            Some(number) => Past::before(db, fleet, campaign, number, &attempts).await?,
            None => Past::default(),
        };

        let named = files.iter().map(|file| fleet.host_of(&file.place).to_owned());
        let hosts =
            fleet.hosts(attempts.keys().map(|(_, host)| host.clone()).chain(named).collect());
        let seen = fleet.round(hosts, &attempts, past);
        let Judged { cells, findings, scores, verdict, .. } = Judged::of(&seen);

        let hosts =
            seen.hosts.into_iter().map(|verdict::Host { name, labels, required, .. }| {
                let is_here =
                    |file: &&ImportedFile| file.is_session && fleet.host_of(&file.place) == name;
                let sessions = files.iter().filter(is_here).map(|file| file.digest).collect();
                Host { name, labels, required, sessions, ..Host::default() }
            });
        // Hosts may have been on different commits, and then none of them may stand for all.
        let mut commits: Vec<&str> = (results.iter().map(|result| &*result.commit))
            .chain(files.iter().filter_map(|file| file.place.commit.as_deref()))
            .collect();
        commits.sort_unstable_by(|a, b| b.cmp(a));
        commits.dedup_by(|shorter, longer| longer.starts_with(*shorter));
        let round = Heading {
            round: number.map_or_else(|| Label::Text(round.into()), Label::Number),
            campaign: Some(campaign.into()),
            project: config.map(|config| config.project.name.clone()),
            commit: (!commits.is_empty()).then(|| commits.join(", ")),
            subject: None,
            suite: None,
            state: RoundState::Finished,
            partial: false,
            purpose: "imported",
            trigger: None,
            serves: None,
            probe_of: None,
            regrade_of: None,
            verdict,
            created_at,
            is_dated_by_ingest: started.is_none(),
            ended_at: None,
        };
        let cells = cells.into_iter().map(|cell| {
            let attempts = attempts.swap_remove(&(cell.scenario.clone(), cell.host.clone()));
            Cell {
                scenario: fleet.written_name(&cell.scenario),
                cascade_of: cell.cascade_of.as_ref().map(|root| fleet.written_name(root)),
                ..Cell::new(cell, attempts.unwrap_or_default())
            }
        });
        Ok(Some(Self {
            round,
            hosts: hosts.collect(),
            scores,
            totals: Default::default(),
            scenario_totals: Default::default(),
            sub_round_totals: Default::default(),
            cells: cells.collect(),
            findings,
            mends: Vec::new(),
            signatures: Vec::new(),
            bisections: Vec::new(),
            bisecting: false,
            repeat: 1,
            regraded_as: None,
            change: None,
            comparison: None,
            not_run: None,
            machines: None,
            positions: Default::default(),
            regressions: Vec::new(),
            left_out: Default::default(),
            dashboard_url: None,
        }))
    }
}
