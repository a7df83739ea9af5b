//! What a host found when it replayed the corpus through both guards.

use muster_protocol::{Outcome, RoundNumber};

use crate::{
    model::comparison::Replay,
    store::{self, Db, attempts, blobs, judgements},
};

const MAX_SUMMARY_BYTES: u64 = 1 << 20;

impl Replay {
    pub(super) async fn of(db: &mut Db, round: RoundNumber) -> store::Result<Self> {
        let reply = attempts::of_round(db, round).await?.into_iter().find_map(|attempt| {
            attempt.graded.filter(|graded| attempt.counted && graded.outcome == Outcome::Passed)?;
            attempt.evidence?.reply
        });
        let result = match reply {
            Some(reply) => {
                serde_json::from_slice(&blobs::read(db, reply, MAX_SUMMARY_BYTES).await?)
                    .map_err(|error| format!("the host's answer makes no sense: {error}"))
            }
            None => Err((judgements::cells(db, round).await?.into_iter())
                .find_map(|cell| cell.reason)
                .unwrap_or_else(|| "its round was cancelled".to_owned())),
        };
        Ok(Self { round, reason: result.as_ref().err().cloned(), result: result.ok() })
    }
}
