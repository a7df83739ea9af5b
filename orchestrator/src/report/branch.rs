//! How the branch stands, and how its commits fared.

use std::{cmp::Reverse, collections::HashSet};

use indexmap::IndexSet;
use muster_protocol::{Class, Commit, DEPLOY, RoundNumber, Verdict};
use muster_verdict::Finding;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Paging, by_commit, cut_by_depth,
    suites::{SuiteStatus, gravity, remainder},
};
use crate::{
    git::Tip,
    model::config::Config,
    store::{
        self, Db,
        branch::{self, Spread},
        rounds::{Round, on_branch},
    },
};

#[derive(Serialize, JsonSchema)]
pub struct Branch {
    pub project: String,
    pub branch: String,
    /// That of the newest commit that a whole round has run on as its tip. Null until one has.
    pub verdict: Option<Verdict>,
    /// Whether that commit is still its tip. Null if the repository has not told.
    pub tip_is_tested: Option<bool>,
    /// Set if it is not.
    pub untested_tip: Option<UntestedTip>,
    /// The gating scenarios that have not run on the commit that has the verdict.
    pub unrun: Vec<String>,
    /// The first is the one that gives the verdict.
    pub standings: Vec<SuiteStatus>,
    /// Those that `commits` have, in the config's order.
    pub scenarios: Vec<String>,
    /// Newest first.
    pub commits: Vec<TestedCommit>,
    pub next: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
pub struct UntestedTip {
    pub commit: Commit,
    pub subject: String,
    /// How many commits it is past the one that has the verdict. Null if the branch was rewritten.
    pub ahead: Option<usize>,
    /// One that did test it, before the branch moved away and back.
    pub earlier_round: Option<RoundNumber>,
}

#[derive(Serialize, JsonSchema)]
pub struct TestedCommit {
    pub commit: Commit,
    pub subject: String,
    /// Whether the branch no longer has it, as after a forced push.
    pub dropped: bool,
    /// The worst that its rounds leave of each scenario's latest results, and the round that gave it.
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
    pub async fn load(
        db: &mut Db,
        config: &Config,
        tip: Option<Tip>,
        paging: Paging,
    ) -> store::Result<Self> {
        let mut rounds =
            on_branch::latest_of_suites(db, paging.highest(), paging.to_fetch()).await?;
        let next = cut_by_depth(&mut rounds, paging);
        let optional = config.hosts.iter().filter(|(_, host)| !host.required);
        let optional = Vec::from_iter(optional.map(|(name, _)| &**name));
        let mut spreads = branch::spreads(db, &rounds, &optional).await?;
        let findings = branch::findings(db, &rounds, None).await?;
        let scenarios = in_order(&spreads, config);
        spreads.sort_by_key(|it| (Reverse(it.round), scenarios.get_index_of(&it.scenario)));

        let standings = SuiteStatus::all(db, config).await?;
        let mut commits = Vec::new();
        for rounds in by_commit(&rounds) {
            let is_ours = |spread: &mut Spread| rounds.iter().any(|it| it.number == spread.round);
            let tiles = Tile::all_of(spreads.extract_if(.., is_ours), &findings, config);
            let tip = tip.as_ref();
            commits.push(TestedCommit::load(db, &rounds, tiles, &findings, config, tip).await?);
        }
        // The standings also allow for what has left the config, and the two must not disagree.
        let leading = standings.iter().filter(|it| it.current).max_by_key(|it| gravity(it.stands));
        if let Some(SuiteStatus { heading, stands, .. }) = leading {
            let own = commits
                .iter_mut()
                .filter(|it| heading.commit.as_deref() == Some(it.commit.as_str()));
            own.for_each(|commit| commit.verdict = Some(*stands));
        }
        let tested = leading.and_then(|it| it.heading.commit.as_deref());
        let tip_is_tested = tip.as_ref().map(|tip| Some(tip.commit.as_str()) == tested);
        let untested_tip = tip.filter(|_| tip_is_tested == Some(false)).map(|tip| UntestedTip {
            ahead: tip.line.iter().position(|commit| Some(commit.as_str()) == tested),
            earlier_round: commits.iter().find(|it| it.commit == tip.commit).map(|it| it.round),
            commit: tip.commit,
            subject: tip.subject,
        });
        let current = standings.iter().filter(|it| it.current);
        let run: HashSet<&String> = current.flat_map(|it| &it.scenarios).collect();
        let unrun = config.names().filter(|name| config.gates(name) && !run.contains(name));
        Ok(Self {
            verdict: standings.first().and_then(SuiteStatus::of_the_branch),
            project: config.project.name.clone(),
            branch: config.project.branch.clone(),
            tip_is_tested,
            untested_tip,
            unrun: unrun.cloned().collect(),
            scenarios: scenarios.into_iter().collect(),
            commits,
            standings,
            next,
        })
    }
}

/// Those that the config no longer has come last, by name.
fn in_order(spreads: &[Spread], config: &Config) -> IndexSet<String> {
    let known =
        IndexSet::<&str>::from_iter([DEPLOY].into_iter().chain(config.names().map(|it| &**it)));
    let mut names: IndexSet<String> = spreads.iter().map(|it| it.scenario.clone()).collect();
    names.sort_by_cached_key(|name| {
        (known.get_index_of(&**name).unwrap_or(usize::MAX), name.clone())
    });
    names
}

impl Tile {
    /// The `spreads` come newest first.
    fn all_of(
        spreads: impl Iterator<Item = Spread>,
        findings: &[(RoundNumber, Finding)],
        config: &Config,
    ) -> Vec<Self> {
        let mut scenarios = HashSet::new();
        let tiles = spreads.filter(|it| scenarios.insert(it.scenario.clone())).map(|spread| {
            let of_round =
                findings.iter().filter(|(round, _)| *round == spread.round).map(|it| &it.1);
            let own = of_round.filter(|it| it.subjects().any(|name| name == spread.scenario));
            let gravest = own
                .map(|it| (it.cost.is_some(), it.class))
                .find(|&(is_cost, class)| !is_cost || class == Class::Costlier);
            Self {
                class: gravest.map(|(_, class)| class),
                gate: config.gates(&spread.scenario),
                spread,
            }
        });
        tiles.collect()
    }
}

impl TestedCommit {
    /// The `rounds` come newest first. As for the branch, each speaks for what no later one has run.
    async fn load(
        db: &mut Db,
        rounds: &[&Round],
        mut tiles: Vec<Tile>,
        findings: &[(RoundNumber, Finding)],
        config: &Config,
        tip: Option<&Tip>,
    ) -> store::Result<Self> {
        let newest = rounds[0];
        // A deployment has a cell only when it goes wrong, so any later round shows it mended.
        tiles.retain(|it| it.spread.scenario != DEPLOY || it.spread.round == newest.number);
        let mut worst = (Verdict::Qualified, newest.number);
        for round in rounds {
            let Some(verdict) = round.verdict.filter(|it| *it != Verdict::Qualified) else {
                continue;
            };
            let own = tiles.iter().map(|tile| &tile.spread).filter(|it| it.round == round.number);
            let mut spoken: HashSet<&str> = own.map(|spread| &*spread.scenario).collect();
            spoken.extend((round.number == newest.number).then_some(DEPLOY));
            if spoken.is_empty() {
                continue;
            }
            let found = findings.iter().filter(|(at, _)| *at == round.number);
            let found = Vec::from_iter(found.map(|(_, finding)| finding));
            let left = remainder(db, round.number, verdict, &found, &spoken, config).await?;
            let stands = left.map_or(verdict, |(left, _)| left);
            if gravity(stands) > gravity(worst.0) {
                worst = (stands, round.number);
            }
        }
        Ok(Self {
            commit: newest.commit.clone(),
            subject: newest.subject.clone(),
            dropped: tip.is_some_and(|tip| tip.has_dropped(&newest.commit, newest.depth)),
            verdict: Some(worst.0),
            round: worst.1,
            scenarios: tiles,
        })
    }
}
