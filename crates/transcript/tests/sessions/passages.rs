//! A few texts of a log, at length.

use muster_transcript::{Part, Passages, Subagent, read_passages, read_whole};

use crate::*;

const NONE: [Subagent<&[u8]>; 0] = [];

/// An older Codex wraps what a command printed in JSON, which a reader is spared.
fn printed(output: String) -> String {
    let wrapper: serde_json::Value = serde_json::from_str(&output).unwrap_or_default();
    match wrapper["output"].as_str() {
        Some(printed) if wrapper["metadata"].is_object() => printed.to_owned(),
        _ => output,
    }
}

#[test]
fn passages_are_what_the_whole_log_has_in_their_places() {
    for log in ALL {
        let (session, whole) = (session(log), read_whole(log.as_bytes()).unwrap());
        let passage = |part| read_passages(log.as_bytes(), NONE, [part]).unwrap().take(part);

        for (turn, texts) in whole.turns.iter().enumerate() {
            assert_eq!(passage(Part::Prompt(turn)), texts.prompt);
            let mut said = (0..=texts.calls.len()).map(|index| passage(Part::Said(turn, index)));
            let last = said.rfind(|text| !text.is_empty()).unwrap_or_default();
            assert!(last.ends_with(&session.turns[turn].answer), "{last}");
            for (index, call) in texts.calls.iter().enumerate() {
                let output = call.result.as_ref().map(|result| result.unwrapped().text());
                assert_eq!(passage(Part::Arguments(turn, index)), call.unwrapped());
                assert_eq!(passage(Part::Output(turn, index)), printed(output.unwrap_or_default()));
            }
        }
    }
}

#[test]
fn only_what_was_asked_for_is_kept_and_that_is_cut_between_characters() {
    let log = prompt("first") + &prompt(&"€".repeat(Passages::MAX_BYTES));

    let mut passages = read_passages(log.as_bytes(), NONE, [Part::Prompt(1)]).unwrap();

    assert_eq!(passages.take(Part::Prompt(0)), "");
    assert_eq!(passages.take(Part::Prompt(1)), "€".repeat(Passages::MAX_BYTES / 3) + "…");
}
