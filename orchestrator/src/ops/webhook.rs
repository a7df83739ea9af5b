//! Tells the webhook of each change of the branch's verdict: in order, and at least once.

use std::time::Duration;

use muster_chat::http;
use muster_protocol::{Verdict, prose};
use serde_json::{Value, json};
use sqlx::PgPool;
use url::Url;

use super::error::{Error, Result};
use crate::{
    model::{config::WebhookFormat, round::Planned},
    report::Report,
    store::{self, notices, rounds},
};

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_FINDINGS: usize = 10;
const MAX_LINE_CHARS: usize = 500;

enum Failure {
    Transient(String),
    Permanent(String),
}

/// Sends what is due, up to the first notice that must wait.
pub async fn deliver(pool: &PgPool) -> Result<()> {
    loop {
        let mut tx = pool.begin().await?;
        let Some(notice) = notices::claim(&mut tx).await?.filter(|notice| notice.is_due) else {
            return Ok(());
        };
        let number = notice.round;
        let Planned { plan, .. } = rounds::planned(&mut tx, number).await?;
        let webhook = plan.webhook.as_ref().ok_or(store::Error::RowNotFound)?;
        let sent = match webhook.url() {
            Ok(url) => {
                let report =
                    Report::load(&mut tx, number).await?.ok_or(store::Error::RowNotFound)?;
                post(url, &body(webhook.format, &report, notice.previous, plan.link_to(number)))
                    .await
            }
            // Another coordinator may have it.
            Err(cause) => Err(Failure::Transient(cause)),
        };
        match sent {
            Ok(()) => {}
            Err(Failure::Transient(cause)) if !notice.is_stale => {
                notices::postpone(&mut tx, number).await?;
                tx.commit().await?;
                return Err(Error::Outside(cause));
            }
            Err(Failure::Transient(cause) | Failure::Permanent(cause)) => {
                tracing::warn!("the webhook will not hear of round {number}: {cause}");
            }
        }
        notices::delete(&mut tx, number).await?;
        tx.commit().await?;
    }
}

async fn post(url: Url, body: &Value) -> Result<(), Failure> {
    let transient =
        |error: reqwest::Error| Failure::Transient(http::root_cause(&error.without_url()));
    let request = http::client(&url).map_err(transient)?.post(url).timeout(TIMEOUT).json(body);
    let status = request.send().await.map_err(transient)?.status();
    match format!("it answered {status}") {
        _ if status.is_success() => Ok(()),
        cause if http::is_transient(status) => Err(Failure::Transient(cause)),
        cause => Err(Failure::Permanent(cause)),
    }
}

fn body(
    format: WebhookFormat,
    report: &Report,
    previous: Option<Verdict>,
    url: Option<String>,
) -> Value {
    let round = &report.round;
    match format {
        WebhookFormat::Json => json!({
            "event": "verdict_changed",
            "project": round.project,
            "round": round.round,
            "commit": round.commit,
            "subject": round.subject,
            "suite": round.suite,
            "verdict": round.verdict,
            "previous": previous,
            "url": url,
            "findings": report.findings,
            "mends": report.mends,
        }),
        WebhookFormat::Slack => {
            // Without Slack's own markup, so that no text of an agent's can use it.
            json!({ "text": message(report, previous, url), "mrkdwn": false, "unfurl_links": false })
        }
    }
}

fn message(report: &Report, previous: Option<Verdict>, url: Option<String>) -> String {
    let round = &report.round;
    let suite = round.suite.as_ref().map(|suite| format!(" ({suite})")).unwrap_or_default();
    let before = previous.map(|verdict| format!(", after {verdict}")).unwrap_or_default();
    let headline = format!(
        "{}{suite}: {}{before}. Round {} on {}: {}",
        round.project.as_deref().unwrap_or_default(),
        round.status(),
        round.round,
        round.short_commit(),
        round.subject.as_deref().unwrap_or_default(),
    );
    let findings = report.findings.iter().map(|one| format!("• {}: {}", one.class, one.summary));
    let mends = report.mends.iter().map(|mend| format!("• mended: {}", mend.summary));
    let left_out = (report.findings.len() + report.mends.len()).saturating_sub(MAX_FINDINGS);
    let more = (left_out > 0).then(|| format!("• and {left_out} more"));

    let lines = [headline].into_iter().chain(findings.chain(mends).take(MAX_FINDINGS)).chain(more);
    let lines = lines.map(|line| escape(&prose::excerpt(&line, MAX_LINE_CHARS))).chain(url);
    lines.collect::<Vec<_>>().join("\n")
}

/// Slack reads `<!channel>` even in plain text, and its likes read `@channel`.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('@', "@\u{200b}")
}
