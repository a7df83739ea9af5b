//! The report of an imported round, judged as it is read so that it follows today's config.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use muster_protocol::{Commit, Outcome, RoundNumber, RoundState};
use muster_verdict::{self as verdict, LastPass};

use super::{
    Attempt, Cell, Host, Report,
    heading::{Heading, Label},
};
use crate::{
    config::{Config, Scenario},
    grading::{Grade, Tests, stored_report},
    judging::Judged,
    store::{
        self, Db,
        imported_files::{self, ImportedFile},
        imported_results::{self, ImportedResult},
    },
};

/// For a file whose path named no host, or a test report whose path named no scenario.
const SOME_HOST: &str = "unknown";
const SOME_TESTS: &str = "tests";

/// By scenario and host.
type Attempts = IndexMap<(String, String), Vec<Attempt>>;

impl Report {
    pub async fn imported(
        db: &mut Db,
        config: Option<&Config>,
        campaign: &str,
        round: &str,
    ) -> store::Result<Option<Self>> {
        let results = imported_results::results_of(db, campaign, round).await?;
        let files = imported_files::files_of_round(db, campaign, round).await?;
        let started = results.iter().map(|result| result.started_at).min();
        let Some(created_at) = started.or(files.first().map(|file| file.created_at)) else {
            return Ok(None);
        };

        let fleet = Fleet(config);
        let mut attempts = attempts(db, fleet, &results, &files).await?;
        let number = round.parse().ok().map(RoundNumber);
        let mut last_passes = HashMap::new();
        for pass in
            imported_results::passes_before(db, campaign, number.map_or(0, |number| number.0))
                .await?
        {
            let last = LastPass {
                round: pass.number.into(),
                commit: Commit::abbreviate(&pass.commit).into(),
            };
            last_passes.insert((pass.scenario, fleet.host(Some(&pass.host))), last);
        }

        let named = files.iter().map(|file| fleet.host(file.place.host.as_ref()));
        let hosts =
            fleet.hosts(attempts.keys().map(|(_, host)| host.clone()).chain(named).collect());
        let seen = fleet.round(hosts, &attempts, last_passes);
        let Judged { cells, findings, verdict, .. } = Judged::of(&seen);

        let hosts =
            seen.hosts.into_iter().map(|verdict::Host { name, labels, required, .. }| {
                let is_here = |file: &&ImportedFile| {
                    file.is_session && fleet.host(file.place.host.as_ref()) == name
                };
                let sessions = files.iter().filter(is_here).map(|file| file.digest).collect();
                Host { name, labels, required, fault: None, deploy_output: None, sessions }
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
            regrade_of: None,
            verdict,
            created_at,
            ended_at: None,
        };
        let cells = cells.into_iter().map(|cell| {
            let attempts = attempts.swap_remove(&(cell.scenario.clone(), cell.host.clone()));
            Cell::new(cell, attempts.unwrap_or_default())
        });
        Ok(Some(Self {
            round,
            hosts: hosts.collect(),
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
            left_out: Default::default(),
            dashboard_url: None,
        }))
    }
}

/// A table's word on a cell stands. Test reports give the outcome only where no table does.
async fn attempts(
    db: &mut Db,
    fleet: Fleet<'_>,
    results: &[ImportedResult],
    files: &[ImportedFile],
) -> store::Result<Attempts> {
    let attempt = |outcome, grade| Attempt {
        outcome: Some(outcome),
        counted: true,
        grade,
        ..Attempt::default()
    };
    let mut attempts = Attempts::new();
    for result in results {
        let cell = (result.scenario.clone(), fleet.host(Some(&result.host)));
        attempts.entry(cell).or_default().push(attempt(result.outcome, Grade::default()));
    }

    let cell_of = |file: &ImportedFile| {
        (
            file.place.scenario.clone().unwrap_or(SOME_TESTS.into()),
            fleet.host(file.place.host.as_ref()),
        )
    };
    let mut reported: IndexMap<_, (Tests, Option<String>)> = IndexMap::new();
    for file in files.iter().filter(|file| !file.is_session) {
        let (tests, broken) = reported.entry(cell_of(file)).or_default();
        match stored_report(db, file.digest).await? {
            Ok(report) if !file.cut => tests.add(file.digest, &report),
            Ok(_) => *broken = Some(format!("{} is cut short", file.path)),
            Err(cause) => *broken = Some(format!("{} is no test report: {cause}", file.path)),
        }
    }
    for (cell, (tests, broken)) in reported {
        let reason = broken.or_else(|| tests.objection());
        let outcome = if reason.is_some() { Outcome::Failed } else { Outcome::Passed };
        let first = &mut attempts
            .entry(cell)
            .or_insert_with(|| vec![attempt(outcome, Grade::default())])[0];
        let reason = reason.filter(|_| first.outcome != Some(Outcome::Passed));
        first.grade = Grade { reason, tests: Some(tests), ..Grade::default() };
    }

    for file in files.iter().filter(|file| file.is_session && file.place.scenario.is_some()) {
        let mut those = attempts.get_mut(&cell_of(file)).into_iter().flatten();
        if let Some(attempt) = those.find(|attempt| attempt.session.is_none()) {
            (attempt.session, attempt.log) = (Some(file.digest), Some(file.digest));
        }
    }
    Ok(attempts)
}

/// What the config, if there is one, knows of the names in imported files.
#[derive(Clone, Copy)]
struct Fleet<'a>(Option<&'a Config>);

