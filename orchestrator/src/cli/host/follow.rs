//! `muster host follow`.

use std::collections::BTreeMap;

use muster_protocol::{JobId, prose::plain};

use super::{POLL, status};
use crate::{
    cli::{backend::Backend, evidence::write_plain, live_output::Shown, output::note},
    model::config::Mistake,
    ops::Result,
    report::fleet::JobStatus,
};

pub(super) async fn until_killed(backend: &impl Backend, host: &str, as_json: bool) -> Result<()> {
    if as_json {
        let remedy = "leave out --json, or ask /api/v1/jobs/JOB/output";
        return Err(Mistake::new("output that goes on is no JSON document", remedy).into());
    }
    let mut jobs: BTreeMap<i64, (JobStatus, Shown)> = BTreeMap::new();
    let mut heading = String::new();
    loop {
        let running = status(backend, host).await?.jobs;
        let ids: Vec<JobId> = running.iter().map(|job| job.job).collect();
        for job in running {
            let shown = jobs.remove(&job.job.0).map(|(_, shown)| shown).unwrap_or_default();
            jobs.insert(job.job.0, (job, shown));
        }
        for (job, shown) in jobs.values_mut() {
            let output = backend.job_output(job.job).await?;
            // A job that has ended is read this one last time.
            let (skipped, lines) = shown.advance(&output, !ids.contains(&job.job));
            let ours = format!("── {} in round {} ──", plain(&job.scenario), job.round);
            if !lines.is_empty() && heading != ours {
                heading = ours;
                note(&heading);
            }
            if skipped > 0 {
                note(format_args!("[{skipped} bytes are left out here]"));
            }
            write_plain(lines.as_bytes())?;
        }
        jobs.retain(|_, (job, _)| ids.contains(&job.job));
        tokio::time::sleep(POLL).await;
    }
}
