//! Tokens are put together here, so that no scanner takes this file for a leak.

use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use serde_json::{Value, json};

use super::{pass::STRIDE, *};

const VALUE: &str = "n0t \"so\"/plain\\&<é>\tvalue";

fn redactor() -> Redactor {
    Redactor::new([VALUE, "hunter2", "swordfish", "swordfish-and-chips\n"].map(String::from))
}

fn noise(length: usize) -> String {
    "aB3dE6f0".chars().cycle().take(length).collect()
}

fn key(label: &str, headers: &str) -> String {
    let line = format!("{}+/\n", noise(62));
    format!("-----BEGIN {label}-----\n{headers}{line}{line}Zm9v==\n-----END {label}-----")
}

fn secrets() -> Vec<String> {
    let starts = "ghp_ ghs_ github_pat_ sk- sk-proj- sk-ant-api03- xoxb-12- AIza ya29. hf_ npm_ \
                  glpat- muster_ eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOjF9.";
    let mut secrets: Vec<_> =
        starts.split(' ').map(|start| format!("{start}{}", noise(64))).collect();
    secrets.extend([
        format!("AKIA{}", noise(16).to_uppercase()),
        key("PRIVATE KEY", ""),
        key("RSA PRIVATE KEY", "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00FF\n\n"),
        VALUE.to_owned(),
        "swordfish-and-chips".to_owned(),
    ]);
    secrets
}

#[test]
fn a_secret_goes_from_plain_text_and_from_json_nested_twice() {
    let redactor = redactor();
    let once = |text: &str| json!({"text": text}).to_string();
    for secret in secrets() {
        for before in ["", "key=", "line\n", "\t", "\x01", "\x1b[1;32m", "a%3D", "é"] {
            let [plain, expected] = [&secret, REDACTED].map(|it| format!("{before}{it}\"\nnext"));
            assert_eq!(redactor.text(&plain), expected);
            assert_eq!(redactor.text(&once(&plain)), once(&expected));
            assert_eq!(redactor.text(&once(&once(&plain))), once(&once(&expected)));
        }
    }
}

#[test]
fn a_value_goes_however_it_is_encoded() {
    let redactor = redactor();
    for spelling in [
        "n0t%20%22so%22%2Fplain%5C%26%3C%C3%A9%3E%09value",
        "n0t+%22so%22/plain%5c%26%3c%c3%a9%3e%09value",
        r#"n0t \"so\"\/plain\\\u0026\u003c\u00E9\u003e\tvalue"#,
        r"n0t &quot;so&#34;/plain\&amp;&lt;&#xE9;&gt;&#9;value",
        "n0t \"\"so\"\"/plain\\&<é>\tvalue",
    ] {
        assert_eq!(redactor.text(&format!("<{spelling}>")), "<[REDACTED]>");
    }
}

#[test]
fn a_secret_goes_from_utf_16_and_the_text_around_it_stays_readable() {
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let wide = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(order));
        for (secret, lead) in secrets().iter().zip(["\u{feff}", ""].iter().cycle()) {
            let mut redacted = Vec::new();
            let printed = wide(&format!("{lead}Größe: {secret} and more"));
            redactor().reader(&printed[..]).read_to_end(&mut redacted).unwrap();
            assert_eq!(redacted, wide(&format!("{lead}Größe: {REDACTED} and more")), "{secret}");
        }
    }
}

#[test]
fn a_secret_goes_though_a_part_of_it_is_coloured() {
    let printed = "key \x1b[01;31m\x1b[Ksword\x1b[m\x1b[Kfish!";
    let expected = "key \x1b[01;31m\x1b[K[REDACTED]!";
    assert_eq!(redactor().text(printed), expected);
    assert_eq!(redactor().text(&json!(printed).to_string()), json!(expected).to_string());
}

