//! Each limit gives a refusal that names it.

use std::io::{self, ErrorKind, Read};

use muster_transcript::{
    MAX_LINE_BYTES, MAX_LINES, MAX_LOG_BYTES, MAX_NESTING, decompress, measure,
};

use crate::{compression::zstd, *};

fn refusal(log: impl Read) -> String {
    read(log).unwrap_err().to_string()
}

#[test]
fn a_compression_bomb_is_refused() {
    let bomb = zstd(&vec![b'x'; 1 << 20]).repeat((MAX_LOG_BYTES >> 20) as usize + 1);
    let error = io::copy(&mut decompress(&bomb[..]).unwrap(), &mut io::sink()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::FileTooLarge);
    assert!(error.to_string().contains("512 MiB"), "{error}");
}

#[test]
fn an_endless_log_is_refused() {
    assert!(refusal(io::repeat(b'x')).contains("512 MiB"));
    assert!(refusal(io::repeat(b'\n')).contains(&MAX_LINES.to_string()));
}

#[test]
fn measuring_refuses_what_reading_would_and_gives_a_remedy() {
    for (byte, limit) in [(b'x', "512 MiB".to_owned()), (b'\n', format!("{MAX_LINES} lines"))] {
        let refusal = measure(io::repeat(byte)).unwrap_err().to_string();
        assert!(refusal.ends_with(&format!("{limit}; split it")), "{refusal}");
    }
    measure(OPENCLAW.as_bytes()).unwrap();
}

#[test]
fn a_log_of_too_many_turns_is_refused() {
    let log = prompt("").repeat(Session::MAX_ITEMS + 1);
    assert!(refusal(log.as_bytes()).contains(&Session::MAX_ITEMS.to_string()));
}

#[test]
fn a_log_with_nothing_within_the_limits_is_refused() {
    assert!(refusal(prompt(&"x".repeat(MAX_LINE_BYTES)).as_bytes()).contains("16 MiB"));

    let deep = "[".repeat(100 * MAX_NESTING);
    let atif = format!(r#"{{"schema_version":"ATIF-v1.0","steps":[{{"message":{deep}"#);
    for log in [&deep, &atif] {
        assert!(refusal(log.as_bytes()).contains(&format!("{MAX_NESTING} levels")));
    }
    assert_eq!(session(prompt(&deep)).damaged_lines, 0, "brackets in a string do not nest");
}

#[test]
fn a_huge_session_keeps_shorter_excerpts_of_its_later_turns() {
    let text = "😀".repeat(200);
    let session = session(prompt(&text).repeat(11_000));
    assert_eq!(session.turns[0].prompt, text);
    assert_eq!(session.turns[10_999].prompt, "😀".repeat(13) + "…");
}
