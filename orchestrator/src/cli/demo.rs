//! `muster demo`: a good commit and a bad one, on six local hosts.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use clap::Args;
use muster_protocol::RoundState;
use serde_json::json;
use sqlx::PgPool;

use super::{
    Foreground, Global,
    output::{self, note},
    round::Round,
    serve,
    service::Listener,
    setting::with_database,
};
use crate::{
    config::{self, Config, Mistake},
    error::{Error, Exit, Result},
    git::{self, git},
    store::rounds,
};

const PROJECT: &str = "muster-demo";

const INTRODUCTION: &str = "\
Six hosts on this machine stand in for a fleet. Only the agent's behaviour is scripted, by a
shell script that plays a small or a large model. Every outcome comes from the files that it
writes, the guard's audit of its log, and Chromium.
";

/// Files of configs/demo, each as (its path in the demo's folder, its content).
macro_rules! bundled {
    ($folder:literal: $($file:literal),+) => {
        &[$(($file, include_str!(concat!("../../../configs/demo/", $folder, $file)))),+]
    };
}

type Files = &'static [(&'static str, &'static str)];

const CONFIG: Files = bundled!("": "muster.toml");
const COMMITS: [(&str, Files); 2] = [
    (
        "Build and inspect sites",
        bundled!("good/": "agent.sh", "tools.sh", "page.html", "advice.txt"),
    ),
    ("Shorten the inspector's advice", bundled!("bad/": "advice.txt")),
];

#[derive(Args)]
pub(super) struct Demo {
    /// End after the rounds, without serving the dashboard
    #[arg(long)]
    no_serve: bool,
}

impl Demo {
    pub(super) async fn run(self, global: &Global, foreground: &Foreground) -> Result<Exit> {
        let state = global.state(PROJECT)?;
        let (folder, _only_demo) = lay_out(&state)?;
        let config = Config::load(&folder.join(config::FILE_NAME))?;
        note(INTRODUCTION);

        with_database(&state, async |pool| {
            refuse_other_projects(pool).await?;
            let mut reports = Vec::new();
            for commit in ["HEAD~", "HEAD"] {
                let round = Round::on(commit).prepare(&config, &state, foreground).await?;
                let report = round.play(pool).await?;
                if !global.json {
                    output::print(&(report.to_text() + "\n"))?;
                }
                if report.round.state == RoundState::Cancelled {
                    return Ok(Exit::Inconclusive);
                }
                reports.push(report);
            }
            if global.json {
                output::print_json(&json!({ "rounds": reports }))?;
            }

            note(format_args!("See it again with `muster report --state {}`.", state.display()));
            if !self.no_serve {
                let listener = match Listener::bind(serve::DEFAULT_ADDRESS).await {
                    Ok(listener) => listener,
                    Err(_taken) => Listener::bind(Listener::ANY_LOOPBACK_PORT).await?,
                };
                serve::until_interrupted(pool, &config, &state, listener, foreground).await?;
            }
            Ok(Exit::Success)
        })
        .await
    }
}

async fn refuse_other_projects(pool: &PgPool) -> Result<()> {
    match rounds::newest(&mut *pool.acquire().await?, 1).await?.pop() {
        Some(round) if round.project != PROJECT => {
            let message = format!("the demo would mix its rounds with those of {}", round.project);
            Err(Mistake::new(
                message,
                "unset MUSTER_STATE and MUSTER_DATABASE_URL, or give a new --state",
            )
            .into())
        }
        _ => Ok(()),
    }
}

/// Writes the config and the repository afresh. The file is a lock on them.
fn lay_out(state: &Path) -> Result<(PathBuf, File)> {
    let folder = state.join(PROJECT);
    let repository = folder.join("agent");
    let failed = || Error::io(format!("write the demo to {}", folder.display()));
    let write = |folder: &Path, files: Files| {
        fs::create_dir_all(folder)?;
        files.iter().try_for_each(|(name, content)| fs::write(folder.join(name), content))
    };

    fs::create_dir_all(&repository).map_err(failed())?;
    let lock = File::create(folder.join("lock")).map_err(failed())?;
    lock.try_lock().map_err(|_| {
        Mistake::new("the demo is already running", "stop it, or give another --state")
    })?;
    fs::remove_dir_all(&repository).and_then(|()| write(&folder, CONFIG)).map_err(failed())?;

    for (subject, files) in COMMITS {
        write(&repository, files).map_err(failed())?;
        for arguments in
            [&["init", "--initial-branch=main"][..], &["add", "."], &["commit", "-m", subject]]
        {
            git::output(reproducible_git(&repository).args(arguments))?;
        }
    }
    Ok((folder, lock))
}

/// Without the user's settings, hooks or clock, so that the commits are the same everywhere.
fn reproducible_git(repository: &Path) -> std::process::Command {
    let mut git = git(repository);
    git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    for role in ["AUTHOR", "COMMITTER"] {
        let identity = [
            ("NAME", "Muster demo"),
            ("EMAIL", "demo@muster.invalid"),
            ("DATE", "2026-01-01T00:00:00Z"),
        ];
        git.envs(identity.map(|(field, value)| (format!("GIT_{role}_{field}"), value)));
    }
    git
}
