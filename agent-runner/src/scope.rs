//! Where a job's commands run, and what they are told.

use std::{
    env,
    ffi::OsStr,
    mem,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use muster_protocol::{
    Digest,
    evidence::Execution,
    measure,
    template::{Template, Variables, var},
};
use tokio::{process::Command, sync::RwLock};
use tokio_util::sync::CancellationToken;

use crate::{
    abort::{Abort, OrError},
    live::Live,
    process::{Finished, Process},
    runtime::blocking,
    spool::Spool,
};

/// Not by name, or each command would first try every folder of `PATH`.
pub const SHELL: &str = "/bin/sh";

/// The runner's own access, and what would point a job's git at someone's checkout.
const WITHHELD: [&str; 6] = [
    "MUSTER_TOKEN",
    "MUSTER_DATABASE_URL",
    "MUSTER_STATE",
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
];

#[derive(Clone)]
pub struct Scope {
    /// The current step's, as the coordinator sent them.
    pub variables: Variables,
    /// The job's own, or for the commands that set the host up, the host's.
    pub tree: PathBuf,
    pub host_tree: PathBuf,
    pub workspace: PathBuf,
    /// The job's, for a command agent's own files and for copies. It is made when first needed.
    pub scratch: PathBuf,
    /// The host's state folder.
    pub state: PathBuf,
    /// Variables that commands do not get, beside the runner's own.
    pub withheld: Vec<String>,
    /// The tap's, if the job has one.
    pub model_url: Option<String>,
    /// Where commands may write their measures. With none, what they write is dropped.
    pub measures_file: Option<PathBuf>,
    pub spool: Spool,
    pub live: Live,
    /// Shared by the host's steps at work, and exclusive during a restart of an agent.
    pub steps: Arc<RwLock<()>>,
    pub stop: CancellationToken,
}

impl Scope {
    /// The step's variables, and those that only the runner knows.
    pub fn values(&self) -> Variables {
        let values = (self.variables.clone())
            .with(var::TREE, self.tree.display())
            .with(var::WORKSPACE, self.workspace.display());
        match &self.model_url {
            Some(url) => values.with(var::MODEL_URL, url),
            None => values,
        }
    }

    /// Only such an agent is told of the scratch folder.
    pub fn for_command_agent(&self) -> Self {
        let variables = self.variables.clone().with(var::SCRATCH, self.scratch.display());
        Self { variables, ..self.clone() }
    }

    /// For a command that may leave a service running, or the paths of such a service.
    pub fn on_host(&self) -> Self {
        Self { tree: self.host_tree.clone(), ..self.clone() }
    }

    pub fn render(&self, template: &Template) -> Result<String, Abort> {
        Ok(template.render(&self.values())?)
    }

    /// A relative path starts in the tree.
    pub fn path(&self, template: &Template) -> Result<PathBuf, Abort> {
        resolve(&self.tree, &self.render(template)?)
    }

    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T, Abort> {
        self.stop.run_until_cancelled(work).await.ok_or(Abort::Stopped)
    }

    /// Why nothing can start in the workspace, if the job has done away with it.
    pub async fn missing_workspace(&self) -> Option<String> {
        let workspace = self.workspace.clone();
        let is_there = blocking(move || workspace.is_dir()).await;
        (!is_there).then(|| "the workspace was deleted during the job".to_owned())
    }

    pub fn command(&self, program: impl AsRef<OsStr>, folder: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(folder).env("PWD", folder).envs(self.values().environment());
        let measures_file = self.measures_file.as_deref().unwrap_or(Path::new("/dev/null"));
        command.env(measure::FILE_VARIABLE, measures_file);
        // The state folder may well be inside a checkout of another commit.
        command.env("GIT_CEILING_DIRECTORIES", &self.state);
        for name in WITHHELD.into_iter().chain(self.withheld.iter().map(String::as_str)) {
            command.env_remove(name);
        }
        command
    }

    pub fn shell(&self, line: &Template, folder: &Path) -> Command {
        let mut command = self.command(SHELL, folder);
        command.arg("-c").arg(line.shell_line()).envs(self.variables.fields_for(line));
        command
    }

    /// `name` is the subject of the reason that a failure gives, such as "the command".
    pub fn process<'a>(&'a self, name: &'a str, timeout: Duration) -> Process<'a> {
        Process { name, timeout, spool: &self.spool, live: &self.live, stop: &self.stop }
    }

    /// Runs `command` and spools what it prints.
    pub async fn execute(
        &self,
        name: &str,
        command: Command,
        timeout: Duration,
    ) -> Result<Execution, Abort> {
        self.record(self.process(name, timeout).run(command).await?).await
    }

    pub async fn record(&self, mut finished: Finished) -> Result<Execution, Abort> {
        let output = self.keep(mem::take(&mut finished.output)).await?;
        Ok(finished.into_execution(output))
    }

    /// Spools `content`, which is redacted already, unless it is empty.
    pub async fn keep(&self, content: Vec<u8>) -> Result<Option<Digest>, Abort> {
        if content.is_empty() {
            return Ok(None);
        }
        let spool = self.spool.clone();
        blocking(move || spool.put_redacted(&content[..])).await.map(Some).or_error(CANNOT_SPOOL)
    }
}

pub const CANNOT_SPOOL: &str = "its evidence could not be written to the runner's state folder";

/// Expands a leading `~`, and starts a relative path at `base`.
pub fn resolve(base: &Path, path: &str) -> Result<PathBuf, Abort> {
    let Ok(rest) = Path::new(path).strip_prefix("~") else { return Ok(base.join(path)) };
    let home = env::home_dir().ok_or("the runner's user has no home folder; set HOME");
    Ok(home.or_error(format_args!("{path} cannot be found"))?.join(rest))
}
