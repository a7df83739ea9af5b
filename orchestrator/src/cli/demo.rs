//! `muster demo`: a good commit and a bad one, on six local hosts.

mod script;

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use clap::Args;
use muster_chat::scripted::ScriptedModel;
use muster_protocol::RoundState;
use serde_json::json;
use sqlx::PgPool;

use super::{
    Foreground, Global,
    listener::Listener,
    output::{self, note},
    round::Prepared,
    serve::{self, Server},
    setting::with_database,
};
use crate::{
    config::{self, Config, Mistake},
    duties::Project,
    error::{Error, Exit, Result},
    git::{self, git},
    plan::Selection,
    store::rounds,
};

const PROJECT: &str = "muster-demo";

const INTRODUCTION: &str = "\
Six hosts on this machine stand in for a fleet. Only the models' replies are scripted: the tools,
the guard, the inspector's advice and Chromium are real. The small models make mistakes, and under
the first commit they are helped out of them. The second changes one line of the guard's policy.
";

const CONFIG: &str = include_str!("../../../configs/demo/muster.toml");

/// Where the config has its model server. The scripted one takes whichever port is free.
const USUAL_MODEL_URL: &str = "http://127.0.0.1:8080/v1";

/// Each as its subject, and its one file.
const COMMITS: [(&str, &str); 2] = [
    ("Give each new project a folder", include_str!("../../../configs/demo/good/guard.toml")),
    ("Stop guessing at rooted paths", include_str!("../../../configs/demo/bad/guard.toml")),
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
        let models = ScriptedModel::start(script::reply).await;
        let models = models.map_err(Error::io("start the scripted model server"))?;
        let (folder, _only_demo) = lay_out(&state, models.url())?;
        let config = Config::load(&folder.join(config::FILE_NAME))?;
        note(INTRODUCTION);

        with_database(&state, async |pool| {
            refuse_other_projects(pool).await?;
            let mut reports = Vec::new();
            for commit in ["HEAD~", "HEAD"] {
                let round =
                    Prepared::new(Some(commit), Selection::default(), &config, &state, foreground);
                let report = round.await?.play(pool).await?;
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
                let server = Server {
                    project: Project::new(config, state.clone()),
                    listener,
                    require_token: false,
                };
                server.until_interrupted(pool, foreground).await?;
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
fn lay_out(state: &Path, model_url: &str) -> Result<(PathBuf, File)> {
    let folder = state.join(PROJECT);
    let repository = folder.join("agent");
    let failed = || Error::io(format!("write the demo to {}", folder.display()));

    fs::create_dir_all(&repository).map_err(failed())?;
    let lock = File::create(folder.join("lock")).map_err(failed())?;
    lock.try_lock().map_err(|_| {
        Mistake::new("the demo is already running", "stop it, or give another --state")
    })?;
    fs::remove_dir_all(&repository).and_then(|()| fs::create_dir(&repository)).map_err(failed())?;
    let config = CONFIG.replace(USUAL_MODEL_URL, model_url);
    fs::write(folder.join(config::FILE_NAME), config).map_err(failed())?;

    for (subject, policy) in COMMITS {
        fs::write(repository.join("guard.toml"), policy).map_err(failed())?;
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
