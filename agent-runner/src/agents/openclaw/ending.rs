//! Settles how a turn ended, from its stream and the last of its log.

use muster_protocol::evidence::Ending;
use muster_transcript::Trouble;

use super::{gateway::GatewayError, logged::LastAction};

pub const NO_ANSWER: &str = "the turn ended with no answer";
const OVERFLOW: &str = Trouble::Overflow.describe();
const GAVE_UP: &str = "OpenClaw gave the turn up before the model answered";

/// How the texts begin that the gateway sends in place of an answer, and what each means.
const NOTICES: [(&str, &str); 7] = [
    ("⚠️ Agent couldn't generate a response", NO_ANSWER),
    ("No response from OpenClaw.", NO_ANSWER),
    ("The tool run finished, but no final summary", NO_ANSWER),
    ("Context overflow", OVERFLOW),
    ("LLM request timed out.", GAVE_UP),
    ("Request timed out before a response was generated", GAVE_UP),
    ("The model did not produce a response before", GAVE_UP),
];

/// The gateway ends the text with this when it fails in a way that it has no event for.
const CRASH: &str = "Error: internal error";

pub const MAX_QUOTED_CHARS: usize = 300;

pub fn settle(
    asked: Result<(), GatewayError>,
    streamed: &str,
    last: Option<&LastAction>,
) -> Ending {
    let failed = |reason: &str| Ending::Failed { reason: reason.to_owned() };
    let streamed = streamed.trim();
    let notice = NOTICES.iter().find(|(start, _)| streamed.starts_with(start));

    match (asked, last) {
        (Err(GatewayError::NotBegun(reason) | GatewayError::Broken(reason)), _) => {
            Ending::Error { reason }
        }
        (_, Some(LastAction::Failed(cause))) if !cause.is_empty() => model_failure(cause),
        // The model server did its part, though 2026.9 calls this an internal error.
        (Err(GatewayError::Reported(_)), Some(LastAction::Said(answer)))
            if answer.trim().is_empty() =>
        {
            failed(NO_ANSWER)
        }
        (Err(GatewayError::Reported(cause)), _) => model_failure(&cause),
        (Ok(()), Some(LastAction::Said(answer)))
            if !answer.trim().is_empty() && !streamed.is_empty() =>
        {
            Ending::Completed
        }
        (Ok(()), _) if streamed.ends_with(CRASH) => Ending::Error {
            reason: "OpenClaw's gateway had an internal error; see its log".to_owned(),
        },
        (Ok(()), Some(LastAction::CalledTool)) => {
            failed("the agent abandoned the turn after a tool call, with no answer")
        }
        (Ok(()), Some(LastAction::RanOutOfTokens)) => {
            failed("the answer was cut off at the model's limit of output tokens")
        }
        (Ok(()), Some(LastAction::WasAborted)) => failed(GAVE_UP),
        (Ok(()), _) => match notice {
            Some((_, meaning)) => failed(meaning),
            None if last.is_some() || streamed.is_empty() => failed(NO_ANSWER),
            None => Ending::Completed,
        },
    }
}

/// For a stream that reached its end.
pub fn of_answer(streamed: &str, last: Option<&LastAction>) -> Ending {
    settle(Ok(()), streamed, last)
}

pub fn model_failure(cause: &str) -> Ending {
    let trouble = Trouble::of(cause);
    let cause: String = cause.chars().take(MAX_QUOTED_CHARS).collect();
    if trouble != Trouble::Server {
        Ending::Failed { reason: format!("{} ({cause})", trouble.describe()) }
    } else {
        let remedy = "check that the model server is up, and OpenClaw's settings for it";
        Ending::Error { reason: format!("OpenClaw's call to its model failed ({cause}); {remedy}") }
    }
}

/// The answer alone. The stream runs it together with what was said before each tool call.
pub fn reply<'a>(streamed: &'a str, last: Option<&'a LastAction>) -> &'a str {
    match last {
        Some(LastAction::Said(answer))
            if !answer.trim().is_empty() && streamed.trim_end().ends_with(answer.trim()) =>
        {
            answer.trim()
        }
        _ => streamed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(text: &str) -> Option<LastAction> {
        Some(LastAction::Said(text.to_owned()))
    }

    #[test]
    fn a_stream_that_ends_well_is_not_always_an_answer() {
        let too_long = "400 request (9000 tokens) exceeds the available context size";
        for (streamed, last, expected) in [
            ("", None, NO_ANSWER),
            ("⚠️ Agent couldn't generate a response. Please try again.", None, NO_ANSWER),
            ("Context overflow: prompt too large for the model.", None, OVERFLOW),
            ("Writing.", Some(LastAction::Failed(too_long.to_owned())), OVERFLOW),
            ("Writing.", said(""), NO_ANSWER),
            ("Writing.", Some(LastAction::CalledTool), "the agent abandoned the turn"),
            ("Half an ans", Some(LastAction::RanOutOfTokens), "the answer was cut off"),
        ] {
            let ending = settle(Ok(()), streamed, last.as_ref());
            let is_right =
                matches!(&ending, Ending::Failed { reason } if reason.starts_with(expected));
            assert!(is_right, "{streamed:?} with {last:?} gave {ending:?}");
        }
    }

    #[test]
    fn a_model_may_say_what_the_gateway_says() {
        let answer = "Context overflow is what happens when a prompt is too long.";
        assert_eq!(settle(Ok(()), answer, said(answer).as_ref()), Ending::Completed);
    }

    #[test]
    fn the_log_gives_the_cause_that_the_gateway_hides() {
        let reported = Err(GatewayError::Reported("upstream provider timeout".to_owned()));
        let ending =
            settle(reported, "", Some(&LastAction::Failed("503 Loading model".to_owned())));
        assert!(matches!(ending, Ending::Error { reason } if reason.contains("503 Loading model")));
    }

    #[test]
    fn an_empty_answer_is_no_fault_of_the_host() {
        let reported = Err(GatewayError::Reported("internal error".to_owned()));
        let reason = NO_ANSWER.to_owned();
        assert_eq!(settle(reported, "", said("").as_ref()), Ending::Failed { reason });
    }

    #[test]
    fn the_reply_leaves_out_what_was_said_along_the_way() {
        assert_eq!(reply("Writing.All done.", said("All done.").as_ref()), "All done.");
        assert_eq!(reply("Writing.All done.", None), "Writing.All done.");
    }
}
