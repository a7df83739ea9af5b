//! What a campaign's earlier rounds say of an imported round's cells.

use indexmap::IndexSet;
use muster_protocol::{Commit, RoundNumber};
use muster_verdict::LastPass;

use super::{attempts::Attempts, fleet::Fleet};
use crate::{
    engine::judging::{ByCell, seeds},
    store::{self, Db, imported_files, imported_results},
};

/// A set's baseline is read anew for each report, so it is kept to this many rounds.
const BASELINE_ROUNDS: i64 = 10;

#[derive(Default)]
pub(super) struct Past {
    pub last_passes: ByCell<LastPass>,
    /// Only of cases. Nothing can rerun a plain scenario, so one failure after a pass settles it.
    pub baselines: ByCell<Vec<bool>>,
}

impl Past {
    pub async fn before(
        db: &mut Db,
        fleet: Fleet<'_>,
        campaign: &str,
        round: RoundNumber,
        attempts: &Attempts,
    ) -> store::Result<Self> {
        let passes = imported_results::passes_before(db, campaign, round.0).await?;
        let last_passes = passes.into_iter().map(|pass| {
            let commit = Commit::abbreviate(&pass.commit).into();
            let last = LastPass { round: pass.number.into(), commit };
            ((pass.scenario, fleet.host(&pass.host).to_owned()), last)
        });

        let cases = attempts.keys().filter_map(|(scenario, _)| fleet.case(scenario));
        let mut history = Vec::new();
        for set in IndexSet::<&str>::from_iter(cases.map(|(set, _)| set)) {
            let from = round.0.saturating_sub(1);
            let rounds =
                imported_files::rounds_with(db, campaign, set, from, BASELINE_ROUNDS).await?;
            history.extend(imported_results::of_set(db, campaign, &rounds, set).await?);
        }
        let host = |written| Some(fleet.host(written));
        Ok(Self {
            last_passes: last_passes.collect(),
            baselines: seeds::first_attempts(&history, host, |name| fleet.scenario(name)),
        })
    }
}
