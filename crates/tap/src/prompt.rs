//! A request as a chat template would lay it out, and how much of it a server could reuse.

use muster_protocol::{evidence::Divergence, prose};
use serde::{Deserialize, Serialize};

/// How much of an excerpt comes before the difference, at most.
const LEAD_CHARS: usize = 20;
const EXCERPT_CHARS: usize = 60;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prompt {
    system: String,
    tools: String,
    /// How many of the request's messages went into `system`.
    system_messages: usize,
    /// Each with its role.
    messages: Vec<(String, String)>,
}

/// A prompt against the one before it. Lengths are in bytes of text.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Reuse {
    pub shared: usize,
    pub total: usize,
    /// With how much more could have been shared. Absent if one only adds to the other.
    pub divergence: Option<(Divergence, usize)>,
}

impl Prompt {
    pub(crate) fn new(tools: String) -> Self {
        Self { tools, ..Self::default() }
    }

    pub(crate) fn add_to_system(&mut self, text: &str) {
        if !self.system.is_empty() {
            self.system.push('\n');
        }
        self.system += text;
    }

    pub(crate) fn add_message(&mut self, role: &str, text: String) {
        if self.messages.is_empty() && matches!(role, "system" | "developer") {
            self.add_to_system(&text);
            self.system_messages += 1;
        } else {
            self.messages.push((role.to_owned(), text));
        }
    }

    pub(crate) fn offers_tools(&self) -> bool {
        !self.tools.is_empty()
    }

    pub(crate) fn redact(&mut self, redact: impl Fn(&str) -> String) {
        let messages = self.messages.iter_mut().map(|(_, text)| text);
        for text in [&mut self.system, &mut self.tools].into_iter().chain(messages) {
            *text = redact(text);
        }
    }

    pub(crate) fn after(&self, earlier: &Self) -> Reuse {
        let (total, mut shared) = (self.len(), 0);
        let mut pairs = self.parts().zip(earlier.parts()).enumerate();
        let parting = pairs.find_map(|(part, (new, old))| {
            let common = if new.0 == old.0 { common_start(new.1, old.1) } else { 0 };
            shared += common;
            (new != old).then_some((part, new.1, common))
        });
        let lost = total.min(earlier.len()) - shared;
        let divergence = parting.filter(|_| lost > 0).map(|(part, text, at)| {
            let character = text[..at].chars().count() + 1;
            (Divergence { part: self.name_of(part), character, excerpt: excerpt(text, at) }, lost)
        });
        Reuse { shared, total, divergence }
    }

    /// The role and the text of each, in a template's order.
    fn parts(&self) -> impl Iterator<Item = (&str, &str)> {
        let messages = self.messages.iter().map(|(role, text)| (&**role, &**text));
        [("system", &*self.system), ("tools", &*self.tools)].into_iter().chain(messages)
    }

    fn len(&self) -> usize {
        self.parts().map(|(_, text)| text.len()).sum()
    }

    /// A message has its number in the request's own list.
    fn name_of(&self, part: usize) -> String {
        match part {
            0 => "the system prompt".to_owned(),
            1 => "the list of tools".to_owned(),
            _ => format!("message {}", self.system_messages + part - 1),
        }
    }
}

/// In bytes, and never inside a character.
fn common_start(a: &str, b: &str) -> usize {
    if a == b {
        return a.len();
    }
    a.floor_char_boundary(a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count())
}

fn excerpt(text: &str, at: usize) -> String {
    let line = text[..at].rfind('\n').map_or(0, |end| end + 1);
    match text[line..at].char_indices().rev().take(LEAD_CHARS).last() {
        Some((start @ 1.., _)) => {
            format!("…{}", prose::excerpt(&text[line + start..], EXCERPT_CHARS))
        }
        _ => prose::excerpt(&text[line..], EXCERPT_CHARS),
    }
}
