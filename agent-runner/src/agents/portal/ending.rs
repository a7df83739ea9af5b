//! Settles whose fault a turn's end is, from what the Portal says and the end of the log.
//!
//! The Portal hides causes behind a few fixed sentences. So a turn that it gives up is the host's
//! fault, unless its words, the log or the clock show that it is the product's.

use std::time::Duration;

use muster_protocol::{evidence::Ending, prose};
use muster_transcript::{Trouble, redact::Redactor};

use super::{api::Refusal, exchange::End};
use crate::{
    agents::openclaw::{
        LastAction,
        ending::{MAX_QUOTED_CHARS, NO_ANSWER, model_failure, of_answer},
    },
    process,
};

/// The Portal ends a turn after 34 minutes, and the services behind it from this point on.
const OWN_DEADLINE: Duration = Duration::from_mins(30);
/// In the error frame that the Portal puts in place of a bare `[DONE]`.
const NO_ANSWER_WORDS: &str = "returned no answer";
const SEE_LOGS: &str = "see the logs of the dashboard's API and of the agent";

pub fn settle(
    end: End,
    reply: &str,
    last: Option<&LastAction>,
    duration: Duration,
    redactor: &Redactor,
) -> Ending {
    let quote = |words: Option<&str>| match words {
        Some(words) => format!(" ({})", prose::excerpt(&redactor.text(words), MAX_QUOTED_CHARS)),
        None => String::new(),
    };
    let error = |what: &str, words: Option<&str>, remedy: &str| Ending::Error {
        reason: format!("{what}{}; {remedy}", quote(words)),
    };
    let (what, words) = match end {
        End::Done => return delivered(reply, last),
        End::TimedOut(limit) => return process::timed_out("the turn", limit),
        End::Refused(Refusal { what, detail, remedy }) => {
            return error(&what, detail.as_deref(), remedy);
        }
        End::Rejected(words) => {
            let remedy = "check the Portal's status";
            return error("the Portal did not let the turn begin", words.as_deref(), remedy);
        }
        End::Cancelled => {
            let remedy = "leave Muster's chats alone while a round runs";
            return error("someone else cancelled the turn in the Portal", None, remedy);
        }
        End::Garbled(cause) => {
            return error("the Portal's record of the turn cannot be read", Some(&cause), SEE_LOGS);
        }
        End::Unknown(cause) => {
            let what = "the Portal has no record of the turn, whose stream broke off";
            return error(what, Some(&cause), SEE_LOGS);
        }
        End::Lost(cause) => {
            return error("the Portal stopped answering during the turn", Some(&cause), SEE_LOGS);
        }
        End::Interrupted(words) => ("the turn was interrupted in the Portal", words),
        End::Unresolved(words) => ("the Portal lost track of the turn", words),
    };

    let failed = |reason: String| Ending::Failed { reason };
    match (words.as_deref(), last) {
        (_, Some(LastAction::Failed(cause))) if !cause.is_empty() => model_failure(cause),
        (Some(words), _) if Trouble::of(words) != Trouble::Server => {
            model_failure(&redactor.text(words))
        }
        (Some(words), _) if words.contains(NO_ANSWER_WORDS) => failed(NO_ANSWER.to_owned()),
        (Some(_), _) if duration >= OWN_DEADLINE => {
            failed("the turn outlasted the Portal's own time limit".to_owned())
        }
        (Some(words), Some(LastAction::Said(answer))) if !answer.trim().is_empty() => {
            failed(format!("the Portal did not deliver the model's answer{}", quote(Some(words))))
        }
        (Some(_), Some(LastAction::Said(_) | LastAction::RanOutOfTokens)) => of_answer("", last),
        (words, _) => error(what, words, SEE_LOGS),
    }
}

/// The Portal may answer in the model's place, as when its guard ends a turn. The checks judge such
/// an answer like any other, and can say more of it than that the model did not finish.
fn delivered(reply: &str, last: Option<&LastAction>) -> Ending {
    let has_a_say = |last: &&LastAction| match last {
        LastAction::Said(answer) => !answer.trim().is_empty(),
        LastAction::Failed(_) | LastAction::RanOutOfTokens => true,
        LastAction::CalledTool | LastAction::WasAborted => reply.trim().is_empty(),
    };
    of_answer(reply, last.filter(has_a_say))
}
