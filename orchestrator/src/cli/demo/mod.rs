//! `muster demo`: the short history of an agent that builds websites, on six local hosts.

mod history;
mod logs;
mod script;
mod tour;

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use clap::Args;
use muster_chat::scripted::ScriptedModel;
use serde_json::json;
use sqlx::PgPool;

use self::{history::Checkout, tour::Tour};
use super::{
    Foreground,
    database::Local,
    exit::Exit,
    output::{self, note},
    serve,
};
use crate::{
    model::{
        config::{self, Config, Mistake},
        plan::{Plan, Selection},
    },
    ops::{Error, Project, Result, preflight},
    server::{
        listener::Listener,
        service::{Reach, Service},
    },
    store::rounds,
};

const PROJECT: &str = "muster-demo";
const CHECKOUT: &str = "agent";

/// The campaign of the logs that the demo ingests.
const CAMPAIGN: &str = "exported";

const INTRODUCTION: &str = "\
Six hosts on this machine stand in for a fleet. Only the models' replies are scripted: the tools,
the tests, the guard, the inspector's advice and Chromium are real. Eleven commits land in turn. One
breaks a unit test, which a qualified change mends, and one is flaky. One raises the scores on a
task set, and a comparison says which model to ship. Another change passes but costs twice the
tokens, and is turned down. The small models make mistakes and are helped out of them, until a
commit changes one line of the guard's policy. A bisection finds that commit.
";

const CONFIG: &str = include_str!("../../../../configs/demo/muster.toml");
const CASES: (&str, &str) = ("tickets.csv", include_str!("../../../../configs/demo/tickets.csv"));

/// Where the config has its model server. The scripted one takes whichever port is free.
const USUAL_MODEL_URL: &str = "http://127.0.0.1:8080/v1";

#[derive(Args)]
pub(super) struct Demo {
    /// End after the rounds, without serving the dashboard
    #[arg(long)]
    no_serve: bool,
}

impl Demo {
    pub(super) async fn run(self, local: &Local<'_>, foreground: &Foreground) -> Result<Exit> {
        let global = local.global;
        let state = unplayed(global.state(PROJECT)?);
        let models = ScriptedModel::start(script::reply).await;
        let models = models.map_err(Error::io("start the scripted model server"))?;
        let folder = state.join(PROJECT);
        let _only_demo = lay_out(&folder, models.url())?;
        let config = Config::load(&folder.join(config::FILE_NAME))?;
        let everything = Plan::new(&config, &Selection::default())?;
        preflight::browser(&config, &everything, &foreground.inspector).await?;
        let project = &Project::new(config, state.clone());
        note(INTRODUCTION);

        let storage = local.storage(&state).await?;
        let pool = &storage.pool;
        refuse_earlier_rounds(pool).await?;
        let checkout = Checkout::create(&folder.join(CHECKOUT))?;
        let (inspector, reach) = (&foreground.inspector, Reach::Project(project));
        let service = Service { storage: storage.clone(), inspector, reach, entrance: None };
        let played = service.run(async |coordinator| {
            let tour = Tour { project, coordinator, foreground, prints_lines: !global.json };
            tour.play_history(checkout).await
        });
        let reports = played.await?;
        if let Some(last) = reports.last() {
            let mut db = pool.acquire().await?;
            logs::export_and_ingest(&mut db, last, &folder.join(CAMPAIGN)).await?;
            if !global.json {
                output::print(&format!("\n{}\n", last.to_text()))?;
            }
        }
        if global.json {
            output::print_json(&json!({ "rounds": reports }))?;
        }

        note(format_args!("See it again with `muster report --state {}`.", state.display()));
        if self.no_serve {
            return Ok(Exit::Success);
        }
        let listener = match Listener::bind(serve::DEFAULT_ADDRESS).await {
            Ok(listener) => listener,
            Err(_taken) => Listener::bind(Listener::ANY_LOOPBACK_PORT).await?,
        };
        serve::Announced::new(project, listener, true)
            .until_interrupted(project, storage, foreground)
            .await
    }
}

/// An earlier play would be this one's baseline and change its verdicts, so each has its own state.
fn unplayed(first: PathBuf) -> PathBuf {
    let (mut state, mut play) = (first.clone(), 1);
    while state.join(PROJECT).join(CHECKOUT).exists() {
        play += 1;
        state = first.join(format!("play-{play}"));
    }
    state
}

async fn refuse_earlier_rounds(pool: &PgPool) -> Result<()> {
    let Some(round) = rounds::newest(&mut *pool.acquire().await?, 1).await?.pop() else {
        return Ok(());
    };
    let message = format!("the demo would mix its rounds with earlier ones of {}", round.project);
    let remedy = "unset MUSTER_STATE and MUSTER_DATABASE_URL, or give a new --state";
    Err(Mistake::new(message, remedy).into())
}

/// Writes the config afresh. The file is a lock on the folder.
fn lay_out(folder: &Path, model_url: &str) -> Result<File> {
    let failed = || Error::io(format!("write the demo to {}", folder.display()));

    fs::create_dir_all(folder).map_err(failed())?;
    let lock = File::create(folder.join("lock")).map_err(failed())?;
    lock.try_lock().map_err(|_| {
        Mistake::new("the demo is already running", "stop it, or give another --state")
    })?;
    let config = CONFIG.replace(USUAL_MODEL_URL, model_url);
    fs::write(folder.join(config::FILE_NAME), config).map_err(failed())?;
    fs::write(folder.join(CASES.0), CASES.1).map_err(failed())?;
    Ok(lock)
}
