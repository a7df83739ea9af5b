//! Tells whether two calls had the same arguments, without keeping them.

use std::{
    fmt,
    hash::{BuildHasher, Hash},
};

use foldhash::quality::FixedState;
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};

/// A hash of a JSON value, in which spacing, escapes and the order of keys play no part. It may
/// change between releases, so it is never stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint(u64);

impl Fingerprint {
    /// Text that is not JSON is hashed as it stands.
    pub fn of(arguments: &str) -> Self {
        serde_json::from_str(arguments).unwrap_or_else(|_| hash(("raw", arguments)))
    }

    pub fn of_value(arguments: &serde_json::Value) -> Self {
        Self::deserialize(arguments).unwrap_or_default()
    }
}

fn hash(value: impl Hash) -> Fingerprint {
    Fingerprint(FixedState::default().hash_one(value))
}

impl<'de> Deserialize<'de> for Fingerprint {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Hashing)
    }
}

struct Hashing;

impl<'de> Visitor<'de> for Hashing {
    type Value = Fingerprint;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any JSON")
    }

    fn visit_unit<E>(self) -> Result<Fingerprint, E> {
        Ok(hash("null"))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Fingerprint, E> {
        Ok(hash(("bool", value)))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Fingerprint, E> {
        Ok(hash(("integer", i128::from(value))))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Fingerprint, E> {
        Ok(hash(("integer", i128::from(value))))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Fingerprint, E> {
        Ok(hash(("float", value.to_bits())))
    }

    fn visit_str<E>(self, value: &str) -> Result<Fingerprint, E> {
        Ok(hash(("string", value)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Fingerprint, A::Error> {
        let mut all = hash("list");
        while let Some(item) = items.next_element::<Fingerprint>()? {
            all = hash((all, item));
        }
        Ok(all)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Fingerprint, A::Error> {
        // A sum is the same in any order, which saves sorting.
        let mut sum = 0_u64;
        while let Some(field) = fields.next_entry::<Fingerprint, Fingerprint>()? {
            sum = sum.wrapping_add(hash(field).0);
        }
        Ok(hash(("object", sum)))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn spacing_escapes_and_the_order_of_keys_play_no_part() {
        let plain = r#"{"a":{"x":1,"y":[true,null,-2,0.5]},"b":"é"}"#;
        let respelled = r#"{ "b": "\u00e9", "a": {"y": [true, null, -2, 0.5], "x": 1} }"#;
        assert_eq!(Fingerprint::of(plain), Fingerprint::of(respelled));
        assert_eq!(Fingerprint::of(plain), Fingerprint::of_value(&plain.parse().unwrap()));
    }

    #[test]
    fn different_values_differ() {
        let values = [
            r#"{"a":1,"b":2}"#,
            r#"{"a":2,"b":1}"#,
            r#"{"a":"1","b":2}"#,
            r#"{"a":{"b":2}}"#,
            "[1,2]",
            "[2,1]",
            "[[1],2]",
            "[]",
            "{}",
            "null",
            r#""null""#,
            "{broken",
            "{broken too",
        ];
        assert_eq!(values.map(Fingerprint::of).iter().collect::<HashSet<_>>().len(), values.len());
    }
}
