//! The first fields of a JSON object that may be cut anywhere: enough to tell its format by.

use std::{borrow::Cow, fmt};

use serde::{
    Deserializer as _,
    de::{MapAccess, Visitor},
};

use crate::json::Json;

const MAX_FIELDS: usize = 64;

#[derive(Default)]
pub(crate) struct Outline<'a> {
    /// The field in which the text is cut has no value.
    fields: Vec<(Cow<'a, str>, Option<Json<'a>>)>,
    /// Whether the text is one whole object.
    pub is_whole: bool,
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a [u8]) -> Self {
        let mut outline = Self::default();
        let mut json = serde_json::Deserializer::from_slice(text);
        outline.is_whole = json.deserialize_map(&mut outline).and_then(|()| json.end()).is_ok();
        outline
    }

    pub fn has(&self, name: &str) -> bool {
        self.field(name).is_some()
    }

    pub fn is_cut_in(&self, name: &str) -> bool {
        matches!(self.field(name), Some(None))
    }

    pub fn get(&self, name: &str) -> Json<'a> {
        self.field(name).flatten().unwrap_or_default()
    }

    /// The field `type`.
    pub fn kind(&self) -> &'a str {
        self.get("type").parse().unwrap_or_default()
    }

    pub fn inside(&self, name: &str) -> Self {
        Self::of(self.get(name).source().as_bytes())
    }

    fn field(&self, name: &str) -> Option<Option<Json<'a>>> {
        self.fields.iter().find(|(key, _)| key == name).map(|&(_, value)| value)
    }
}

impl<'a> Visitor<'a> for &mut Outline<'a> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<(), M::Error> {
        while let Some(key) = map.next_key()? {
            let value = map.next_value::<Json>();
            if self.fields.len() < MAX_FIELDS {
                self.fields.push((key, value.as_ref().ok().copied()));
            }
            value?;
        }
        Ok(())
    }
}
