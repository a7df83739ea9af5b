//! `exec`: a shell line that starts in the workspace, with all the rights of the runner's user.

use std::time::Duration;

use muster_guard::Outcome::{Failed, Succeeded};
use muster_protocol::evidence::Ending;
use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;

use super::{Done, Outcome, ToolError, Toolbox};
use crate::{agents::model::shorten::shorten, process::Finished, runtime::blocking, scope::SHELL};

const DEFAULT_SECONDS: u64 = 120;
const MAX_OUTPUT_BYTES: usize = 16 << 10;
const NO_OUTPUT: &str = "The command printed nothing.";

/// The system would refuse to start a much longer one, which would read as the host's fault.
const MAX_COMMAND_BYTES: usize = 64 << 10;

#[derive(Deserialize)]
pub struct Exec {
    command: String,
    workdir: Option<String>,
    /// In seconds.
    timeout: Option<u64>,
}

impl Toolbox<'_> {
    pub(super) async fn exec(&self, exec: Exec, deadline: Instant) -> Done {
        if exec.command.len() > MAX_COMMAND_BYTES || exec.command.contains('\0') {
            let limit = MAX_COMMAND_BYTES >> 10;
            return Err(format!("a command is at most {limit} KiB of text, with no NUL").into());
        }
        let (folder, workdir) = (self.folder.clone(), exec.workdir.unwrap_or_default());
        let start = blocking(move || {
            let start = folder.place(&workdir).and_then(|place| folder.subfolder(&place));
            start.map_err(ToolError::at(&workdir))
        });
        let mut command = self.scope.command(SHELL, &start.await?);
        command.arg("-c").arg(exec.command);

        let asked = exec.timeout.filter(|&seconds| seconds > 0).unwrap_or(DEFAULT_SECONDS);
        let left = deadline.saturating_duration_since(Instant::now()).as_secs() + 1;
        let process = self.scope.process("The command", Duration::from_secs(asked.min(left)));
        let Finished { ending, exit_code, output, .. } = process.run(command).await?;

        let mut output = String::from_utf8_lossy(&output).trim_end().to_owned();
        if shorten(&mut output, MAX_OUTPUT_BYTES) {
            output += &format!("\n[Output is cut to {} KiB.]", MAX_OUTPUT_BYTES >> 10);
        }
        let status = if exit_code.is_some() { "completed" } else { "failed" };
        let details = json!({"status": status, "exitCode": exit_code});
        let (text, booked) = match ending {
            Ending::Completed if output.is_empty() => (NO_OUTPUT.to_owned(), Succeeded),
            Ending::Completed => (output, Succeeded),
            Ending::Failed { reason } | Ending::Error { reason } => (
                format!("{output}\n{reason}.").trim_start().to_owned(),
                Failed { correctable: false, exit_code: exit_code.map(Into::into) },
            ),
        };
        Ok(Outcome { text, details, booked })
    }
}
