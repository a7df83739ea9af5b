//! Puts a reply together from the fragments in which it is streamed.

use serde_json::Value;

use crate::{
    Error, Reply, ToolCall,
    wire::{Delta, Fragment},
};

const MAX_CALLS: usize = 128;

#[derive(Debug, Default)]
pub struct Draft {
    pub reply: Reply,
    /// The index under which each of the reply's calls is streamed.
    indices: Vec<Option<u64>>,
}

impl Draft {
    pub fn add(&mut self, delta: Delta) -> Result<(), Error> {
        self.reply.text += &delta.text();
        delta.tool_calls.into_iter().flatten().try_for_each(|fragment| self.add_to_call(fragment))
    }

    pub fn add_to_call(&mut self, fragment: Fragment) -> Result<(), Error> {
        let id = fragment.id.unwrap_or_default();
        let function = fragment.function.unwrap_or_default();
        let name = function.name.unwrap_or_default();

        // Some servers give every call the same index, or none: there a new id begins a new call,
        // and so does a name that follows whole arguments.
        let open = self.indices.iter().rposition(|&index| index == fragment.index).filter(|&at| {
            let call = &self.reply.calls[at];
            let is_other_id = !id.is_empty() && !call.id.is_empty() && call.id != id;
            let begins_anew = !name.is_empty()
                && fragment.index.is_none()
                && serde_json::from_str::<Value>(&call.arguments).is_ok();
            !is_other_id && !begins_anew
        });
        let call = match open {
            Some(at) => &mut self.reply.calls[at],
            None if self.indices.len() == MAX_CALLS => {
                return Err(Error::Garbled(format!("it has over {MAX_CALLS} tool calls")));
            }
            None => {
                self.indices.push(fragment.index);
                self.reply.calls.push_mut(ToolCall::default())
            }
        };

        if call.id.is_empty() {
            call.id = id;
        }
        // A name comes in pieces from some servers, and again with each fragment from others.
        if call.name != name {
            call.name += &name;
        }
        match function.arguments {
            None => {}
            Some(Value::String(piece)) => call.arguments += &piece,
            Some(whole) => call.arguments = whole.to_string(),
        }
        Ok(())
    }
}
