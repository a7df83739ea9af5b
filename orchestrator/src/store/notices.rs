//! Changes of the branch's verdict, until the webhook has heard of them.

use muster_protocol::{RoundNumber, Verdict};

use super::{Db, Result, Run};

pub struct Notice {
    pub round: RoundNumber,
    pub previous: Option<Verdict>,
    pub is_due: bool,
    /// A day has passed, and with it the point of telling.
    pub is_stale: bool,
}

/// Notes a round that has just finished, if it is the latest whole one of its suite at the tip of
/// the branch, and its verdict is not that of the one before. A first `qualified` is no news.
pub async fn insert_if_changed(db: &mut Db, round: RoundNumber) -> Result<()> {
    sqlx::query!(
        "insert into notices (round, previous)
         select this.number, other.verdict
         from rounds this
         left join lateral (
             select number, verdict from rounds
             where at_tip and not partial and verdict is not null and number <> this.number
               and suite is not distinct from this.suite
             order by number desc limit 1
         ) other on true
         where this.number = $1 and at_tip and not partial and coalesce(other.number, 0) < $1
           and this.verdict <> coalesce(other.verdict, 'qualified')",
        round.0,
    )
    .run(db)
    .await
}

/// The oldest, locked until the transaction ends. None while someone else has it, since a later
/// one must not overtake it.
pub async fn claim(db: &mut Db) -> Result<Option<Notice>> {
    sqlx::query_as!(
        Notice,
        r#"select round, previous as "previous: _", due_at <= now() as "is_due!",
                  created_at < now() - interval '1 day' as "is_stale!"
           from notices where round = (select min(round) from notices) for update skip locked"#,
    )
    .fetch_optional(db)
    .await
}

/// The pause grows with its age, from a second to ten minutes.
pub async fn postpone(db: &mut Db, round: RoundNumber) -> Result<()> {
    sqlx::query!(
        "update notices
         set due_at = clock_timestamp() + least(greatest((now() - created_at) / 2, '1 second'), '10 minutes')
         where round = $1",
        round.0,
    )
    .run(db)
    .await
}

pub async fn delete(db: &mut Db, round: RoundNumber) -> Result<()> {
    sqlx::query!("delete from notices where round = $1", round.0).run(db).await
}