#[test]
fn only_the_secret_part_of_a_credential_goes() {
    let (redactor, token) = (redactor(), noise(40));
    for (plain, expected) in [
        ("Authorization: Bearer open-sesame\r\n", "Authorization: Bearer [REDACTED]\r\n"),
        (&format!("<a h='Bearer {token}=='/>"), "<a h='Bearer [REDACTED]'/>"),
        ("1,postgres://me:p@ss$1@db/x,2", "1,postgres://me:[REDACTED]@db/x,2"),
        ("<u>redis://:a&amp;b@cache</u>", "<u>redis://:[REDACTED]@cache</u>"),
        (&format!("https://ghp_{token}:x@git"), "https://[REDACTED]:[REDACTED]@git"),
        (&format!("\"{}\", \"b\"", &key("PRIVATE KEY", "")[..120]), "\"[REDACTED]\", \"b\""),
    ] {
        assert_eq!(redactor.text(plain), expected);
    }
}

#[test]
fn an_escape_keeps_its_letter() {
    let plain = json!(format!("\npm_{}", noise(36))).to_string();
    let redacted: Value = serde_json::from_str(&redactor().text(&plain)).unwrap();
    assert_eq!(redacted, "\n[REDACTED]");
}

#[test]
fn ordinary_text_is_left_alone() {
    let redactor = redactor();
    for text in [
        "hunter2 is too short",
        "the bearer responsibilities of Authorization: Bearer $TOKEN",
        "sk-learn-is-a-library-with-a-rather-long-name npm_config_cache hf_hub_download",
        "http://localhost:8080/a@b ssh://git@host:22 http://host:80,me@example.com",
        "https://me:${PASSWORD}@host https://fonts.example/css?family=Inter:wght@400",
        "from -----BEGIN PRIVATE KEY----- to -----END PRIVATE KEY-----",
        &format!("task-{0} /9jAKIA{0}", noise(48)),
        &key("PUBLIC KEY", ""),
    ] {
        assert_eq!(redactor.text(text), text);
    }
    assert_eq!(redactor.bytes(b"\xff\0\xc3"), b"\xff\0\xc3");
}

#[test]
fn a_value_longer_than_any_token_goes_whole() {
    let (value, before) =
        (noise(2 * MAX_TOKEN_BYTES).replacen('a', "z", 1), " ".repeat(STRIDE - 1));
    let redacted = Redactor::new([value.clone()]).text(&format!("{before}{value}{before}"));
    assert!(redacted == format!("{before}{REDACTED}{before}"));
}

fn jumble() -> impl Strategy<Value = String> {
    let glue = [" ", "\n", "\\", "\"", "x", "-", ".", "://", ":", "@", "Bearer ", REDACTED];
    let piece = prop_oneof![select(secrets()), select(glue.map(String::from).to_vec())];
    prop::collection::vec(piece, 0..12).prop_map(|pieces| pieces.concat())
}

fn config(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(3);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

#[test]
fn redacting_again_changes_nothing_and_json_stays_valid() {
    let redactor = redactor();
    proptest!(config(512), |(plain in jumble())| {
        let redacted = redactor.text(&plain);
        prop_assert_eq!(&redactor.text(&redacted), &redacted);

        let redacted = redactor.text(&json!([plain, plain]).to_string());
        prop_assert!(serde_json::from_str::<[String; 2]>(&redacted).is_ok(), "{}", redacted);
    });
}

#[test]
fn neither_chunks_nor_windows_change_the_result() {
    let redactor = redactor();
    proptest!(config(16), |(plain in jumble(), shift in 0..200usize, chunk in 1..5000usize)| {
        let (before, after) = (" ".repeat(STRIDE - shift), " ".repeat(MAX_TOKEN_BYTES + 200));
        let expected = format!("{before}{}{after}", redactor.text(&plain)).into_bytes();
        let plain = format!("{before}{plain}{after}").into_bytes();

        let mut stream = redactor.stream();
        let mut pushed: Vec<_> = plain.chunks(chunk).flat_map(|it| stream.push(it)).collect();
        pushed.extend(stream.finish(&[]));
        prop_assert!(pushed == expected);

        let (mut pulled, (start, end)) = (Vec::new(), plain.split_at(chunk));
        redactor.reader(start.chain(end)).read_to_end(&mut pulled)?;
        prop_assert!(pulled == expected);
    });
}
