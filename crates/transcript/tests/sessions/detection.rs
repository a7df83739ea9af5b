//! Which files are taken for sessions.

use muster_transcript::{Kind, ReadError, SNIFF_BYTES, sniff};

use crate::*;

fn kind(file: impl AsRef<[u8]>) -> Option<Kind> {
    let file = file.as_ref();
    sniff(&file[..file.len().min(SNIFF_BYTES)])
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
    assert_eq!(kind("A line of prose.\n".repeat(20) + OPENCLAW), None);
}
