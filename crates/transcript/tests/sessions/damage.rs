//! Damage costs what it touches and nothing more.

use muster_transcript::{MAX_LINE_BYTES, MAX_NESTING, sniff};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

use crate::*;

#[test]
fn damage_is_counted_and_costs_no_other_line() {
    let zeros = "\0".repeat(9000);
    for log in JSONL {
        let (header, rest) = log.split_once('\n').unwrap();
        let (most, last) = log.trim_end().rsplit_once('\n').unwrap();
        let torn = &last[..30];
        for damaged in [
            log[5..].to_owned(),
            format!("{log}{torn}"),
            format!("{most}\n{torn}{last}"),
            format!("{most}{last}"),
            format!("{zeros}{log}"),
            log.replace('\n', &zeros[..100]),
            format!("{header}\n{}\n{rest}", "{\"a\":".repeat(100 * MAX_NESTING)),
        ] {
            assert_eq!(
                session(&damaged),
                Session { damaged_lines: 1, ..session(log) },
                "{damaged}"
            );
        }
    }
}

#[test]
fn an_overlong_line_costs_no_other() {
    let log = prompt(&"x".repeat(MAX_LINE_BYTES)) + OPENCLAW;
    assert_eq!(session(log), Session { damaged_lines: 1, ..session(OPENCLAW) });
}

#[test]
fn odd_text_keeps_its_line() {
    for log in ALL {
        let odd = log.replace("Build a café page", r"a\ud83d b\u0000c \\u0000 ~");
        let odd: Vec<u8> = odd.bytes().map(|byte| if byte == b'~' { 0xff } else { byte }).collect();
        let session = session(odd);
        assert_eq!(prompts(&session), ["a\u{fffd} b c \\u0000 \u{fffd}", "Now add the menu"]);
        assert_eq!(session.damaged_lines, log.matches("café").count());
    }
}

#[test]
fn a_cut_atif_document_keeps_the_steps_before_the_cut() {
    let cut = session(&ATIF[..ATIF.find("Now add").unwrap()]);
    assert_eq!((&cut.turns[..], cut.damaged_lines), (&session(ATIF).turns[..1], 1));
}

#[test]
fn damage_in_an_atif_step_costs_no_other_step() {
    let zeros = "\0".repeat(9000);
    for damage in [zeros.as_str(), "", r#"","#] {
        let damaged = session(ATIF.replace(r#"text: ]}""#, damage));
        assert_eq!(damaged, Session { damaged_lines: 1, ..session(ATIF) });
    }
}

/// Replaces stretches of a file, mostly with what matters to JSON.
pub fn edits() -> impl Strategy<Value = Vec<(Index, usize, Vec<u8>)>> {
    let byte = prop_oneof![any::<u8>(), prop::sample::select(&b"{}[]\"\\,:\n\0u9-"[..])];
    prop::collection::vec((any::<Index>(), 0..40_usize, prop::collection::vec(byte, 0..6)), 1..8)
}

pub fn edited(file: &[u8], edits: Vec<(Index, usize, Vec<u8>)>) -> Vec<u8> {
    let mut file = file.to_vec();
    for (at, length, bytes) in edits {
        let start = at.index(file.len() + 1);
        file.splice(start..file.len().min(start + length), bytes);
    }
    file
}

pub fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_mutation_panics_a_reader_or_gives_unsafe_text(edits in edits()) {
        for log in ALL {
            let log = edited(log.as_bytes(), edits.clone());
            sniff(&log);
            for turn in read(&log[..]).iter().flat_map(|session| &session.turns) {
                prop_assert!(!turn.prompt.contains(char::is_control));
                for call in &turn.calls {
                    prop_assert!((1..=turn.model_rounds).contains(&call.model_round));
                    prop_assert!(!call.arguments.contains(char::is_control));
                }
            }
        }
    }

    #[test]
    fn what_follows_any_damage_is_still_read(edits in edits()) {
        for log in JSONL {
            // Under other ids, or what follows would be taken for a repeat.
            let earlier = log.replace(r#"id":""#, r#"id":"old-"#);
            let damaged = [&edited(earlier.as_bytes(), edits.clone()), &b"\n"[..], log.as_bytes()];
            prop_assert_eq!(session(damaged.concat()).turns.pop(), session(log).turns.pop());
        }
    }
}
