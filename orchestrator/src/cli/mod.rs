//! The command line: a file for each command, and the pieces that they share.

mod accept;
mod arguments;
mod backup;
mod bisect;
mod cancel;
mod conflicts;
mod demo;
mod doctor;
mod evidence;
mod fixture;
mod foreground;
mod host;
mod ingest;
mod init;
mod inspect;
mod journey;
mod listener;
pub mod output;
mod page;
mod play;
mod preflight;
mod progress;
mod prune;
mod qualify;
mod regrade;
mod remote;
mod replay;
mod report;
mod rerun;
mod round;
mod serve;
mod service;
mod session;
mod setting;
mod token;

use std::path::PathBuf;

use clap::{Args, CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use self::foreground::Foreground;
use crate::{
    config::{self, Mistake},
    error::{Exit, Result},
};

const EXIT_CODES: &str = "Exit codes: 0 qualified, 1 failed, 2 bad usage, config or input, \
                          3 inconclusive or cancelled, 4 Muster itself could not work.";

/// Qualifies each commit of an AI agent across a fleet of machines.
#[derive(Parser)]
#[command(name = "muster", version, after_help = EXIT_CODES)]
pub struct Cli {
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
    /// qualify, rerun, regrade, bisect, cancel, accept, report, evidence, ingest, session and
    /// fixture, and for host apart from its tokens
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
    Init,
    /// Check the config, repository, browser, database, hosts, agents and schedules
    Doctor,
    /// Run a round, and print its report
    Round(round::Round),
    /// Run a round on a change merged with its base, and judge it against the base
    Qualify(qualify::Qualify),
    /// Show which branches conflict with the base or with each other
    Conflicts(conflicts::Conflicts),
    /// Run an earlier round's commit and selection again, as a new round
    Rerun(rerun::Rerun),
    /// Print the report of a stored round
    Report(report::Report),
    /// Find the commit at which a scenario's pass rate fell
    Bisect(bisect::Bisect),
    /// Grade a round's stored evidence again, under today's checks
    Regrade(regrade::Regrade),
    /// Accept a scenario's lower pass rate, and start its baseline anew
    Accept(accept::Accept),
    /// Write a piece of evidence to standard output
    Evidence(evidence::Evidence),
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
    Cancel(cancel::Cancel),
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
    /// Print the JSON Schema of muster.toml
    Schema,
    /// Print the completions for a shell
    Completions { shell: Shell },
}

impl Command {
    fn works_remotely(&self) -> bool {
        match self {
            Self::Round(_)
            | Self::Qualify(_)
            | Self::Rerun(_)
            | Self::Report(_)
            | Self::Bisect(_)
            | Self::Ingest(_)
            | Self::Regrade(_)
            | Self::Accept(_)
            | Self::Session(_)
            | Self::Cancel(_)
            | Self::Evidence(_)
            | Self::Fixture(_) => true,
            Self::Host(host) => host.works_remotely(),
            _ => false,
        }
    }
}

impl Cli {
    pub async fn run(self) -> Result<Exit> {
        let Self { global, command } = self;
        output::start_log(matches!(command, Command::Serve(_)));
        if global.url.is_some() && !command.works_remotely() {
            let remedy =
                "run it on the coordinator's machine, or name its database in MUSTER_DATABASE_URL";
            return Err(Mistake::new("this command does not work through --url", remedy).into());
        }
        let global = &global;
        match command {
            Command::Demo(demo) => Foreground::run(async |fore| demo.run(global, fore).await).await,
            Command::Init => init::run(global),
            Command::Doctor => Foreground::run(async |fore| doctor::run(global, fore).await).await,
            Command::Round(round) => {
                Foreground::run(async |fore| round.run(global, fore).await).await
            }
            Command::Qualify(qualify) => {
                Foreground::run(async |fore| qualify.run(global, fore).await).await
            }
            Command::Conflicts(conflicts) => conflicts.run(global).await,
            Command::Rerun(rerun) => {
                Foreground::run(async |fore| rerun.run(global, fore).await).await
            }
            Command::Report(report) => report.run(global).await,
            Command::Bisect(bisect) => {
                Foreground::run(async |fore| bisect.run(global, fore).await).await
            }
            Command::Regrade(regrade) => {
                Foreground::run(async |fore| regrade.run(global, fore).await).await
            }
            Command::Accept(accept) => accept.run(global).await,
            Command::Evidence(evidence) => evidence.run(global).await,
            Command::Ingest(ingest) => {
                Foreground::run(async |fore| ingest.run(global, fore).await).await
            }
            Command::Session(session) => session.run(global).await,
            Command::Replay(replay) => {
                Foreground::run(async |fore| replay.run(global, fore).await).await
            }
            Command::Fixture(fixture) => fixture.run(global).await,
            Command::Inspect(inspect) => {
                Foreground::run(async |fore| inspect.run(global, fore).await).await
            }
            Command::Journey(journey) => {
                Foreground::run(async |fore| journey.run(global, fore).await).await
            }
            Command::Cancel(cancel) => cancel.run(global).await,
            Command::Serve(serve) => {
                Foreground::run(async |fore| serve.run(global, fore).await).await
            }
            Command::Host(host) => host.run(global).await,
            Command::Token(token) => token.run(global).await,
            Command::Prune(prune) => prune.run(global).await,
            Command::Backup(backup) => backup.write(global).await,
            Command::Restore(backup) => backup.restore(global).await,
            Command::Schema => output::print_json(&config::json_schema()).map(|()| Exit::Success),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "muster", &mut script);
                output::write(|out| out.write_all(&script)).map(|()| Exit::Success)
            }
        }
    }
}
