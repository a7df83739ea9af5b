//! `muster host follow`.

use std::collections::BTreeMap;

use muster_protocol::{JobId, prose::plain, wire::LiveOutput};

use super::{POLL, status};
use crate::{
    cli::{backend::Backend, evidence::write_plain, output::note},
    model::config::Mistake,
    ops::Result,
    report::fleet::JobStatus,
};

/// How much of one job's output has been shown.
#[derive(Default)]
struct Shown(u64);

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

impl Shown {
    /// How many bytes went by unseen, and the new lines. An unfinished line waits, unless `is_last`.
    fn advance<'a>(
        &mut self,
        LiveOutput { start, text }: &'a LiveOutput,
        is_last: bool,
    ) -> (u64, &'a str) {
        let skipped = start.saturating_sub(self.0);
        let from =
            text.ceil_char_boundary(self.0.saturating_sub(*start).try_into().unwrap_or(usize::MAX));
        let new = &text[from..];
        let whole =
            if is_last { new.len() } else { new.rfind(['\n', '\r']).map_or(0, |end| end + 1) };
        self.0 = self.0.max(start.saturating_add((from + whole) as u64));
        (skipped, &new[..whole])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_is_shown_once_and_a_gap_is_counted() {
        let mut shown = Shown::default();
        for (start, text, is_last, expected) in [
            (0, "one\ntw", false, (0, "one\n")),
            (2, "e\ntwo\n", false, (0, "two\n")),
            (2, "e\ntwo\n", false, (0, "")),
            (20, "nine\nten", true, (12, "nine\nten")),
            (0, "", true, (0, "")),
        ] {
            assert_eq!(shown.advance(&LiveOutput { start, text: text.into() }, is_last), expected);
        }
    }
}
