//! What running jobs have printed.

use muster_protocol::{JobId, RoundNumber, wire::LiveOutput};

use super::{Db, Result, Run};

/// One that was overtaken on its way changes nothing.
pub async fn replace(db: &mut Db, job: JobId, output: &LiveOutput) -> Result<()> {
    sqlx::query!(
        "with stale as (delete from live_outputs where job <> $1 and sent_at < now() - interval '1 day')
         insert into live_outputs as old (job, start, text, unfinished) values ($1, $2::bigint, $3::text, $4)
         on conflict (job) do update set start = $2, text = $3, unfinished = $4, sent_at = now()
         where $2 + octet_length($3) >= old.start + octet_length(old.text)",
        job.0,
        output.start.min(1 << 62).cast_signed(),
        // Postgres takes no NUL, and its stand-in must be one byte too.
        output.text.replace('\0', " "),
        output.unfinished.replace('\0', " "),
    )
    .run(db)
    .await
}

/// Empty if the job has sent none.
pub async fn get(db: &mut Db, job: JobId) -> Result<LiveOutput> {
    let output =
        sqlx::query!("select start, text, unfinished from live_outputs where job = $1", job.0).map(
            |row| LiveOutput {
                start: row.start.cast_unsigned(),
                text: row.text,
                unfinished: row.unfinished,
            },
        );
    Ok(output.fetch_optional(db).await?.unwrap_or_default())
}

/// The whole lines of the round's jobs that have sent any, oldest first.
pub async fn of_round(db: &mut Db, round: RoundNumber) -> Result<Vec<(JobId, LiveOutput)>> {
    sqlx::query!(
        "select job, start, text from live_outputs join jobs on id = job where round = $1 order by job",
        round.0
    )
    .map(|row| (row.job.into(), LiveOutput { start: row.start.cast_unsigned(), text: row.text, ..LiveOutput::default() }))
    .fetch_all(db)
    .await
}
