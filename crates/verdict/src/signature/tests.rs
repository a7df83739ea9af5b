//! Pins what masking returns, because configs hold it.

use super::*;

const MASKED: &[(&str, &str)] = &[
    ("commit 3fa9c1e is not installed", "commit <hex> is not installed"),
    ("commit 3459012 is not installed", "commit <hex> is not installed"),
    ("sha256:9f86d081884c7d659a2feaa0c55ad015 differs", "sha256:<hex> differs"),
    ("no MARKER_9F3A11C2 or marker-abcdefab", "no MARKER_<hex> or marker-<hex>"),
    ("job_550e8400-e29b-41d4-a716-446655440000 lost", "job_<uuid> lost"),
    ("2026-03-04T05:06:07.123Z stopped", "<time> stopped"),
    ("at 2026-03-04 05:06:07+02:00: stopped", "at <time>: stopped"),
    ("since Wed, 04 Mar 2026 05:06:07 GMT", "since <time>"),
    ("since Wed Mar  4 05:06:07 UTC 2026", "since <time>"),
    ("[05:06:07] stopped at 1772600767123", "[<time>] stopped at <time>"),
    ("no run_2026-03-04.log or 20260304T050607Z.log", "no run_<time>.log or <time>.log"),
    ("timed out after 30s", "timed out after <duration>"),
    ("timed out after 1m 30s 5ms", "timed out after <duration>"),
    ("took 2m3.5s, not 250 ms or 3 seconds", "took <duration>, not <duration> or <duration>"),
    ("ECONNREFUSED 127.0.0.1:11434", "ECONNREFUSED <addr>:<port>"),
    ("ECONNREFUSED [::1]:8080", "ECONNREFUSED <addr>:<port>"),
    ("ECONNREFUSED ::1:8080", "ECONNREFUSED <addr>:<port>"),
    ("EADDRINUSE :::3000", "EADDRINUSE :::<port>"),
    ("no route to fe80::1ff:fe23:4567", "no route to <addr>"),
    ("http://localhost:4312/v1/chat gave 503", "http://<addr>:<port>/v1/chat gave 503"),
    ("https://example.com:8443/a/b gave 404", "https://example.com:<port>/a/b gave 404"),
    ("port 5432 is held by pid 77", "port <port> is held by pid <pid>"),
    ("(node:4121) Warning", "(node:<pid>) Warning"),
    ("segfault at 0x7ffd5e8c3a40", "segfault at <addr>"),
    (
        "thread 'main' (812) panicked at src/main.rs:12:5",
        "thread 'main' (<pid>) panicked at src/main.rs:<line>",
    ),
    ("app.ts(12,5): error TS2304", "app.ts:<line>: error TS2304"),
    (r#"File "/srv/app/run.py", line 40"#, r#"File "run.py", line <line>"#),
    ("cannot read /home/ci/work/index.html", "cannot read index.html"),
    ("cannot list /home/ci/work/", "cannot list work/"),
    (r#"open "C:\\work\\a.json" failed"#, r#"open "a.json" failed"#),
    ("cannot read ~/work/index.html", "cannot read index.html"),
    (r"cannot read C:\Users\ci\work\index.html", "cannot read index.html"),
    (r"cannot read C:\Program Files\App\index.html", "cannot read index.html"),
    ("cannot read C:/work/index.html", "cannot read index.html"),
    ("open '/Library/Application Support/App/a.json'", "open 'a.json'"),
    ("at run (file:///srv/app/main.mjs:3:14)", "at run (main.mjs:<line>)"),
    ("copy /srv/a/in.txt to /srv/b/out.txt", "copy in.txt to out.txt"),
    ("rmdir '/tmp/build-Ab3xYz' and /tmp/out.txt", "rmdir '<tmp>' and out.txt"),
    ("no /tmp/.tmpAb3xYz/out.txt", "no out.txt"),
    ("no /tmp/.tmpAb3xYz, /tmp/tmp.Zq81LmPw0a or /tmp/tmpk2_9xq1z", "no <tmp>, <tmp> or <tmp>"),
    ("  \x1b[31merror\x1b[0m:\r\n\tno reply\n", "error: no reply"),
];

const KEPT: &[&str] = &[
    "",
    "exit status 137",
    "process exited with status 1",
    "exit code 0xC0000005",
    "HTTP 429 at step 3 of 12",
    "error[E0432]: unresolved import `std::fs::read`",
    "expected 4 items, found 5",
    "the facade was defaced",
    "src/pages/index.html is missing",
    "POST /api/orders/new gave 500",
    "unknown command /reset",
    "3/4 checks passed, read and/or write",
    "qwen3:8b needs version 1.12.3",
    "réponse vide: 応答がありません",
];

#[test]
fn what_varies_is_masked() {
    for (message, expected) in MASKED {
        assert_eq!(mask(message), *expected);
    }
}

#[test]
fn what_tells_failures_apart_is_kept() {
    for message in KEPT {
        assert_eq!(mask(message), *message);
    }
}

#[test]
fn masking_a_signature_changes_nothing() {
    for (_, signature) in MASKED {
        assert_eq!(mask(signature), *signature);
    }
}

#[test]
fn a_long_message_is_cut_after_masking() {
    let message = |folder: &str| format!("/{folder}/a.txt {}", "é".repeat(100_000));
    assert_eq!(mask(&message("srv")), mask(&message("a/much/longer/folder")));
    assert_eq!(mask(&message("srv")).chars().count(), MAX_LENGTH);
}
