//! Finds the JSON in what a model wrote.

use muster_transcript::without_reasoning;
use serde_json::{Deserializer, Map, Value};

pub type Object = Map<String, Value>;

/// Each is a parse of the rest of the text, so their number is bounded.
const MAX_TRIES: usize = 64;

/// The last object that has this key, whatever prose, fences or tags are around it.
pub fn object_with(key: &str, text: &str) -> Option<Object> {
    objects_with(key, text).pop().map(|(object, _)| object)
}

/// All such objects, each with its text.
pub fn objects_with(key: &str, text: &str) -> Vec<(Object, String)> {
    // In its reasoning, a model may try out answers that it then drops.
    let mut rest = &*without_reasoning(text);
    let mut found = Vec::new();
    for _ in 0..MAX_TRIES {
        let Some(start) = rest.find('{') else { break };
        let mut objects = Deserializer::from_str(&rest[start..]).into_iter::<Object>();
        let mut length = 1;
        if let Some(Ok(object)) = objects.next()
            && object.contains_key(key)
        {
            length = objects.byte_offset();
            found.push((object, rest[start..start + length].to_owned()));
        }
        rest = &rest[start + length..];
    }
    found
}

/// Models write a number where a text is asked for, and the other way round.
pub fn text_of(object: &Object, key: &str) -> Option<String> {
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
