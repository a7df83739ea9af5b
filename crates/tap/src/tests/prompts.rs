//! How much of a prompt repeats the one before it.

use std::{fs, time::SystemTime};

use axum::http::StatusCode;
use muster_protocol::measure::PREFIX_REUSED;
use serde_json::json;

use super::*;
use crate::{LastPrompts, Prompt, dialect::Dialect};

fn chat(system: &str, said: &[&str]) -> Value {
    let system = json!({"role": "system", "content": system});
    let said = said.iter().map(|text| json!({"role": "user", "content": text}));
    json!({"messages": Vec::from_iter([system].into_iter().chain(said))})
}

/// What they share, the later one's length, and where they part.
fn compare(dialect: Dialect, earlier: &Value, later: &Value) -> (usize, usize, String) {
    let reuse = dialect.read_request(later).prompt.after(&dialect.read_request(earlier).prompt);
    (reuse.shared, reuse.total, reuse.divergence.map(|(at, _)| at.to_string()).unwrap_or_default())
}

#[test]
fn prompts_part_at_their_first_difference_and_not_where_one_ends() {
    let earlier = chat("Né à 09:15.", &["one", "two"]);
    for (later, shared, total, place) in [
        (chat("Né à 09:15.", &["one", "two", "three"]), 19, 24, ""),
        (chat("Né à 09:15.", &["one", "two more"]), 19, 24, ""),
        (chat("Né à 09:15.", &["one"]), 16, 16, ""),
        (chat("Né à 09:15.", &["one", "too"]), 17, 19, "message 3 differs from character 2: `too`"),
        (
            chat("Né á 09:15.", &["one"]),
            4,
            16,
            "the system prompt differs from character 4: `Né á 09:15.`",
        ),
        (chat("Né", &["one"]), 3, 6, "the system prompt differs from character 3: `Né`"),
    ] {
        assert_eq!(compare(Dialect::Chat, &earlier, &later), (shared, total, place.to_owned()));
    }
}

#[test]
fn an_excerpt_is_a_short_line_from_a_little_before_the_difference() {
    let place = |start: &str| {
        let at = |time| chat(&format!("{start}{time}\n{}", "and so on ".repeat(20)), &[]);
        compare(Dialect::Chat, &at("09:15"), &at("14:02")).2
    };
    assert!(place("Be brief.\nIt is ").contains("character 17: `It is 14:02 and so on"));
    let far = place(&"word ".repeat(100));
    assert!(far.contains("501: `…word word word word 14:02 and") && far.ends_with("…`"), "{far}");
}

#[test]
fn tools_come_between_the_system_prompt_and_the_messages() {
    let offering = |names: [&str; 2]| json!({"system": "Be brief.", "tools": names.map(|name| json!({"name": name}))});
    let (shared, _, place) =
        compare(Dialect::Messages, &offering(["a", "b"]), &offering(["b", "a"]));
    assert_eq!(shared, 18);
    assert!(place.starts_with("the list of tools differs from character 10"), "{place}");
}

#[test]
fn what_is_not_in_the_prompt_makes_no_difference() {
    let marked = json!([{"type": "text", "text": "Go.", "cache_control": {"type": "ephemeral"}}]);
    let call = |id| json!({"type": "function_call", "id": id, "call_id": id, "name": "ls", "arguments": "{}"});
    for (dialect, a, b) in [
        (
            Dialect::Messages,
            json!({"system": "Go.", "tools": [{"name": "a"}], "messages": [{"role": "user", "content": "Go."}]}),
            json!({"system": marked, "tools": [{"name": "a", "cache_control": {}}], "messages": [{"role": "user", "content": marked}]}),
        ),
        (
            Dialect::Responses,
            json!({"instructions": "Go.", "input": [call("1")], "prompt_cache_key": "1"}),
            json!({"input": [{"role": "developer", "content": marked}, call("2")], "temperature": 1}),
        ),
    ] {
        let [a, b] = [a, b].map(|body| dialect.read_request(&body).prompt);
        assert_ne!(a, Prompt::default());
        let reuse = b.after(&a);
        assert_eq!((reuse.shared, reuse.divergence), (reuse.total, None));
    }
}

#[tokio::test]
async fn an_action_is_measured_by_the_requests_that_were_taken_up_and_shows_its_greatest_loss() {
    let answered = |request: Value| (request.to_string(), events([json!("[DONE]")]));
    let calls = [
        answered(chat("0123456789", &["aaaaa"])),
        answered(chat("0123456789", &["aaaab"])),
        (chat("01234-----", &["aaaab"]).to_string(), StatusCode::TOO_MANY_REQUESTS.into_response()),
        answered(chat("01234-----", &["aaaab"])),
        answered(chat("01234-----", &["aaabb"])),
    ];
    let tapped = play(observer(), CHAT, calls).await.1.unwrap().tapped;
    assert_eq!(tapped.measures[PREFIX_REUSED], (14.0 + 5.0 + 13.0) / 45.0);
    assert_eq!(tapped.divergence.unwrap().excerpt, "01234-----");
}

#[tokio::test]
async fn a_request_for_a_title_does_not_come_between_those_of_the_conversation() {
    let call = |system: &str, has_tools: bool| {
        let mut request = chat(system, &["Go."]);
        request["tools"] = Vec::from_iter(has_tools.then(|| json!({"name": "ls"}))).into();
        (request.to_string(), events([json!("[DONE]")]))
    };
    let job = || [call("Be brief.", true), call("Name this chat.", false)];
    let (first, _) = play(observer(), CHAT, job()).await;
    let (second, observed) = play(first, CHAT, job()).await;
    assert_eq!(observed.unwrap().tapped.measures[PREFIX_REUSED], 1.0);

    let (toolless, _) = play(second, CHAT, [call("Be kind.", false)]).await;
    assert!(!toolless.last_prompt.unwrap().offers_tools());
}

#[tokio::test]
async fn a_conversation_that_the_server_keeps_is_not_measured() {
    let call = |id: &str| {
        (json!({"previous_response_id": id, "input": id}).to_string(), events([json!("[DONE]")]))
    };
    let tapped = play(observer(), RESPONSES, [call("a"), call("b")]).await.1.unwrap().tapped;
    assert_eq!((tapped.measures.get(PREFIX_REUSED), tapped.divergence), (None, None));
}

#[test]
fn a_kept_prompt_lasts_until_it_is_old_or_damaged() {
    let folder = tempfile::tempdir().unwrap();
    let store = || LastPrompts::new(folder.path().to_owned());
    let only_file = || fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    let prompt = Dialect::Chat.read_request(&chat("Be brief.", &["Go."])).prompt;

    store().keep("old", &prompt).unwrap();
    assert_eq!(store().load("old").as_ref(), Some(&prompt));
    fs::File::open(only_file()).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    store().keep("new", &prompt).unwrap();
    assert_eq!((store().load("old"), store().load("new")), (None, Some(prompt)));
    fs::write(only_file(), "cut").unwrap();
    assert_eq!(store().load("new"), None);
}
