//! Which files are taken for sessions.

use std::io;

use muster_transcript::{Kind, ReadError, SNIFF_BYTES, Start};

use crate::*;

fn kind(file: impl AsRef<[u8]>) -> Option<Kind> {
    Start::read(&mut file.as_ref()).unwrap().kind()
}

#[test]
fn a_log_is_recognised_however_it_begins() {
    let zeros = "\0".repeat(9000);
    for log in ALL {
        assert_eq!(kind(log), Some(Kind::Session), "{log}");
        assert_eq!(kind(format!("{zeros}{}", &log[40..])), Some(Kind::Session), "{log}");
    }
    for log in JSONL {
        assert_eq!(kind(&log[5..]), Some(Kind::Session), "{log}");
    }
    assert_eq!(kind(format!("{}\n{CODEX}", "x".repeat(1 << 20))), Some(Kind::Session));
}

#[test]
fn a_first_line_is_recognised_by_as_much_of_it_as_is_seen() {
    let long = "x".repeat(SNIFF_BYTES);
    for log in [OPENCLAW, EXPORT, CLAUDE_CODE, CODEX] {
        let line = log.lines().find(|line| line.contains("café")).unwrap();
        assert_eq!(kind(line.replace("café", &long)), Some(Kind::Session), "{line}");
    }
}

#[test]
fn a_log_saved_on_windows_reads_the_same() {
    for log in ALL {
        let windows = format!("\u{feff}{}", log.trim_end().replace('\n', "\r\n\r\n"));
        let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect();
        for saved in
            [windows.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
        {
            assert_eq!(kind(&saved), Some(Kind::Session), "{log}");
            assert_eq!(session(&saved), session(log));
        }
    }
}

#[test]
fn sidecars_and_unrelated_files_are_not_sessions() {
    for file in [
        "",
        "hello\n",
        "[1, 2, 3]",
        r#"{"traceSchema":"openclaw-trajectory","source":"runtime","type":"tool.result"}"#,
        r#"{"traceSchema":"openclaw-trajectory-pointer","sessionId":"s"}"#,
        r#"{"agent:main:main":{"sessionId":"s","sessionFile":"s.jsonl"}}"#,
        r#"{"header":{"type":"session","version":4},"entries":["[Truncated]"]}"#,
        r#"{"hook":"before","event":{"toolName":"write"}}"#,
        r#"{"type":"message","message":"disk full"}"#,
        r#"{"type":"session","id":7,"visitor":"anonymous"}"#,
        r#"{"type":"user","name":"root"}"#,
        r#"{"schema_version":"1.0","steps":[]}"#,
    ] {
        assert_eq!(kind(file), None, "{file}");
        assert!(matches!(read(file.as_bytes()), Err(ReadError::UnknownFormat)), "{file}");
    }
}

#[test]
fn a_text_that_quotes_a_log_is_not_one() {
    let entry = prompt("hello");
    for text in [
        format!("# Notes\nwe saw\n```\n{entry}```\n"),
        format!("we saw\n{entry}"),
        format!("{}```\n{OPENCLAW}```\n", "A line of prose.\n".repeat(20)),
    ] {
        assert_eq!(kind(&text), None, "{text}");
    }
}

#[test]
fn a_short_torn_log_is_recognised() {
    let entry = prompt("hello");
    let garbage = "garbage\n".repeat(10);
    for log in [format!("{}{entry}{}", &entry[5..], &entry[..9]), format!("{entry}{garbage}")] {
        assert_eq!(kind(&log), Some(Kind::Session), "{log}");
    }
}

#[test]
fn a_log_is_recognised_after_many_lines_of_garbage() {
    for log in JSONL {
        assert_eq!(kind("garbage\n".repeat(100) + log), Some(Kind::Session), "{log}");
    }
}

#[test]
fn leading_zeros_hide_no_log_and_are_given_back() {
    let zeros = "\0".repeat(SNIFF_BYTES * 3 / 2 + 1);
    for log in [OPENCLAW, ATIF] {
        let file = format!("{zeros}{log}");
        let mut rest = file.as_bytes();
        let start = Start::read(&mut rest).unwrap();
        assert_eq!((start.kind(), start.is_blank()), (Some(Kind::Session), false));
        assert!(io::read_to_string(start.chain(rest)).unwrap() == file);
        assert_eq!(session(&file).turns, session(log).turns);
    }
    for blank in ["", &zeros] {
        assert!(Start::read(&mut blank.as_bytes()).unwrap().is_blank());
    }
}

#[test]
fn a_log_that_its_first_line_tells_is_not_held_in_memory_and_is_given_back() {
    let file = OPENCLAW.repeat(SNIFF_BYTES / OPENCLAW.len());
    let mut rest = file.as_bytes();
    let start = Start::read(&mut rest).unwrap();
    assert_eq!(start.kind(), Some(Kind::Session));
    assert!(start.bytes().len() < file.len() / 10);
    assert!(io::read_to_string(start.chain(rest)).unwrap() == file);
}
