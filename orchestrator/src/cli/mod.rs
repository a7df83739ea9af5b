//! The command line: the commands, and the pieces that they share.

mod accept;
mod adopt;
mod backend;
mod backup;
mod bisect;
mod compare;
mod conflicts;
mod coordinate;
mod database;
mod demo;
mod doctor;
mod evidence;
mod exit;
mod export;
mod fixture;
mod foreground;
mod host;
mod ingest;
mod init;
mod inspect;
mod journey;
mod live_output;
mod local_runner;
mod output;
mod page;
mod progress;
mod prune;
mod rendering;
mod replay;
mod report;
mod round;
mod serve;
mod session;
mod setting;
mod token;
mod try_out;
mod workspace;

use std::{env, path::PathBuf, process::ExitCode};

use clap::{Args, CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use tracing::level_filters::LevelFilter;

use self::{
    backend::{Backend, Remote, Start},
    database::Local,
    exit::Exit,
    foreground::Foreground,
    rendering::Rendering,
};
use crate::{
    engine::local,
    model::config,
    ops::{Result, bisect::BisectionRequest, export::ExportRequest, try_out::TryRequest},
};

const EXIT_CODES: &str = "Exit codes: 0 qualified, 1 failed, 2 bad usage, config or input, \
                          3 inconclusive or cancelled, 4 Muster itself could not work.";

/// Qualifies each commit of an AI agent across a fleet of machines.
#[derive(Parser)]
#[command(name = "muster", version, after_help = EXIT_CODES)]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Command,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
struct Global {
    /// The config [default: the nearest muster.toml at or above this folder]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Where Muster keeps its data [default: muster/PROJECT in $XDG_STATE_HOME or ~/.local/state]
    #[arg(long, global = true, value_name = "DIR", env = "MUSTER_STATE")]
    state: Option<PathBuf>,
    /// Go through the coordinator at this address, with the token in MUSTER_TOKEN. For round,
    /// qualify, compare, rerun, regrade, bisect, cancel, accept, report, evidence, workspace, export,
    /// ingest, session and fixture, and for host apart from its tokens
    #[arg(long, global = true, value_name = "URL")]
    url: Option<String>,
    /// Print one JSON document
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Play an agent's short history on a six-host fleet on this machine
    Demo(demo::Demo),
    /// Write a starter muster.toml for the repository in this folder
    Init(init::Init),
    /// Check the config, repository, browser, database, hosts, agents and schedules
    Doctor,
    /// Run a round, and print its report
    Round(round::Round),
    /// Run a round on a change merged with its base, and judge it against the base
    Qualify(round::Qualify),
    /// Run hosts or variants side by side until it is clear which is better
    Compare(compare::Compare),
    /// Run one scenario or case on the working tree, with live output
    Try(TryRequest),
    /// Show which branches conflict with the base or with each other
    Conflicts(conflicts::Conflicts),
    /// Run an earlier round's commit and selection again, as a new round
    Rerun {
        /// The round's number
        round: i64,
        #[command(flatten)]
        rendering: Rendering,
    },
    /// Print the report of a stored round
    Report(report::Report),
    /// Find the commit at which a scenario's pass rate fell
    Bisect(BisectionRequest),
    /// Grade a round's stored evidence again, under today's checks
    Regrade(round::Numbered),
    /// Accept a lower pass rate or a higher cost as the new baseline
    Accept(accept::Accept),
    /// Write a piece of evidence to standard output
    Evidence {
        /// Its digest from a report, or the start of it
        digest: String,
    },
    /// Write out the files that an agent's attempt left
    Workspace(workspace::Workspace),
    /// Print a flat row for each attempt
    Export(ExportRequest),
    /// Store existing session logs, test reports and result tables
    Ingest(ingest::Ingest),
    /// Look at stored sessions
    #[command(subcommand)]
    Session(session::Session),
    /// Run session logs through a guard, or compare two guards
    Replay(replay::Replay),
    /// Cut a self-contained regression fixture from a session
    Fixture(fixture::Fixture),
    /// Check a site in Chromium, and say what to do next if it fails
    Inspect(inspect::Inspect),
    /// Have a model pursue a goal on a site, and a pilot judge how it ends
    Journey(journey::Journey),
    /// End a round early, keeping what has finished
    Cancel(round::Numbered),
    /// Coordinate: serve runners, the API and the dashboard, and fire schedules
    Serve(serve::Serve),
    /// Manage hosts
    #[command(subcommand)]
    Host(host::Host),
    /// Manage the tokens of people and programs
    #[command(subcommand)]
    Token(token::Token),
    /// Drop old evidence, keeping every outcome
    Prune(prune::Prune),
    /// Write all that is stored to one file, even while rounds run
    Backup(backup::Backup),
    /// Fill a new state folder or an empty database from a backup
    Restore(backup::Backup),
    /// Give the stored history to this repository, after it was moved or rewritten
    Adopt,
    /// Print the JSON Schema of muster.toml
    Schema,
    /// Print the completions for a shell
    Completions { shell: Shell },
}

/// Runs the command that this process was started with.
// The runtime starts here, or the binary would compile every future again.
#[tokio::main]
pub async fn run() -> ExitCode {
    if env::args_os().nth(1).is_some_and(|first| first == local::process::SUBCOMMAND) {
        return local_runner::run().await.into();
    }
    let Cli { global, command } = Cli::parse();
    output::start_log(command.log_level());
    let is_server = matches!(command, Command::Serve(_) | Command::Demo(_));
    let ended = match &global.url {
        Some(url) => async { command.run(&global, &Remote::new(url)?).await }.await,
        None => {
            Local::with(&global, is_server, async |local| command.run(&global, local).await).await
        }
    };
    let exit = ended.unwrap_or_else(|error| {
        output::error(&error);
        Exit::from(&error)
    });
    exit.into()
}

impl Command {
    fn log_level(&self) -> LevelFilter {
        match self {
            Self::Serve(_) => LevelFilter::INFO,
            // The log names hosts.
            Self::Round(round::Round { rendering, .. })
            | Self::Qualify(round::Qualify { rendering, .. })
            | Self::Rerun { rendering, .. }
                if rendering.sanitize =>
            {
                LevelFilter::OFF
            }
            _ => LevelFilter::WARN,
        }
    }

    async fn run(self, global: &Global, backend: &impl Backend) -> Result<Exit> {
        let local = || backend.local();
        match self {
            Self::Round(round) => round.run(global, backend).await,
            Self::Rerun { round, rendering } => {
                round::play(Start::Rerun(round.into()), rendering, global, backend).await
            }
            Self::Regrade(round) => round.regrade(global, backend).await,
            Self::Qualify(qualify) => qualify.run(global, backend).await,
            Self::Bisect(it) => {
                Foreground::run(async |fore| bisect::run(it, global, backend, fore).await).await
            }
            Self::Compare(it) => {
                Foreground::run(async |fore| it.run(global, backend, fore).await).await
            }
            Self::Export(it) => {
                Foreground::run(async |fore| fore.interruptible(export::run(it, backend)).await)
                    .await
            }
            Self::Workspace(workspace) => workspace.run(global, backend).await,
            Self::Ingest(it) => {
                Foreground::run(async |fore| it.run(global, backend, fore).await).await
            }
            Self::Report(report) => report.run(global, backend).await,
            Self::Accept(accept) => accept.run(global, backend).await,
            Self::Cancel(round) => round.cancel(global, backend).await,
            Self::Evidence { digest } => evidence::print(backend, &digest).await,
            Self::Session(session) => session.run(global, backend).await,
            Self::Fixture(fixture) => fixture.run(global, backend).await,
            Self::Host(host) => host.run(global, backend).await,

            Self::Demo(it) => Foreground::run(async |fore| it.run(local()?, fore).await).await,
            Self::Doctor => Foreground::run(async |fore| doctor::run(local()?, fore).await).await,
            Self::Try(it) => {
                Foreground::run(async |fore| try_out::run(it, local()?, fore).await).await
            }
            Self::Replay(it) => Foreground::run(async |fore| it.run(local()?, fore).await).await,
            Self::Inspect(it) => {
                Foreground::run(async |fore| it.run(local()?.global, fore).await).await
            }
            Self::Journey(it) => Foreground::run(async |fore| it.run(local()?, fore).await).await,
            Self::Serve(it) => Foreground::run(async |fore| it.run(local()?, fore).await).await,
            Self::Init(it) => init::run(&it, local()?.global),
            Self::Conflicts(conflicts) => conflicts.run(local()?.global).await,
            Self::Token(token) => token.run(local()?).await,
            Self::Prune(prune) => prune.run(local()?).await,
            Self::Backup(backup) => backup.write(local()?).await,
            Self::Restore(backup) => backup.restore(local()?).await,
            Self::Adopt => adopt::run(local()?).await,
            Self::Schema => output::print_json(&config::json_schema()).map(|()| Exit::Success),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "muster", &mut script);
                output::write(|out| out.write_all(&script)).map(|()| Exit::Success)
            }
        }
    }
}
