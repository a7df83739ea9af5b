//! `muster backup` and `muster restore`, by way of Postgres's own programs.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use clap::Args;
use indicatif::HumanBytes;
use muster_protocol::prose::excerpt;
use muster_runner::runtime::blocking;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::json;
use sqlx::{PgPool, postgres::PgConnectOptions};
use tempfile::NamedTempFile;
use url::Url;

use super::{
    database::{Local, database_url},
    exit::Exit,
};
use crate::{
    model::config::Mistake,
    ops::{Error, Result},
    store::{backups, cluster, rounds},
};

#[derive(Args)]
pub(super) struct Backup {
    /// The backup's file
    file: PathBuf,
}

impl Backup {
    /// The file is whole or not there, and a file that was there is not touched.
    pub(super) async fn write(self, local: &Local<'_>) -> Result<Exit> {
        let name = self.file.display();
        let unwritable = |cause: io::Error| {
            let remedy = "name a new file in a folder that exists";
            Mistake::new(format!("cannot write {name}: {cause}"), remedy)
        };
        if self.file.exists() {
            return Err(unwritable(io::Error::other("it already exists")).into());
        }
        let folder = self.file.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        let draft = NamedTempFile::new_in(folder).map_err(unwritable)?;

        let mut dump = program("pg_dump", local.stored().await?).await?;
        dump.args(["--format=custom", "--exclude-table-data=live_outputs"]);
        dump.stdout(draft.reopen().map_err(unwritable)?);
        run(dump).await.map_err(|cause| Error::Outside(format!("pg_dump failed: {cause}")))?;
        draft.as_file().sync_all().map_err(unwritable)?;
        let file = draft.persist_noclobber(&self.file).map_err(|error| unwritable(error.error))?;

        let bytes = file.metadata().map_err(unwritable)?.len();
        let text = format!("Wrote {name}, {}.\n", HumanBytes(bytes));
        local.global.print(&json!({ "bytes": bytes }), &text)?;
        Ok(Exit::Success)
    }

    pub(super) async fn restore(self, local: &Local<'_>) -> Result<Exit> {
        let unusable = |cause: String| {
            let message = format!("cannot restore {}: {cause}", self.file.display());
            Mistake::new(message, "name a whole file that `muster backup` wrote")
        };
        let file = File::open(&self.file).map_err(|cause| unusable(cause.to_string()))?;
        let global = local.global;
        let state = global.state(&global.project_name()?)?;

        Local::with(global, false, async |local| {
            let pool = local.pool(&state).await?;
            let mut db = pool.acquire().await?;
            if !backups::is_unused(&mut db).await? {
                let remedy = "restore into a new --state folder, or an empty database";
                return Err(Mistake::new("this database is in use", remedy).into());
            }
            let mut restore = program("pg_restore", pool).await?;
            restore.args(["--single-transaction", "--no-owner", "--no-privileges"]).stdin(file);
            backups::drop_tables(&mut db).await?;
            Ok(run(restore).await.map_err(unusable)?)
        })
        .await?;
        // Opening it again brings an older release's backup up to date.
        let mut db = local.pool(&state).await?.acquire().await?;
        let latest = rounds::newest(&mut db, 1).await?.pop().map(|round| round.number);

        let rounds = latest.map(|number| format!(", up to round {number}")).unwrap_or_default();
        let text = format!("Restored {}{rounds}.\n", self.file.display());
        global.print(&json!({ "latest_round": latest }), &text)?;
        Ok(Exit::Success)
    }
}

/// A program that is pointed at the pool's database.
async fn program(name: &'static str, pool: &PgPool) -> Result<Command> {
    let version = backups::major_version(&mut *pool.acquire().await?).await?;
    let path = blocking(move || cluster::client_program(name, version)).await.ok_or_else(|| {
        Error::Outside(format!(
            "there is no {name} of Postgres {version} or later\ninstall its client programs, or name \
             their folder in MUSTER_POSTGRES_BIN"
        ))
    })?;
    let mut command = Command::new(path);
    command.arg("--no-password").stdin(Stdio::null());

    match database_url().and_then(|url| Url::parse(&url).ok()) {
        Some(url) => point_at_url(&mut command, url),
        None => point_at_private_cluster(&mut command, &pool.connect_options()),
    }
    Ok(command)
}

/// The password goes into the environment, which other users cannot read as they can arguments.
fn point_at_url(command: &mut Command, mut url: Url) {
    let mut query = Vec::new();
    for (key, value) in url.query_pairs() {
        if key == "password" {
            command.env("PGPASSWORD", &*value);
        } else {
            // Postgres's programs do not take `+` for a space.
            query.push(format!("{key}={}", utf8_percent_encode(&value, NON_ALPHANUMERIC)));
        }
    }
    if let Some(password) = url.password() {
        command.env("PGPASSWORD", &*percent_decode_str(password).decode_utf8_lossy());
    }
    url.set_password(None).ok();
    url.set_query((!query.is_empty()).then(|| query.join("&")).as_deref());
    command.arg(format!("--dbname={url}"));
}

fn point_at_private_cluster(command: &mut Command, options: &PgConnectOptions) {
    for name in ["PGHOSTADDR", "PGSERVICE", "PGOPTIONS"] {
        command.env_remove(name);
    }
    if let Some(socket) = options.get_socket() {
        command.arg("--host").arg(socket);
    }
    command.args(["--port", &options.get_port().to_string(), "--username", options.get_username()]);
    command.args(options.get_database().iter().flat_map(|name| ["--dbname", name]));
}

/// The error is what the program said.
async fn run(mut command: Command) -> Result<(), String> {
    let ended = blocking(move || command.output()).await.map_err(|error| error.to_string())?;
    if ended.status.success() {
        Ok(())
    } else {
        Err(excerpt(&String::from_utf8_lossy(&ended.stderr), 400))
    }
}
