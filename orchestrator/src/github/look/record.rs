//! Stores what a look has decided, together with the writes that tell of it.

use muster_protocol::PullState;

use super::{Course, Look};
use crate::{
    coordinator,
    error::Result,
    github::{commands::Said, messages::Messages, payloads::Pull},
    store::{
        Db,
        outbox::{self, Write},
        pull_requests::{self, PullRequest},
    },
};

impl Look<'_> {
    pub(super) async fn record(
        &self,
        known: PullRequest,
        pull: &Pull,
        said: Said,
        course: Course,
    ) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        if !pull_requests::claim(&mut tx, &known).await? {
            return Ok(());
        }
        let (head, mut next) = (&pull.head.sha, known.clone());
        let is_same_head = known.head.as_ref() == Some(head);
        let mut writes: Vec<Write> =
            said.mistakes.iter().map(|mistake| Messages::mistake(mistake)).collect();
        if !matches!(course, Course::Unchanged) {
            if let Some(round) = known.round {
                coordinator::cancel_in(&mut tx, round).await?;
            }
            // The old head's status would otherwise be pending for ever.
            let old =
                known.head.as_ref().filter(|old| *old != head || known.base != pull.base.name);
            let is_pending = matches!(known.state, PullState::Running | PullState::Held);
            if let Some(old) = old.filter(|_| is_pending) {
                writes.extend(self.messages(old).superseded(head));
            }
        }
        match course {
            Course::Unchanged => {}
            Course::Round(round) => {
                let number = coordinator::submit_in(&mut tx, &round).await?;
                writes.extend(self.messages(head).running(number, &round.planned.plan.describe()));
                (next.state, next.round) = (PullState::Running, Some(number));
            }
            Course::Settled(state, told) => {
                writes.extend(told);
                let keeps_round =
                    matches!(state, PullState::Judged | PullState::Cancelled | PullState::Closed);
                next.state = state;
                next.round = known.round.filter(|_| keeps_round && is_same_head);
            }
        }
        next.title.clone_from(&pull.title);
        next.head = Some(head.clone());
        next.base.clone_from(&pull.base.name);
        next.author = pull.user.as_ref().map(|user| user.login.clone()).unwrap_or_default();
        (next.stamp, next.read_through) = (pull.stamp(), said.read_through);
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
        tx.commit().await?;
        if (next.state, next.round, &next.head) != (known.state, known.round, &known.head) {
            tracing::info!("pull request {} at {}: {}", known.number, head.short(), next.state);
        }
        Ok(())
    }

    /// GitHub also says 404 to a token that has lost its access, so first see that it has not.
    pub(super) async fn forget(&self, mut known: PullRequest) -> Result<()> {
        self.client.get::<serde::de::IgnoredAny>("").await?;
        let mut tx = self.pool.begin().await?;
        if pull_requests::claim(&mut tx, &known).await? {
            if let Some(round) = known.round {
                coordinator::cancel_in(&mut tx, round).await?;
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
