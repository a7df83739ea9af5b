//! Many sessions through the guards, on every core.

use std::{collections::VecDeque, sync::mpsc};

use muster_guard::Policy;
use tokio_util::sync::CancellationToken;

use crate::{
    Difference, Program, Replayed, SessionReport, Source, Unreplayed,
    inside::BuiltinGuard,
    outside::{Fault, Outside},
    play::{Played, play},
    recording::Recording,
    report,
    source::Log,
};

/// How far the work may run ahead of a slow session. What waits is a report, and never a log.
const SOURCES_PER_CORE: usize = 16;

pub enum Guard {
    Policy(Box<Policy>),
    Program(Program),
}

pub struct Replay {
    pub guard: Guard,
    pub against: Option<Guard>,
    /// Ends outside guards, and with them the replay.
    pub interrupted: CancellationToken,
}

impl Default for Guard {
    fn default() -> Self {
        Self::Policy(Box::default())
    }
}

impl Replay {
    pub fn new(guard: Guard, against: Option<Guard>) -> Self {
        Self { guard, against, interrupted: CancellationToken::new() }
    }

    /// Hands each session's report to `take`, in the order of `sources`. Once interrupted, it hands
    /// over nothing more, and returns when every outside guard has ended.
    pub fn run(
        &self,
        sources: impl IntoIterator<Item = Source>,
        mut take: impl FnMut(Result<Replayed, Unreplayed>),
    ) {
        let is_wanted = || !self.interrupted.is_cancelled();
        let mut hand_over = |reports: mpsc::Receiver<Vec<_>>| {
            reports.iter().flatten().take_while(|_| is_wanted()).for_each(&mut take);
        };
        rayon::in_place_scope_fifo(|scope| {
            let mut waiting = VecDeque::new();
            for source in sources.into_iter().take_while(|_| is_wanted()) {
                let (sender, reports) = mpsc::channel();
                scope.spawn_fifo(move |_| {
                    if is_wanted() {
                        sender.send(source.map(|name, log| self.replay(name, log))).ok();
                    }
                });
                waiting.push_back(reports);
                if waiting.len() > SOURCES_PER_CORE * rayon::current_num_threads()
                    && let Some(oldest) = waiting.pop_front()
                {
                    hand_over(oldest);
                }
            }
            waiting.into_iter().for_each(hand_over);
        });
    }

    fn replay(&self, file: &str, log: Result<Log, impl ToString>) -> Result<Replayed, Unreplayed> {
        let unreplayed = |reason, stderr| Unreplayed { file: file.to_owned(), reason, stderr };
        let log = log.map_err(|why| unreplayed(why.to_string(), String::new()))?;
        let recording = Recording::new(&log);
        let play = |guard| {
            self.play(guard, &recording).map_err(|Fault { what, stderr }| unreplayed(what, stderr))
        };
        let ours = play(&self.guard)?;
        let theirs = self.against.as_ref().map(play).transpose()?;

        Ok(Replayed {
            difference: (theirs.as_ref())
                .and_then(|theirs| Difference::between(file, &recording, &ours, theirs)),
            session: SessionReport {
                file: file.to_owned(),
                format: log.session.format,
                damaged_lines: log.session.damaged_lines,
                cut: log.cut,
                failures: report::failures(&recording),
                turns: report::turns(&recording, &ours),
                against: theirs.map(|theirs| report::turns(&recording, &theirs)),
            },
        })
    }

    fn play(&self, guard: &Guard, recording: &Recording) -> Result<Played, Fault> {
        match guard {
            Guard::Policy(policy) => {
                let Ok(played) = play(recording, &mut BuiltinGuard::new(policy));
                Ok(played)
            }
            Guard::Program(program) => Outside::play(program, recording, &self.interrupted),
        }
    }
}