impl Fleet<'_> {
    fn host(self, written: Option<&String>) -> String {
        let written = written.map_or(SOME_HOST, String::as_str);
        self.0.and_then(|config| config.host_called(written)).unwrap_or(written).to_owned()
    }

    /// In the config's order, and then in that of the files.
    fn hosts(self, mut names: IndexSet<String>) -> Vec<verdict::Host> {
        let known = |name: &String| self.0.and_then(|config| config.hosts.get_full(name));
        names.sort_by_key(|name| known(name).map_or(usize::MAX, |(index, ..)| index));
        let host = |name: String| verdict::Host {
            labels: known(&name).map(|(.., host)| host.labels.clone()).unwrap_or_default(),
            required: known(&name).is_none_or(|(.., host)| host.required),
            name,
            ..verdict::Host::default()
        };
        names.into_iter().map(host).collect()
    }

    fn round(
        self,
        hosts: Vec<verdict::Host>,
        attempts: &Attempts,
        mut last_passes: HashMap<(String, String), LastPass>,
    ) -> verdict::Round {
        let configured = self.0.iter().flat_map(|config| config.scenarios.keys());
        let scenarios: IndexSet<&String> =
            configured.chain(attempts.keys().map(|(scenario, _)| scenario)).collect();

        let (mut cells, mut judged) = (Vec::<verdict::Cell>::new(), Vec::new());
        // A scenario with no result here stands for its own prerequisites, so chains stay whole.
        let mut stands_for: HashMap<(&str, &str), Vec<usize>> = HashMap::new();
        for name in scenarios {
            let scenario =
                self.0.and_then(|config| config.scenarios.get(name)).map(|placed| &placed.scenario);
            judged.push(verdict::Scenario {
                name: name.clone(),
                noisy: scenario.is_none_or(Scenario::is_noisy),
                gate: scenario.is_none_or(|scenario| scenario.gate),
                is_final: true,
                ..verdict::Scenario::default()
            });
            for (index, host) in hosts.iter().enumerate() {
                let needed =
                    scenario.into_iter().flat_map(|scenario| scenario.prerequisites(&host.name));
                let prerequisites: IndexSet<usize> =
                    needed.filter_map(|cell| stands_for.get(&cell)).flatten().copied().collect();
                let mut prerequisites = Vec::from_iter(prerequisites);

                let key = (name.clone(), host.name.clone());
                if let Some(attempts) = attempts.get(&key) {
                    let has_passed = |&index: &usize| {
                        cells[index].attempts.iter().any(|one| one.outcome == Outcome::Passed)
                    };
                    let after_failure = !prerequisites.iter().all(has_passed);
                    let seen = |one: &Attempt| {
                        Some(verdict::Attempt {
                            reason: one.grade.reason.clone(),
                            after_failure,
                            ..one.outcome?.into()
                        })
                    };
                    cells.push(verdict::Cell {
                        scenario: judged.len() - 1,
                        host: index,
                        prerequisites,
                        attempts: attempts.iter().filter_map(seen).collect(),
                        last_pass: last_passes.remove(&key),
                        ..verdict::Cell::default()
                    });
                    prerequisites = vec![cells.len() - 1];
                }
                stands_for.insert((name, &host.name), prerequisites);
            }
        }
        verdict::Round {
            state: RoundState::Finished,
            number: RoundNumber(0),
            commit: String::new(),
            hosts,
            scenarios: judged,
            cells,
        }
    }
}
