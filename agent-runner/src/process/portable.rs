//! Finds a command's descendants by their environment, on macOS and other systems without `/proc`.

use std::time::Instant;

use rustix::process::Pid;
use sysinfo::{Process, ProcessRefreshKind, RefreshKind, System, UpdateKind};

use super::Tag;

pub fn tagged(tag: Tag, _origin: Option<(Pid, Instant)>) -> Vec<Pid> {
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
    let Ok(system) = System::new_with_specifics(RefreshKind::nothing().with_processes(wanted))
    else {
        return Vec::new();
    };
    let name = tag.to_string();
    let has_tag = |process: &&Process| {
        process.environ().iter().any(|entry| entry.as_encoded_bytes().starts_with(name.as_bytes()))
    };
    let id = |process: &Process| Pid::from_raw(process.pid().as_u32().try_into().ok()?);
    system.processes().values().filter(has_tag).filter_map(id).collect()
}

#[cfg(test)]
mod tests {
    use std::{process::Stdio, time::Duration};

    use muster_protocol::{JobId, job::Lease};
    use tokio::{io::AsyncReadExt, process::Command};
    use uuid::Uuid;

    use super::*;

    #[tokio::test]
    async fn a_process_is_found_by_the_tag_of_its_command_or_job_and_no_other() {
        let [job, other_job] = [(); 2].map(|()| {
            Tag::of_job(Lease { job: JobId(1), token: Uuid::new_v4(), period: Duration::ZERO })
        });
        let command = job.for_command();
        let mut shell = Command::new("sh");
        shell.args(["-c", "echo; read line"]).env(command.to_string(), "1").kill_on_drop(true);
        let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_u8().await.unwrap();

        let id = Pid::from_raw(child.id().unwrap() as i32).unwrap();
        assert_eq!([command, job].map(|tag| tagged(tag, None)), [[id], [id]]);
        assert_eq!(tagged(other_job, None), []);
    }
}
