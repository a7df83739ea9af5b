//! One scenario or set across the branch's commits.

mod change_points;
mod imported;
mod points;

use indexmap::IndexSet;
use muster_protocol::{AttemptId, RoundNumber};
use schemars::JsonSchema;
use serde::Serialize;

use self::points::Results;
pub use self::{
    change_points::ChangePoint,
    points::{Band, Point},
};
use super::{Paging, by_commit, cut_by_depth, round::SightedSignature};
use crate::{
    git::Tip,
    model::{
        bisection::Bisection,
        config::{Config, Placed},
    },
    store::{
        self, Db,
        bisection_orders::{self, BisectionOrder},
        bisections,
        rounds::{Round, on_branch},
        scenario_results::{self, Gap},
    },
};

const LISTED_BISECTIONS: i64 = 10;
const LISTED_SIGNATURES: i64 = 50;
/// The commits before a page that tell which regressions were open already. Many may be probes'.
const LEAD_IN: i64 = 100;

#[derive(Serialize, JsonSchema)]
pub struct ScenarioHistory {
    pub scenario: String,
    /// Set if the results are those of an imported campaign. Each of its rounds counts as a commit.
    pub campaign: Option<String>,
    /// Whether it is a task set, whose rates are scores.
    pub is_set: bool,
    /// Those that have a point or a gap.
    pub hosts: Vec<String>,
    /// Newest first.
    pub commits: Vec<MeasuredCommit>,
    /// Newest first. The first page also has an earlier fall that is not yet mended.
    pub change_points: Vec<ChangePoint>,
    /// The latest ten.
    pub bisections: Vec<Bisection>,
    /// Those that were asked for between two commits, and have not ended.
    pub open_bisections: Vec<BisectionOrder>,
    /// Of the failures on these commits, the 50 most frequent.
    pub signatures: Vec<Recurrence>,
    pub next: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
pub struct MeasuredCommit {
    /// A full hash, or what imported files gave.
    pub commit: String,
    pub subject: String,
    /// Whether the branch does not have it, as after a forced push.
    pub dropped: bool,
    /// Its latest.
    pub round: RoundNumber,
    pub points: Vec<Point>,
    /// For each host that has no point, since it was blocked or ended in an error.
    pub gaps: Vec<Gap>,
    #[serde(skip)]
    rounds: Vec<RoundNumber>,
}

#[derive(Serialize, JsonSchema)]
pub struct Recurrence {
    #[serde(flatten)]
    pub sighted: SightedSignature,
    pub failures: i64,
    pub hosts: Vec<String>,
    /// The latest that has it.
    pub attempt: AttemptId,
}

impl ScenarioHistory {
    /// None if no host ever ran it, and the config does not have it either.
    pub async fn load(
        db: &mut Db,
        config: &Config,
        tip: Option<Tip>,
        scenario: &str,
        paging: Paging,
    ) -> store::Result<Option<Self>> {
        let is_case = |placed: &&Placed| placed.case.is_some() && placed.name() == scenario;
        let case = config.scenarios.values().find(is_case).map(|it| &*it.scenario.name);
        let (cell, depths) = (case.unwrap_or(scenario), paging.to_fetch() + LEAD_IN);
        let mut rounds =
            on_branch::with_scenario(db, (scenario, cell), paging.highest(), depths).await?;
        if rounds.is_empty() && config.scenario(scenario).is_none() {
            return Ok(None);
        }
        let bisections = bisections::of_scenario(db, scenario, LISTED_BISECTIONS).await?;
        let mut gaps = scenario_results::gaps(db, cell, &rounds).await?;
        let mut change_points =
            ChangePoint::all_of(db, scenario, &rounds, &gaps, &bisections).await?;
        let next = cut_by_depth(&mut rounds, paging);
        change_points.retain(|it| Some(it.depth) > next || it.open && paging.cursor.is_none());

        let results = Results::load(db, scenario, &rounds).await?;
        let mut commits = Vec::new();
        for rounds in by_commit(&rounds) {
            let mut points = results.points(db, config, &rounds).await?;
            points.sort_by_cached_key(|point| place_of(&point.host, config));
            let ours = gaps.extract_if(.., |gap| rounds.iter().any(|it| it.number == gap.round));
            let mut told: IndexSet<String> = points.iter().map(|it| it.host.clone()).collect();
            let gaps = Vec::from_iter(ours.filter(|gap| told.insert(gap.host.clone())));
            let Round { commit, subject, number, depth, .. } = rounds[0];
            // A set's probes run only some of its cases, and so give no score.
            if !told.is_empty() || change_points.iter().any(|point| point.blames(commit.as_str())) {
                commits.push(MeasuredCommit {
                    commit: commit.to_string(),
                    subject: subject.clone(),
                    dropped: tip.as_ref().is_some_and(|tip| tip.has_dropped(commit, *depth)),
                    round: *number,
                    points,
                    gaps,
                    rounds: rounds.iter().map(|round| round.number).collect(),
                });
            }
        }
        Ok(Some(Self {
            scenario: scenario.to_owned(),
            campaign: None,
            is_set: case.is_some() || results.are_scores(),
            hosts: hosts(&commits, config),
            commits,
            change_points,
            bisections,
            open_bisections: bisection_orders::open_for(db, scenario).await?,
            signatures: recurrences(db, scenario, &rounds).await?,
            next,
        }))
    }
}

fn place_of(host: &str, config: &Config) -> usize {
    config.hosts.get_index_of(host).unwrap_or(usize::MAX)
}

fn hosts(commits: &[MeasuredCommit], config: &Config) -> Vec<String> {
    let with_points = commits.iter().flat_map(|it| &it.points).map(|point| &point.host);
    let with_gaps = commits.iter().flat_map(|it| &it.gaps).map(|gap| &gap.host);
    let mut hosts: IndexSet<&String> = with_points.chain(with_gaps).collect();
    hosts.sort_by_cached_key(|host| place_of(host, config));
    hosts.into_iter().cloned().collect()
}

async fn recurrences(
    db: &mut Db,
    scenario: &str,
    rounds: &[Round],
) -> store::Result<Vec<Recurrence>> {
    let failures = scenario_results::failures(db, scenario, rounds, LISTED_SIGNATURES).await?;
    let signatures = Vec::from_iter(failures.iter().map(|it| &it.signature));
    let sighted =
        SightedSignature::all_of(db, &signatures).await?.into_iter().filter_map(|sighted| {
            let own = failures.iter().find(|it| it.signature.id == sighted.signature.id)?;
            Some(Recurrence {
                failures: own.count,
                hosts: own.hosts.clone(),
                attempt: own.latest,
                sighted,
            })
        });
    Ok(sighted.collect())
}
