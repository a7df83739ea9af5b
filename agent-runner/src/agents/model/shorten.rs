//! Makes a conversation shorter when it no longer fits the model's context.
//!
//! Only tool results and the long texts in calls lose anything. Files can be read again, whereas
//! what the owner asked cannot.

use muster_chat::Message;
use muster_protocol::prose::for_each_text;
use serde_json::Value;

/// How many bytes of each text are kept: in the newest round, and in the rounds before it.
#[derive(Clone, Copy)]
pub struct Cut {
    newest: usize,
    older: usize,
}

/// In the order in which they are tried.
pub const CUTS: [Cut; 2] =
    [Cut { newest: usize::MAX, older: 400 }, Cut { newest: 1600, older: 100 }];

impl Cut {
    /// Whether anything got shorter.
    pub fn apply(self, messages: &mut [Message]) -> bool {
        let newest =
            messages.iter().rposition(|message| !matches!(message, Message::Result { .. }));
        let mut is_shorter = false;
        for (index, message) in messages.iter_mut().enumerate() {
            let kept = if Some(index) >= newest { self.newest } else { self.older };
            match message {
                Message::Result { text, .. } => is_shorter |= shorten(text, kept),
                Message::Assistant { calls, .. } => {
                    for call in calls {
                        if let Ok(mut arguments) = call.object().map(Value::Object)
                            && shorten_texts(&mut arguments, kept)
                        {
                            (call.arguments, is_shorter) = (arguments.to_string(), true);
                        }
                    }
                }
                Message::System(_) | Message::User(_) => {}
            }
        }
        is_shorter
    }
}

fn shorten_texts(value: &mut Value, kept: usize) -> bool {
    let mut is_shorter = false;
    for_each_text(value, &mut |text| is_shorter |= shorten(text, kept));
    is_shorter
}

/// Leaves out the middle, since a result begins with what happened and ends with what to do.
pub fn shorten(text: &mut String, kept: usize) -> bool {
    const NOTE: &str = "\n[...left out...]\n";
    if text.len() <= kept.saturating_add(NOTE.len()) {
        return false;
    }
    let middle = text.floor_char_boundary(kept / 2)..text.ceil_char_boundary(text.len() - kept / 2);
    text.replace_range(middle, NOTE);
    true
}

#[cfg(test)]
mod tests {
    use muster_chat::ToolCall;
    use serde_json::json;

    use super::*;

    fn round(content: &str) -> [Message; 2] {
        let arguments = json!({"id": "write", "args": {"path": "a.txt", "content": content}});
        let call = ToolCall { arguments: arguments.to_string(), ..ToolCall::default() };
        let result = call.result(content);
        [Message::Assistant { text: String::new(), calls: vec![call] }, result]
    }

    #[test]
    fn older_rounds_go_first_and_the_prompt_stays_whole() {
        let long = "é\"".repeat(2000);
        let mut messages = vec![Message::User(long.clone())];
        messages.extend([round(&long), round(&long)].concat());
        let sizes = |messages: &[Message]| -> Vec<usize> {
            let size = |message: &Message| match message.calls() {
                [call] => call.object().unwrap()["args"]["content"].as_str().unwrap().len(),
                _ => message.text().len(),
            };
            messages.iter().map(|message| size(message) / 100).collect()
        };

        assert!(CUTS[0].apply(&mut messages));
        assert_eq!(sizes(&messages), [60, 4, 4, 60, 60]);
        assert!(!CUTS[0].apply(&mut messages));
        assert!(CUTS[1].apply(&mut messages));
        assert_eq!(sizes(&messages), [60, 1, 1, 16, 16]);
        assert_eq!(messages[1].calls()[0].object().unwrap()["args"]["path"], "a.txt");
    }
}
