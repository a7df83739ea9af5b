//! A scenario's or a check's `report`: the JUnit or TAP that it wrote.

use muster_protocol::{Digest, evidence::File, template::Template};
use muster_runner::runtime::blocking;
use muster_transcript::test_report::{self, TestReport};

use super::{Checked, Grader, Objection};
use crate::{
    model::test_results::Tests,
    store::{self, Db, blobs, test_reports},
};

/// The inner error is why the blob is no report.
pub async fn stored_report(
    db: &mut Db,
    content: Digest,
) -> store::Result<Result<TestReport, String>> {
    let mut packed = blobs::get(db, content).await?;
    let read = move || {
        let plain = packed.plain().map_err(|error| error.to_string())?;
        test_report::read(plain).map_err(|error| error.to_string())
    };
    Ok(blocking(read).await)
}

/// How a command or turn stands, given how it `ended` and what it `reported` of these tests.
pub(super) fn with_reports(ended: Checked, reported: Checked, tests: &Tests) -> Checked {
    match (ended, reported) {
        (_, stored @ Err(Objection::Store(_))) => stored,
        (error @ Err(Objection::Error(_)), _) => error,
        // The tests that failed say more than the exit status that they led to.
        (_, failed) if !tests.failures.is_empty() => failed,
        (ended, reported) => ended.and(reported),
    }
}

impl Grader<'_> {
    /// Fills `tests` from all that can be read, even when something else cannot.
    pub(super) async fn test_reports(
        &self,
        pattern: &Template,
        files: &[File],
        tests: &mut Tests,
    ) -> Checked {
        if files.is_empty() {
            let reason = format!("no test report matching {pattern} was written");
            return Err(Objection::Failed(reason));
        }

        let mut trouble = None;
        for file in files {
            let Some(content) = file.content else {
                let reason =
                    format!("{} is too large to collect, or one of too many reports", file.path);
                trouble.get_or_insert(Objection::Error(reason));
                continue;
            };
            let read = stored_report(&mut *self.pool.acquire().await?, content).await?;
            match read {
                Ok(report) => {
                    let mut tx = store::begin(self.pool).await?;
                    test_reports::insert(&mut tx, content, &report).await?;
                    tx.commit().await?;
                    tests.add(content, &report);
                }
                Err(cause) => {
                    let reason = format!("{} is no test report: {cause}", file.path);
                    trouble = Some(Objection::Failed(reason));
                }
            }
        }

        match trouble.filter(|_| tests.counts.failed == 0) {
            Some(trouble) => Err(trouble),
            None => tests.objection().map_or(Ok(()), |reason| Err(Objection::Failed(reason))),
        }
    }
}
