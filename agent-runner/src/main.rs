//! The `muster-runner` command.

use std::{
    env, fs, io,
    path::{self, PathBuf},
    process::ExitCode,
};

use clap::Parser;
use muster_runner::{Error, Options, runtime::cancelled_by_signals};

const BAD_USAGE: u8 = 2;
const CANNOT_WORK: u8 = 4;

/// Runs Muster's jobs on this host.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The coordinator's address, such as http://127.0.0.1:7420
    #[arg(long)]
    url: String,
    /// A file that holds this host's token [default: the token in MUSTER_TOKEN]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// The folder for trees, workspaces and unsent evidence [default: MUSTER_STATE, or
    /// muster-runner in XDG_STATE_HOME or ~/.local/state]
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
}

impl Arguments {
    fn into_options(self) -> Result<Options, String> {
        Ok(Options { token: self.token()?, state: self.state()?, url: self.url })
    }

    fn token(&self) -> Result<String, String> {
        let text = match &self.token_file {
            Some(file) => fs::read_to_string(file)
                .map_err(|error| format!("cannot read the token in {}: {error}", file.display()))?,
            None => env::var("MUSTER_TOKEN").unwrap_or_default(),
        };
        match text.trim_start_matches('\u{feff}').trim() {
            "" => Err("there is no token; get one with `muster host token NAME`, and put it in \
                       MUSTER_TOKEN or in the file that --token-file names"
                .to_owned()),
            token => Ok(token.to_owned()),
        }
    }

    fn state(&self) -> Result<PathBuf, String> {
        let from_env = |name| env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
        let default = || {
            let parent = from_env("XDG_STATE_HOME")
                .or_else(|| env::home_dir().map(|home| home.join(".local/state")));
            parent.map(|parent| parent.join("muster-runner"))
        };
        let state = (self.state.clone().or_else(|| from_env("MUSTER_STATE")).or_else(default))
            .ok_or("this user has no home folder; choose a state folder with --state")?;
        path::absolute(&state).map_err(|error| format!("cannot use {}: {error}", state.display()))
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    let options = match Arguments::parse().into_options() {
        Ok(options) => options,
        Err(problem) => return fail(BAD_USAGE, problem),
    };
    // A closed terminal must not stop the clean-up that its SIGHUP asks for.
    tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false)
        .init();
    let shutdown = match cancelled_by_signals() {
        Ok(shutdown) => shutdown,
        Err(error) => return fail(CANNOT_WORK, format!("cannot listen for signals: {error}")),
    };
    match muster_runner::run(options, shutdown).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error @ (Error::Url { .. } | Error::Token(_))) => fail(BAD_USAGE, error.to_string()),
        Err(error) => fail(CANNOT_WORK, error.to_string()),
    }
}

fn fail(code: u8, problem: String) -> ExitCode {
    eprintln!("error: {problem}");
    ExitCode::from(code)
}
