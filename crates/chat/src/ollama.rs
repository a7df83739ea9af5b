//! Finds out that Ollama has cut a prompt. It drops what does not fit the context and answers as
//! if all were well, so the only sign is its count of the prompt's tokens.

use std::mem::{Discriminant, discriminant};

use serde_json::Value;

use crate::{Error, Message, Model, Reply, Tool};

pub const OLLAMA_FINGERPRINT: &str = "fp_ollama";
/// Few texts have more tokens than one for so many bytes.
const BYTES_PER_TOKEN: u64 = 3;

/// One for each conversation.
#[derive(Default)]
pub struct CutDetector {
    /// The last prompt that arrived whole.
    last: Option<Prompt>,
}

struct Prompt {
    /// Each is at least one token. Tools are left out, since a template may not show them.
    words: u64,
    bytes: u64,
    tools: usize,
    /// Some templates show the tools only after a message of the user's.
    last_role: Option<Discriminant<Message>>,
    counted: u64,
}

impl CutDetector {
    /// An overflow if `reply` was not made from all of `messages`.
    pub async fn check(
        &mut self,
        model: &Model,
        messages: &[Message],
        tools: &[Tool],
        reply: &Reply,
    ) -> Result<(), Error> {
        let counted = reply.tokens.input;
        if reply.fingerprint.as_deref() != Some(OLLAMA_FINGERPRINT) || counted == 0 {
            return Ok(());
        }
        let prompt = Prompt::new(messages, tools, counted);
        let context = context_length(model).await;
        let is_cut = counted < prompt.words
            || context.is_some_and(|context| counted + 1 >= context)
            || self.last.as_ref().is_some_and(|last| prompt.lacks_some_of(last, context));
        if !is_cut {
            self.last = Some(prompt);
            return Ok(());
        }
        let context = context.map(|length| format!(" to fit a context of {length}"));
        Err(Error::ContextOverflow(format!(
            "Ollama silently cut the prompt{}, and kept {counted} tokens; raise OLLAMA_CONTEXT_LENGTH",
            context.unwrap_or_default(),
        )))
    }
}

impl Prompt {
    fn new(messages: &[Message], tools: &[Tool], counted: u64) -> Self {
        let arguments = messages.iter().flat_map(Message::calls).map(|call| call.sound_arguments());
        let texts = messages.iter().map(Message::text);
        Self {
            words: texts.clone().map(|text| text.split_whitespace().count() as u64).sum(),
            bytes: texts.chain(arguments).map(|text| text.len() as u64).sum(),
            tools: tools.len(),
            last_role: messages.last().map(discriminant),
            counted,
        }
    }

    /// Whether it adds to `earlier`, and its count has not grown by as much.
    fn lacks_some_of(&self, earlier: &Self, context: Option<u64>) -> bool {
        let Some(added) = self.bytes.checked_sub(earlier.bytes) else { return false };
        let may_be_cut = match context {
            Some(context) => earlier.counted + added / BYTES_PER_TOKEN > context,
            None => self.last_role == earlier.last_role,
        };
        let least = earlier.counted + self.words.saturating_sub(earlier.words);
        self.tools == earlier.tools && may_be_cut && self.counted < least
    }
}

/// That with which the model is loaded now.
async fn context_length(model: &Model) -> Option<u64> {
    let loaded = model.get_beside("/api/ps").await?;
    loaded_in_ollama(&loaded, model.name())?["context_length"].as_u64()
}

/// The entry for `model` in the answer to `/api/ps`.
pub fn loaded_in_ollama<'a>(loaded: &'a Value, model: &str) -> Option<&'a Value> {
    let is_named = |name: &str| name == model || name.strip_suffix(":latest") == Some(model);
    loaded["models"].as_array()?.iter().find(|it| it["name"].as_str().is_some_and(is_named))
}
