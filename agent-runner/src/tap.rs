//! A job's tap, and what it adds to the evidence of each action.

mod fixed;

use std::{sync::Arc, time::Duration};

use muster_protocol::{
    evidence::{Ending, Evidence, Execution, Log},
    job::{Action, CommandTurn, Job, Step},
    template::var,
};
use muster_tap::{Observed, Observer, Probe, Recording, Session, Tap, Upstream};
use tokio::sync::{Mutex, OwnedMutexGuard};
use tracing::warn;
use uuid::Uuid;

pub use self::fixed::FixedTaps;
use crate::{
    abort::Abort,
    host::Host,
    runtime::blocking,
    scope::{CANNOT_SPOOL, Scope},
    spool::Spool,
};

const UNUSED: &str = "the agent called no model through the tap; point it at {{ model_url }}";

pub struct JobTap {
    tap: OwnedMutexGuard<Tap>,
    /// It is with the recording during an action.
    observer: Option<Observer>,
}

/// An action that is being recorded.
pub struct Listening {
    recording: Recording,
    /// Under which the action's last prompt is kept, if the job had sent none before it.
    prompt_key: Option<String>,
    /// Present if the tap writes the agent's log.
    earlier_turns: Option<usize>,
    /// Set for the runner's own agent. What fails it before this time is no fault of the server.
    own_timeout: Option<Duration>,
}

impl JobTap {
    pub async fn open(host: &Host, job: &Job, scope: &Scope) -> Result<Option<Self>, Abort> {
        let Some(wanted) = &job.tap else { return Ok(None) };
        let url = scope.render(&wanted.upstream)?;
        let upstream = blocking(move || Upstream::new(&url)).await?;
        let tap = match &wanted.address {
            Some(address) => {
                let address = muster_tap::loopback_address(&scope.render(address)?)?;
                scope.unless_stopped(host.taps.take_turn(address, upstream)).await??
            }
            None => Arc::new(Mutex::new(Tap::open(None, upstream).await?)).lock_owned().await,
        };
        Ok(Some(Self { tap, observer: None }))
    }

    pub fn url(&self) -> String {
        self.tap.url()
    }

    pub async fn listen(
        &mut self,
        host: &Host,
        scope: &Scope,
        step: &Step,
    ) -> Result<Listening, Abort> {
        let mut observer =
            self.observer.take().unwrap_or_else(|| Observer::new(scope.spool.redactor.clone()));
        let variant = scope.variables.get(var::VARIANT).unwrap_or_default();
        let prompt_key =
            observer.last_prompt.is_none().then(|| format!("{variant}/{}", step.scenario));
        if let Some(key) = prompt_key.clone() {
            let prompts = host.last_prompts.clone();
            observer.last_prompt = blocking(move || prompts.load(&key)).await;
        }
        let mut earlier_turns = None;
        if let Action::Command(turn @ CommandTurn { logs: None, .. }) = &step.action {
            let session = observer.session.get_or_insert_with(|| new_session(scope));
            earlier_turns =
                Some(session.begin_turn(&scope.for_command_agent().render(&turn.prompt)?));
        }
        let own_timeout = matches!(step.action, Action::Model(_)).then_some(step.timeout);
        Ok(Listening {
            recording: self.tap.record(observer),
            prompt_key,
            earlier_turns,
            own_timeout,
        })
    }

    /// Adds what the tap saw, and settles the blame. Gives a probe if the model answered.
    pub async fn report(
        &mut self,
        host: &Host,
        scope: &Scope,
        Listening { recording, prompt_key, earlier_turns, own_timeout }: Listening,
        evidence: &mut Evidence,
    ) -> Result<Option<Probe>, Abort> {
        let (mut observer, observed) = recording.finish().await?;
        let Some(Observed { mut tapped, blame, probe }) = observed else {
            if prompt_key.is_some() {
                // The job's first request is yet to come, in another scenario.
                observer.last_prompt = None;
            }
            if earlier_turns.is_some() {
                evidence.log = Some(Log::Missing { reason: UNUSED.to_owned() });
            }
            self.observer = Some(observer);
            return Ok(None);
        };
        // An action that was cut short says nothing of the server or of the agent.
        if !scope.stop.is_cancelled() {
            let Execution { ending, duration, .. } = evidence.action.clone();
            tapped.refusal = blame.settle(&mut evidence.action);
            // The guard's stop stands, even if the server then fails to give a last answer.
            if matches!(ending, Ending::Failed { .. })
                && own_timeout.is_some_and(|it| duration < it)
            {
                evidence.action.ending = ending;
            }
        }
        evidence.tapped = Some(tapped);

        let (prompts, spool) = (host.last_prompts.clone(), scope.spool.clone());
        let (observer, log) = blocking(move || {
            if let Some((key, prompt)) = prompt_key.zip(observer.last_prompt.as_ref())
                && let Err(error) = prompts.keep(&key, prompt)
            {
                warn!("the next job's first prompt will have none to be compared with: {error}");
            }
            let session = observer.session.as_ref().zip(earlier_turns);
            let log =
                session.map(|(session, earlier_turns)| collect(session, earlier_turns, &spool));
            (observer, log)
        })
        .await;
        self.observer = Some(observer);
        evidence.log = log.or(evidence.log.take());
        Ok(probe)
    }
}

fn collect(session: &Session, earlier_turns: usize, spool: &Spool) -> Log {
    let put = |log| spool.put(log).map_err(|error| format!("{CANNOT_SPOOL}: {error}"));
    match session.bytes().and_then(put) {
        Ok(content) => Log::Collected { content, earlier_turns, subagents: Vec::new() },
        Err(reason) => Log::Missing { reason },
    }
}

fn new_session(scope: &Scope) -> Session {
    let id = scope.variables.get(var::SESSION).and_then(|id| id.parse().ok());
    Session::new(id.unwrap_or_else(Uuid::new_v4), &scope.workspace.to_string_lossy())
}

impl From<muster_tap::Error> for Abort {
    fn from(error: muster_tap::Error) -> Self {
        Self::Error(error.to_string())
    }
}
