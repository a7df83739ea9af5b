//! Cases from JSON Lines.

use std::{fmt, sync::Arc};

use muster_transcript::is_blank;
use serde::{
    Deserializer as _,
    de::{MapAccess, Visitor},
};
use serde_json::{Value, value::RawValue};

use super::row::{ID, Origin, Row, field_name, without_point};
use crate::model::config::{Mistake, source::Source};

pub(super) fn rows(source: &Arc<Source>) -> impl Iterator<Item = Result<Row, Mistake>> {
    let mut end = 0;
    source.text.split_inclusive('\n').filter_map(move |line| {
        let origin = Origin::File(Arc::clone(source), end);
        end += line.len();
        let line = line.trim_matches(is_blank);
        (!line.is_empty()).then(|| match fields(line) {
            Ok(fields) => Ok(Row::new(fields, origin)),
            Err(error) => Err(malformed(line, &error, &origin)),
        })
    })
}

fn malformed(line: &str, error: &serde_json::Error, origin: &Origin) -> Mistake {
    // The parser saw only this line, and calls it line 1.
    let cause = error.to_string().replace(" at line 1 column ", " at column ");
    let remedy = match line.starts_with('[') {
        true => "write one object on each line; `jq -c '.[]'` turns a list into that",
        false => r#"write each case whole on one line, as in {"id": "a", "question": "2 + 2?"}"#,
    };
    origin.mistake(format!("this line is not a JSON object: {cause}"), remedy)
}

fn fields(line: &str) -> serde_json::Result<Vec<(String, String)>> {
    let mut parser = serde_json::Deserializer::from_str(line);
    let members = parser.deserialize_map(Members)?;
    parser.end()?;
    let given = members.into_iter().filter(|(_, value)| value.get() != "null");
    given
        .map(|(key, value)| {
            let name = field_name(&key);
            text(value.get(), name == ID).map(|text| (name, text))
        })
        .collect()
}

/// A number keeps its spelling, so `1.50` and one of thirty digits mean what they would in a table.
fn text(json: &str, is_id: bool) -> serde_json::Result<String> {
    if json.starts_with('"') {
        serde_json::from_str(json)
    } else if json.starts_with(['[', '{']) {
        let mut value: Value = serde_json::from_str(json)?;
        value.sort_all_objects();
        Ok(value.to_string())
    } else {
        Ok(if is_id { without_point(json) } else { json }.to_owned())
    }
}

/// Every member of an object. A map would silently drop the first of two with one key.
struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| object.next_entry().transpose()).collect()
    }
}
