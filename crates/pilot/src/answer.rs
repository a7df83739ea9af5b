//! Finds the JSON in what a model wrote.

use serde_json::{Deserializer, Map, Value};

pub(crate) type Object = Map<String, Value>;

const THINKING_ENDS: [&str; 3] = ["</think>", "</thinking>", "</reasoning>"];
const THINKING_STARTS: [&str; 3] = ["<think>", "<thinking>", "<reasoning>"];

/// Each is a parse of the rest of the text, so their number is bounded.
const MAX_TRIES: usize = 64;

/// The text without the model's thoughts, in which it may try out answers that it then drops.
pub(crate) fn spoken(text: &str) -> &str {
    // Some chat templates write the opening tag themselves.
    let ends = THINKING_ENDS.iter().filter_map(|tag| Some(text.rfind(tag)? + tag.len()));
    let rest = &text[ends.max().unwrap_or(0)..];
    let unfinished = THINKING_STARTS.iter().filter_map(|tag| rest.find(tag)).min();
    rest[..unfinished.unwrap_or(rest.len())].trim()
}

/// The last object that has this key, whatever prose, fences or tags are around it.
pub(crate) fn object_with(key: &str, text: &str) -> Option<Object> {
    let mut rest = spoken(text);
    let mut found = None;
    for _ in 0..MAX_TRIES {
        let Some(start) = rest.find('{') else { break };
        let mut objects = Deserializer::from_str(&rest[start..]).into_iter::<Object>();
        let mut length = 1;
        if let Some(Ok(object)) = objects.next()
            && object.contains_key(key)
        {
            length = objects.byte_offset();
            found = Some(object);
        }
        rest = &rest[start + length..];
    }
    found
}

/// Models write a number where a text is asked for, and the other way round.
pub(crate) fn text_of(object: &Object, key: &str) -> Option<String> {
    match object.get(key)? {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decision(text: &str) -> Option<String> {
        text_of(&object_with("decision", text)?, "decision")
    }

    #[test]
    fn an_answer_is_found_in_prose_fences_and_wrappers() {
        for text in [
            r#"{"decision": "fail"}"#,
            "Here {it} is:\n```json\n{\"decision\": \"fail\", \"reason\": \"a } b\"}\n```\nBye",
            r#"<tool_call>{"name": "verdict", "arguments": {"decision": "fail"}}</tool_call>"#,
            r#"Not {"decision": "pass"} but {"decision": "fail"}"#,
        ] {
            assert_eq!(decision(text).as_deref(), Some("fail"), "{text}");
        }
    }

    #[test]
    fn a_thought_is_no_answer() {
        let tried = r#"perhaps {"decision": "pass"}"#;
        assert_eq!(decision(&format!("<think>{tried}</think> no")), None);
        assert_eq!(decision(&format!("<think>{tried}")), None);
        let answered = format!(r#"{tried}</think>{{"decision": "fail"}}"#);
        assert_eq!(decision(&answered).as_deref(), Some("fail"));
    }

    #[test]
    fn half_an_object_is_no_answer() {
        assert_eq!(decision(r#"{"decision": "pass", "reason": "cut sh"#), None);
        assert_eq!(decision(&"{".repeat(100_000)), None);
    }
}
