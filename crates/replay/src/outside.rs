//! An outside guard: a program of the user's, started afresh for each session.

mod process;
mod program;
mod protocol;
mod scratch;

use muster_guard::Listing;
use muster_protocol::prose;
use muster_transcript::{WholeCall, without_lone_surrogates};
use tokio_util::sync::CancellationToken;

pub(crate) use self::program::ADAPTER_VARIABLE;
pub use self::program::{Program, Tree};
use self::{
    process::Process,
    protocol::{Answer, Call, Message, Numbered, Ruling, VERSION},
    scratch::Scratch,
};
use crate::{
    Decision, Stop,
    play::{self, Played, Player, Receipt},
    recording::{Logged, Recording, whole_arguments},
    workspace::Reach,
};

/// How much of a line that makes no sense is quoted.
const QUOTED_CHARS: usize = 120;

/// Why a session has no replay.
pub(crate) struct Fault {
    pub what: String,
    pub stderr: String,
}

pub(crate) struct Outside<'a> {
    process: Process,
    scratch: &'a Scratch,
    sent: u64,
    /// What the last message was about, for an error.
    at: String,
    turn: usize,
    /// The call that was last asked about, with the arguments that it runs with.
    call: Call,
}

impl Outside<'_> {
    pub fn play(
        program: &Program,
        recording: &Recording,
        interrupted: &CancellationToken,
    ) -> Result<Played, Fault> {
        let fault =
            |what: &str| Fault { what: format!("{} {what}", program.name), stderr: "".into() };
        let scratch = Scratch::new(recording, program)
            .map_err(|error| fault(&format!("has no temporary workspace: {error}")))?;
        let process = Process::start(program, &scratch, interrupted).map_err(|why| fault(&why))?;
        let mut outside = Outside {
            process,
            scratch: &scratch,
            sent: 0,
            at: "at the session's start".into(),
            turn: 0,
            call: Call::default(),
        };
        outside.converse(recording).map_err(|what| Fault {
            stderr: scratch.conceal(&outside.process.end()),
            ..fault(&format!("failed {}: {what}", outside.at))
        })
    }

    fn converse(&mut self, recording: &Recording) -> Result<Played, String> {
        let session = recording.session.id.as_deref().unwrap_or("unknown");
        let workspace = self.scratch.workspace();
        match self.ask(Message::Session { protocol: VERSION, session, workspace })?.protocol {
            Some(VERSION) => {}
            Some(other) => return Err(format!("it speaks protocol {other}, and Muster {VERSION}")),
            None => return Err(format!("its answer lacks \"protocol\": {VERSION}")),
        }
        let played = play::play(recording, self)?;
        self.at = "at the session's end".into();
        self.process.finish()?;
        Ok(played)
    }

    fn ask(&mut self, message: Message) -> Result<Answer, String> {
        self.sent += 1;
        let question = serde_json::to_string(&Numbered { id: self.sent, message });
        let line = self.process.exchange(question.map_err(|error| error.to_string())?)?;

        let line = self.scratch.conceal(&line);
        let nonsense = |why: String| {
            let line = prose::excerpt(&line, QUOTED_CHARS);
            format!("it printed `{line}`, which {why}; standard output is for answers alone")
        };
        if !line.trim_start().starts_with('{') {
            return Err(nonsense("is not a JSON object".into()));
        }
        match serde_json::from_str::<Answer>(&without_lone_surrogates(&line)) {
            Ok(answer) if answer.id == self.sent => Ok(answer),
            Ok(_) => Err(nonsense(format!("should have the id {}", self.sent))),
            Err(error) => Err(nonsense(format!(
                "is no answer ({})",
                prose::excerpt(&error.to_string(), QUOTED_CHARS)
            ))),
        }
    }
}

impl Player for Outside<'_> {
    type Error = String;

    fn reach(&self) -> Reach {
        Reach::Everything
    }

    fn begin_turn(&mut self, turn: usize, prompt: &str) -> Result<(), String> {
        (self.turn, self.at) = (turn, format!("at the start of turn {turn}"));
        self.ask(Message::Turn { turn, prompt: &self.scratch.relocate(prompt) }).map(drop)
    }

    fn begin_round(&mut self) -> Option<Stop> {
        None
    }

    fn before(
        &mut self,
        number: usize,
        logged: &Logged,
        _: &Listing,
    ) -> Result<(Decision, Option<Stop>), String> {
        self.at = format!("at turn {}, call {number}", self.turn);
        let arguments = whole_arguments(logged.whole);
        self.call = Call::new(number, logged.whole, arguments.clone());
        if !reached_a_tool(logged.whole) {
            return Ok((Decision::Allow, None));
        }

        let answer = self.ask(Message::Before(self.call.relocated(self.scratch)))?;
        let decision = match (answer.decision, &answer.reason) {
            (Some(Ruling::Allow), _) => Decision::Allow,
            (Some(Ruling::Rewrite), _) => {
                let wanted = answer.arguments.ok_or("its rewrite lacks \"arguments\"")?;
                let tool = answer.tool.filter(|tool| *tool != self.call.tool);
                Decision::rewrite(tool, wanted, &arguments)
            }
            (Some(Ruling::Refuse), Some(reason)) => Decision::Refuse { reason: reason.clone() },
            (Some(Ruling::Refuse), None) => return Err("its refusal lacks a \"reason\"".into()),
            (Some(Ruling::Stop), reason) => {
                let reason = reason.clone().unwrap_or_default();
                return Ok((Decision::Refuse { reason }, Some(answer.stop())));
            }
            (None, _) => return Err("its answer lacks a \"decision\"".into()),
        };
        self.call.arguments = decision.applied_to(&arguments).into_owned();
        Ok((decision, None))
    }

    fn after(&mut self, logged: &Logged, receipt: Receipt) -> Result<Option<Stop>, String> {
        let Some(result) = self.scratch.run(logged, &self.call.arguments, receipt) else {
            return Ok(None);
        };
        let answer =
            self.ask(Message::After { call: self.call.relocated(self.scratch), result })?;
        match answer.decision {
            Some(Ruling::Allow) => Ok(None),
            Some(Ruling::Stop) => Ok(Some(answer.stop())),
            _ => Err("after a call, its \"decision\" must be \"allow\" or \"stop\"".into()),
        }
    }
}

/// OpenClaw asks no guard about a direct call that fails validation or names no tool.
fn reached_a_tool(whole: &WholeCall) -> bool {
    let was_turned_away = |reason: &str| {
        reason.starts_with("Validation failed for tool ")
            || reason == format!("Tool {} not found", whole.name)
    };
    !whole.arguments.is_empty()
        && (whole.call.wrapped || !whole.call.failure().is_some_and(was_turned_away))
}
