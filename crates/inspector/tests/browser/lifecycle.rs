//! The browser process is shared, restarted when it dies, and never left behind.

use std::{
    env, fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Arc,
};

use muster_inspector::{Error, Interruption, find_chromium};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use tokio::task::JoinSet;

use crate::*;

/// A program that notes each launch and then runs a shell command.
struct Launcher(TempDir);

struct Launch {
    process: Pid,
    group: String,
    profile: PathBuf,
}

impl Launcher {
    fn of(command: &str) -> Self {
        let launcher = Self(TempDir::new().unwrap());
        let note = r#"echo $$ $(ps -o pgid= -p $$) "$PWD" >> "$0.log""#;
        fs::write(launcher.program(), format!("#!/bin/sh\n{note}\n{command}\n")).unwrap();
        fs::set_permissions(launcher.program(), fs::Permissions::from_mode(0o755)).unwrap();
        launcher
    }

    fn of_chromium() -> Self {
        Self::of(&format!(r#"exec '{}' "$@""#, find_chromium().unwrap().display()))
    }

    fn program(&self) -> PathBuf {
        self.0.path().join("launcher")
    }

    fn launches(&self) -> Vec<Launch> {
        let log = fs::read_to_string(self.program().with_extension("log")).unwrap();
        let launch = |line: &str| {
            let fields: Vec<_> = line.splitn(3, ' ').collect();
            let process = Pid::from_raw(fields[0].parse().unwrap()).unwrap();
            Launch { process, group: fields[1].into(), profile: fields[2].into() }
        };
        log.lines().map(launch).collect()
    }
}

impl Launch {
    /// Processes in its group or that name its profile. A zombie is init's to collect.
    fn processes(&self) -> Vec<String> {
        let ps = Command::new("ps").args(["-Aww", "-o", "pgid=,stat=,args="]).output().unwrap();
        let profile = self.profile.file_name().unwrap().to_str().unwrap();
        let belongs = |line: &&str| {
            let fields: Vec<_> = line.split_whitespace().collect();
            (fields[0] == self.group || line.contains(profile)) && !fields[1].starts_with('Z')
        };
        String::from_utf8_lossy(&ps.stdout).lines().filter(belongs).map(str::to_owned).collect()
    }

    fn is_gone(&self) -> bool {
        self.processes().is_empty() && !self.profile.exists()
    }
}

#[tokio::test]
async fn many_checks_share_one_browser_and_closing_leaves_nothing() {
    let launcher = Launcher::of_chromium();
    let inspector = Arc::new(Inspector::with_program(launcher.program()));
    let checks = (0..Inspector::MAX_CONCURRENT_CHECKS + 2).map(|_| {
        let inspector = Arc::clone(&inspector);
        async move { assert_works(&inspector).await }
    });
    checks.collect::<JoinSet<_>>().join_all().await;

    let launch = &launcher.launches()[0];
    assert_ne!(launch.group, rustix::process::getpgrp().as_raw_pid().to_string());
    assert!(!launch.processes().is_empty() && launch.profile.exists());

    let site = page("<h1>Hi</h1>");
    let mut held = inspector.open(Site::snapshot(&site), Viewport::default()).await.unwrap();
    inspector.close().await;
    assert!(launch.is_gone(), "{:?}", launch.processes());
    assert!(matches!(held.take(&Step::Reload).await, Err(Interruption::Browser(_))));
    assert!(matches!(inspector.warm().await, Err(Error::Closed)));
    assert_eq!(launcher.launches().len(), 1);
}

#[tokio::test]
async fn a_check_outlasts_the_death_of_its_browser() {
    let launcher = Launcher::of_chromium();
    let inspector = Inspector::with_program(launcher.program());
    inspector.warm().await.unwrap();
    let first = &launcher.launches()[0];

    // The check is polled first, so it has its browser before the signal is sent.
    tokio::join!(biased; assert_works(&inspector), async {
        kill_process(first.process, Signal::KILL).unwrap();
    });

    assert_eq!(launcher.launches().len(), 2);
    assert!(first.is_gone(), "{:?}", first.processes());
    inspector.close().await;
}

#[tokio::test]
async fn a_browser_that_dies_twice_is_an_error_and_not_a_failed_page() {
    let version = r#"{"id":1,"result":{"protocolVersion":"","product":"stand-in","revision":"","userAgent":"","jsVersion":""}}"#;
    let launcher = Launcher::of(&format!(r"head -c 1 <&3; printf '%s\000' '{version}' >&4"));

    let result = Inspector::with_program(launcher.program())
        .inspect(Site::snapshot(&page("")), &sees("h1"))
        .await;

    assert!(matches!(result, Err(Error::Browser(_))), "{result:?}");
    assert_eq!(launcher.launches().len(), 2);
}

#[tokio::test]
async fn a_browser_that_cannot_start_says_why() {
    let launcher = Launcher::of("echo 'libnss3.so is missing' >&2; exit 127");

    let error = Inspector::with_program(launcher.program()).warm().await.unwrap_err();

    assert!(error.to_string().contains("did not start: libnss3.so is missing"), "{error}");
    assert!(launcher.launches()[0].is_gone());
}

/// The test runs itself again, as the first process of a namespace that has no init to clean up.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn as_the_first_process_of_a_container_it_leaves_no_zombie() {
    const NAME: &str = "as_the_first_process_of_a_container_it_leaves_no_zombie";
    if !rustix::process::getpid().is_init() {
        let unshare = |program: &Path| {
            let mut command = Command::new("unshare");
            command.args(["--map-root-user", "--pid", "--kill-child", "--mount-proc"]).arg(program);
            command
        };
        if unshare(Path::new("true")).status().is_ok_and(|status| status.success()) {
            let inner = unshare(&env::current_exe().unwrap()).arg(NAME).output().unwrap();
            let output = String::from_utf8_lossy(&inner.stdout);
            return assert!(output.contains("ok. 1 passed"), "{output}");
        }
        eprintln!("this machine permits no PID namespace, so init's part is not tested");
    }

    let launcher = Launcher::of_chromium();
    let inspector = Inspector::with_program(launcher.program());
    let (site, plan) = (page("<h1>Hi</h1>"), sees("h1"));
    for half in 0..2 {
        let checks = 0..2 * Inspector::MAX_CONCURRENT_CHECKS;
        for receipt in join_all(checks.map(|_| receipt_from(&inspector, &site, &plan))).await {
            assert_eq!(receipt.failure(), None);
        }
        if half == 0 {
            kill_process(launcher.launches()[0].process, Signal::KILL).unwrap();
        }
    }
    inspector.close().await;

    assert_eq!(launcher.launches().iter().map(Launch::is_gone).collect::<Vec<_>>(), [true; 2]);
    if rustix::process::getpid().is_init() {
        let ps = Command::new("ps").args(["-N", "-p", "1", "-o", "comm="]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&ps.stdout), "ps\n");
    }
}

/// The test runs itself again, as the process to be killed.
#[tokio::test]
async fn the_browser_goes_when_its_owner_is_killed() {
    const READY_FILE: &str = "MUSTER_TEST_READY_FILE";
    if let Some(ready) = env::var_os(READY_FILE) {
        let inspector = Inspector::new();
        assert_works(&inspector).await;
        fs::write(&ready, "").unwrap();
        return eventually(|| !Path::new(&ready).exists()).await;
    }

    let launcher = Launcher::of_chromium();
    let ready = launcher.program().with_extension("ready");
    let mut owner = Command::new(env::current_exe().unwrap())
        .arg("the_browser_goes_when_its_owner_is_killed")
        .env(READY_FILE, &ready)
        .env("MUSTER_CHROMIUM", launcher.program())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    eventually(|| ready.exists()).await;
    let launch = &launcher.launches()[0];
    assert!(!launch.is_gone());

    owner.kill().unwrap();
    owner.wait().unwrap();
    eventually(|| launch.is_gone()).await;
}
