//! How the branch stands, and how its commits fared.

use std::{cmp::Reverse, collections::HashSet};

use muster_protocol::{Class, Commit, RoundNumber, Verdict};
use muster_verdict::Finding;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Paging, by_commit,
    suites::{SuiteStatus, gravity},
};
use crate::{
    model::config::Config,
    store::{
        self, Db,
        branch::{self, Spread},
        rounds::{self, Listing, Round},
    },
};

#[derive(Serialize, JsonSchema)]
pub struct Branch {
    pub project: String,
    pub branch: String,
    /// Null until a whole round has run at its tip.
    pub verdict: Option<Verdict>,
    /// The first is the one that gives the verdict.
    pub standings: Vec<SuiteStatus>,
    /// Newest first. It is their rounds that `limit` counts.
    pub commits: Vec<TestedCommit>,
    pub next: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
pub struct TestedCommit {
    pub commit: Commit,
    pub subject: String,
    /// The worst among the latest rounds of its suites, and the round that gave it.
    pub verdict: Option<Verdict>,
    pub round: RoundNumber,
    /// Each from the latest round that has it.
    pub scenarios: Vec<Tile>,
}

#[derive(Serialize, JsonSchema)]
pub struct Tile {
    #[serde(flatten)]
    pub spread: Spread,
    /// That of its gravest finding.
    pub class: Option<Class>,
    /// Whether the config lets it change a verdict.
    pub gate: bool,
}

impl Branch {
    pub async fn load(db: &mut Db, config: &Config, paging: Paging) -> store::Result<Self> {
        let mut rounds =
            rounds::list(db, Listing::Branch, paging.highest(), paging.to_fetch()).await?;
        let next = paging.cut(&mut rounds, |round| round.number.0);
        let optional =
            config.hosts.iter().filter(|(_, host)| !host.required).map(|(name, _)| &**name);
        let optional = Vec::from_iter(optional);
        let mut spreads = branch::spreads(db, &rounds, &optional).await?;
        let findings = branch::findings(db, &rounds).await?;

        let commits = by_commit(&rounds).into_iter().map(|rounds| {
            let is_ours = |spread: &mut Spread| rounds.iter().any(|it| it.number == spread.round);
            TestedCommit::new(&rounds, spreads.extract_if(.., is_ours), &findings, config)
        });
        let standings = SuiteStatus::all(db, config).await?;
        Ok(Self {
            verdict: standings.first().and_then(SuiteStatus::of_the_branch),
            project: config.project.name.clone(),
            branch: config.project.branch.clone(),
            commits: commits.collect(),
            standings,
            next,
        })
    }
}

impl TestedCommit {
    /// The `rounds` and the `spreads` come newest first.
    fn new(
        rounds: &[&Round],
        spreads: impl Iterator<Item = Spread>,
        findings: &[(RoundNumber, Finding)],
        config: &Config,
    ) -> Self {
        let mut suites = HashSet::new();
        let latest = rounds.iter().copied().filter(|round| suites.insert(&round.suite));
        let worst =
            latest.min_by_key(|round| Reverse(round.verdict.map(gravity))).unwrap_or(rounds[0]);

        let mut scenarios = HashSet::new();
        let tiles = spreads.filter(|it| scenarios.insert(it.scenario.clone())).map(|spread| {
            let own = findings
                .iter()
                .find(|(round, finding)| *round == spread.round && finding.names(&spread.scenario));
            Tile {
                class: own.map(|(_, finding)| finding.class),
                gate: config.gates(&spread.scenario),
                spread,
            }
        });
        Self {
            commit: worst.commit.clone(),
            subject: worst.subject.clone(),
            verdict: worst.verdict,
            round: worst.number,
            scenarios: tiles.collect(),
        }
    }
}
