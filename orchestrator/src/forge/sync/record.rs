//! Stores what a sync has decided, together with the writes that tell of it.

use muster_protocol::PullState;

use super::{Syncer, Update};
use crate::{
    engine,
    forge::{Result, commands::NewComments, messages::Messages, pull::Pull},
    store::{
        self, Db,
        outbox::{self, Write},
        pull_requests::{self, PullRequest},
        rounds,
    },
};

impl Syncer<'_> {
    pub(super) async fn record(
        &self,
        known: PullRequest,
        pull: &Pull,
        comments: &NewComments,
        update: Update,
        sides: Vec<(&String, Update)>,
    ) -> Result<()> {
        let mut tx = store::begin(self.pool).await?;
        if !pull_requests::claim(&mut tx, &known).await? {
            return Ok(());
        }
        let (head, mut next) = (&pull.head.commit, known.clone());
        let is_same_head = known.head.as_ref() == Some(head);
        let mut writes: Vec<Write> =
            comments.mistakes.iter().map(|mistake| Messages::mistake(mistake)).collect();
        if !matches!(update, Update::Unchanged) {
            let unwanted = known.rerun.filter(|_| !matches!(update, Update::Rerun(_)));
            for round in known.round.into_iter().chain(unwanted) {
                engine::cancel_in(&mut tx, round).await?;
            }
            next.explanation = None;
            // The old head's status would otherwise be pending for ever.
            let old = known.head.as_ref().filter(|_| !pull.is_as(&known));
            let is_pending = matches!(known.state, PullState::Running | PullState::Held);
            if let Some(old) = old.filter(|_| is_pending) {
                writes.extend(self.messages(old).superseded(head));
            }
        }
        match update {
            Update::Unchanged => {}
            Update::Round(round) => {
                let number = engine::submit_in(&mut tx, &round).await?;
                writes.extend(self.messages(head).running(number, &round.planned.plan.describe()));
                (next.state, next.round) = (PullState::Running, Some(number));
            }
            Update::Rerun(number) => {
                let work = rounds::planned(&mut tx, number).await?.plan.describe();
                writes.extend(self.messages(head).running(number, &work));
                (next.state, next.round) = (PullState::Running, Some(number));
            }
            Update::Settled(state, because, told) => {
                writes.extend(told);
                let keeps_round =
                    matches!(state, PullState::Judged | PullState::Cancelled | PullState::Closed);
                (next.state, next.explanation) = (state, because);
                next.round = known.round.filter(|_| keeps_round && is_same_head);
            }
        }
        next.title.clone_from(&pull.title);
        next.clone_url.clone_from(&pull.clone_url);
        next.head = Some(head.clone());
        next.base.clone_from(&pull.base);
        next.author = pull.author.clone().unwrap_or_default();
        (next.stamp, next.read_through) = (pull.stamp.clone(), comments.read_through);
        pull_requests::update(&mut tx, &next).await?;
        // A held head that now runs has been approved, so its statuses may go out.
        let runs_same_head = next.state == PullState::Running && is_same_head;
        if !runs_same_head {
            for held in [&known, &next].into_iter().filter(|it| it.state == PullState::Held) {
                spare_other_pulls(&mut tx, held, &mut writes).await?;
            }
        }
        for write in &writes {
            outbox::insert(&mut tx, known.number, write).await?;
        }
        self.record_sides(&mut tx, pull, comments, sides).await?;
        tx.commit().await?;
        if (next.state, next.round, &next.head) != (known.state, known.round, &known.head) {
            tracing::info!("pull request {} at {}: {}", known.number, head.short(), next.state);
        }
        Ok(())
    }

    pub(super) async fn forget(&self, mut known: PullRequest) -> Result<()> {
        let mut tx = store::begin(self.pool).await?;
        if pull_requests::claim(&mut tx, &known).await? {
            if let Some(round) = known.round {
                engine::cancel_in(&mut tx, round).await?;
            }
            known.state = PullState::Closed;
            pull_requests::update(&mut tx, &known).await?;
        }
        Ok(tx.commit().await?)
    }
}

/// A status belongs to a commit, and anyone can open a pull request for someone else's commit. So
/// one that is held sets none where another pull request has its say.
async fn spare_other_pulls(db: &mut Db, held: &PullRequest, writes: &mut Vec<Write>) -> Result<()> {
    let mut others = pull_requests::open(db).await?;
    others.retain(|other| {
        other.number != held.number && !matches!(other.state, PullState::Held | PullState::Ignored)
    });
    writes.retain(|write| match write {
        Write::Status { commit, .. } if Some(commit) == held.head.as_ref() => {
            others.iter().all(|other| other.head != held.head)
        }
        _ => true,
    });
    Ok(())
}
