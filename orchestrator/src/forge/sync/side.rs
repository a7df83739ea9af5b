//! Rounds beside a pull request's own: of a suite that cannot stand in for the required one, or of
//! its place in the merge queue. They change neither its state nor its report.

use muster_protocol::{Commit, PullState, RoundNumber, Verdict, prose};

use super::{Syncer, Update, start::Order};
use crate::{
    engine,
    forge::{
        Result,
        commands::{Instruction, NewComments},
        pull::Pull,
    },
    ops,
    store::{
        self, Db,
        outbox::{self, Write},
        side_rounds::{self, SideRound},
    },
};

const MAX_SUITE_CHARS: usize = 100;

/// Where a side round is told of.
pub(super) struct Side<'a> {
    pub pull_request: i64,
    pub commit: &'a Commit,
    /// None for the merge queue, whose status is the required one.
    pub suite: Option<&'a String>,
}

impl Syncer<'_> {
    /// For each suite that the comments ask for. A head that is held runs none.
    pub(super) async fn side_updates<'a>(
        &self,
        pull: &Pull,
        comments: &'a NewComments,
    ) -> Result<Vec<(&'a String, Update)>> {
        let mut updates = Vec::new();
        for suite in comments.side_suites.iter().filter(|_| pull.is_open) {
            if self.may_run(pull).await? {
                updates.push((suite, self.round_for(Order::of(pull, Some(suite), true)).await?));
            }
        }
        Ok(updates)
    }

    /// Ends the side rounds that the sync has outdated, and queues the new.
    pub(super) async fn record_sides(
        &self,
        tx: &mut Db,
        pull: &Pull,
        comments: &NewComments,
        updates: Vec<(&String, Update)>,
    ) -> Result<()> {
        let commit = &pull.head.commit;
        let ends_all = !pull.is_open || comments.instruction == Some(Instruction::Cancel);
        for old in side_rounds::asked_on(tx, pull.number).await? {
            let is_replaced = old.commit == *commit
                && updates.iter().any(|(suite, _)| old.suite.as_ref() == Some(suite));
            if is_replaced {
                side_rounds::delete(tx, old.round).await?;
            }
            if is_replaced || ends_all || old.commit != *commit {
                engine::cancel_in(tx, old.round).await?;
            }
        }
        for (suite, update) in updates {
            let side = Side { pull_request: pull.number, commit, suite: Some(suite) };
            self.begin(tx, &side, update).await?;
        }
        Ok(())
    }

    /// Queues the round, or tells why there is none.
    pub(super) async fn begin(
        &self,
        tx: &mut Db,
        side: &Side<'_>,
        update: Update,
    ) -> Result<Option<RoundNumber>> {
        let Side { pull_request, commit, suite } = *side;
        let (round, writes, needs_words) = match update {
            Update::Unchanged | Update::Rerun(_) => return Ok(None),
            Update::Settled(state, _, writes) => (None, writes, state != PullState::Unaffected),
            Update::Round(new) => {
                let round = engine::submit_in(tx, &new).await?;
                let row = SideRound {
                    round,
                    pull_request,
                    commit: commit.clone(),
                    suite: suite.cloned(),
                };
                side_rounds::insert(tx, &row).await?;
                (
                    Some(round),
                    self.messages(commit).running(round, &new.planned.plan.describe()),
                    false,
                )
            }
        };
        side.tell(tx, writes, needs_words).await.map(|()| round)
    }

    /// Tells how it ended. The merge queue's passes are no news for a person.
    pub async fn conclude(&self, ended: SideRound) -> Result<()> {
        let SideRound { round, pull_request, commit, suite } = &ended;
        let report = ops::rounds::report(self.pool, *round).await?;
        let (messages, verdict) = (self.messages(commit), report.round.verdict);
        let writes = match verdict {
            Some(_) => messages.judged(*round, report, Some(&Default::default())),
            None => messages.cancelled(&format!("Round {round} was cancelled")),
        };
        let needs_words = verdict.is_some_and(|it| suite.is_some() || it != Verdict::Qualified);

        let mut tx = store::begin(self.pool).await?;
        if side_rounds::delete(&mut tx, *round).await? {
            let side = Side { pull_request: *pull_request, commit, suite: suite.as_ref() };
            side.tell(&mut tx, writes, needs_words).await?;
        }
        Ok(tx.commit().await?)
    }
}

impl Side<'_> {
    /// Takes what would be written of the pull request's own round.
    async fn tell(&self, tx: &mut Db, writes: Vec<Write>, needs_words: bool) -> Result<()> {
        let suite = self.suite.map(|suite| prose::excerpt(suite, MAX_SUITE_CHARS));
        let heading = match &suite {
            Some(suite) => format!("The suite `{suite}`, which does not set the required status:"),
            None => "In the merge queue:".to_owned(),
        };
        for mut write in writes {
            match &mut write {
                Write::Status { status, .. } => {
                    status.context.extend(suite.iter().flat_map(|suite| ["/", suite]));
                }
                Write::Report { .. } | Write::Reply { .. } if !needs_words => continue,
                Write::Report { body } | Write::Reply { body } => {
                    write = Write::Reply { body: format!("{heading}\n\n{body}") };
                }
            }
            outbox::insert(tx, self.pull_request, &write).await?;
        }
        Ok(())
    }
}
