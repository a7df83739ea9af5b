//! The span of a round, and what the spans below it take from the round.

use muster_protocol::{RoundNumber, Verdict};
use uuid::Uuid;

use super::{
    span::{Span, attribute},
    window::Window,
};
use crate::{
    model::round::Planned,
    store::{self, Db, judgements, rounds},
};

/// A round that has ended.
pub(super) struct Trace {
    pub span: Span,
    pub planned: Planned,
    pub url: Option<String>,
    pub captures_content: bool,
}

impl Trace {
    pub async fn load(
        db: &mut Db,
        number: RoundNumber,
        id: Uuid,
        captures_content: bool,
    ) -> store::Result<Self> {
        let round = rounds::get(db, number).await?.ok_or(store::Error::RowNotFound)?;
        let planned = rounds::planned(db, number).await?;
        let findings = judgements::findings(db, number).await?;
        let url = planned.plan.link_to(number);
        let (result, error) = match round.verdict {
            Some(Verdict::Qualified) => ("success", None),
            Some(verdict @ Verdict::Failed) => ("failure", Some(verdict.as_str())),
            Some(verdict @ Verdict::Inconclusive) => ("error", Some(verdict.as_str())),
            None => ("cancellation", None),
        };

        let window = Window::new(round.created_at, round.ended_at.unwrap_or(round.created_at));
        let span = Span::root(id, &format!("RUN {}", round.project), window)
            .with("cicd.pipeline.action.name", "RUN")
            .with("cicd.pipeline.name", &*round.project)
            .with("cicd.pipeline.run.id", &*number.to_string())
            .with("cicd.pipeline.run.url.full", url.as_deref())
            .with("cicd.pipeline.result", result)
            .with("vcs.ref.head.revision", round.commit.as_str())
            .with("test.suite.name", round.suite.as_deref())
            .with("muster.trigger", round.trigger.as_str())
            .with("muster.purpose", round.purpose.as_str())
            .with("muster.verdict", round.verdict.map(Verdict::as_str))
            .with_error(error, findings.first().map(|finding| &*finding.summary));
        let span = findings.iter().fold(span, |span, finding| {
            let attributes = [
                attribute("test.case.name", finding.scenario.as_deref()),
                attribute("muster.finding.scenarios", &finding.scenarios[..]),
                attribute("muster.finding.class", finding.class.as_str()),
                attribute("muster.finding.hosts", &finding.hosts[..]),
                attribute("muster.finding.cascades", &finding.cascades[..]),
                attribute("muster.finding.summary", &*finding.summary),
            ];
            span.with_event("muster.finding", attributes)
        });
        Ok(Self { span, planned, url, captures_content })
    }

    /// Its jobs are copies: nothing of it ran on a host.
    pub fn is_regrade(&self) -> bool {
        self.planned.purpose.regrade_of().is_some()
    }
}
