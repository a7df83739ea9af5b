//! JSON values that are parsed only when they are wanted.

use std::{borrow::Cow, fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer,
    de::{Error as _, MapAccess, Visitor, value::MapAccessDeserializer},
};
use serde_json::value::RawValue;

/// A value that may be absent or of any type. Tools put what they like in their results, and a
/// surprise in one field must not cost the whole line. Like an `Option`, it needs no `default`.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(transparent)]
pub(crate) struct Json<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Json<'a> {
    /// Absent unless `source` is JSON.
    pub fn of(source: &'a str) -> Self {
        serde_json::from_str(source).unwrap_or_default()
    }

    pub fn source(self) -> &'a str {
        self.0.map_or("", RawValue::get)
    }

    pub fn parse<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.0?.get()).ok()
    }

    pub fn object<T: Deserialize<'a>>(self) -> Option<T> {
        object(self.source())
    }

    /// These fields of an object, in one pass. Any of them may be absent.
    pub fn fields<const N: usize>(self, names: [&'static str; N]) -> Option<[Self; N]> {
        serde_json::Deserializer::from_str(self.0?.get()).deserialize_map(Fields(names)).ok()
    }

    pub fn text(self) -> Option<String> {
        let source = self.0?.get();
        self.parse().or_else(|| serde_json::from_str(&without_lone_surrogates(source)).ok())
    }

    pub fn is(self, word: &str) -> bool {
        self.source().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) == Some(word)
    }

    pub fn is_true(self) -> bool {
        self.source() == "true"
    }

    pub fn is_present(self) -> bool {
        self.0.is_some()
    }

    /// A whole number, also as `12.0` or `"12"`. Anything else is zero.
    pub fn count(self) -> u64 {
        let digits = self.source().trim_matches('"');
        digits.strip_suffix(".0").unwrap_or(digits).parse().unwrap_or(0)
    }

    /// The objects in a list.
    pub fn objects<T: Deserialize<'a>>(self) -> impl Iterator<Item = T> {
        let list = if self.source().starts_with('[') { self } else { Self::default() };
        // One pass does for nearly every list; the second way gets past a surprise in one item.
        let all: Vec<T> = match list.parse::<Vec<Object<T>>>() {
            Some(all) => all.into_iter().map(|Object(one)| one).collect(),
            None => {
                list.parse::<Vec<Self>>().into_iter().flatten().filter_map(Self::object).collect()
            }
        };
        all.into_iter()
    }

    /// Every format has a message's content either as a string or as a list of blocks.
    pub fn texts(self) -> Vec<String> {
        #[derive(Deserialize)]
        struct Block<'a> {
            #[serde(borrow)]
            text: Json<'a>,
        }
        if self.source().starts_with('[') {
            self.objects().filter_map(|block: Block| block.text.text()).collect()
        } else {
            self.text().into_iter().collect()
        }
    }

    /// All the text of a message's content.
    pub fn prose(self) -> String {
        self.texts().into_iter().reduce(|all, text| all + "\n" + &text).unwrap_or_default()
    }
}

/// Parses an object only; serde would also fill a struct from an array.
pub(crate) fn object<'a, T: Deserialize<'a>>(source: &'a str) -> Option<T> {
    source.starts_with('{').then(|| serde_json::from_str(source).ok())?
}

/// As [`object`], for an item of a list.
pub(crate) struct Object<T>(pub T);

impl<'a, T: Deserialize<'a>> Deserialize<'a> for Object<T> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object(PhantomData)).map(Self)
    }
}

impl<'a, T: Deserialize<'a>> Visitor<'a> for Object<PhantomData<T>> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, map: M) -> Result<T, M::Error> {
        T::deserialize(MapAccessDeserializer::new(map))
    }
}

struct Fields<const N: usize>([&'static str; N]);

impl<'a, const N: usize> Visitor<'a> for Fields<N> {
    type Value = [Json<'a>; N];

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        #[derive(Deserialize)]
        struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

        let mut found = [None; N];
        while let Some((Key(key), value)) = map.next_entry()? {
            if let Some(at) = self.0.iter().position(|name| *name == key)
                && found[at].replace(value).is_some()
            {
                return Err(M::Error::duplicate_field(self.0[at]));
            }
        }
        Ok(found.map(Option::unwrap_or_default))
    }
}

/// JavaScript cuts strings between the halves of a pair, and serde refuses the half that is left.
pub fn without_lone_surrogates(source: &str) -> Cow<'_, str> {
    const ESCAPE: usize = r"\u0000".len();
    let unit_at = |at: usize| {
        let digits = source.get(at..at + ESCAPE)?.strip_prefix(r"\u")?;
        u16::from_str_radix(digits, 16).ok()
    };

    let mut mended = Cow::Borrowed(source);
    let mut resume = 0;
    for (at, _) in source.match_indices('\\') {
        if at < resume {
            continue;
        }
        resume = match (unit_at(at), unit_at(at + ESCAPE)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at + 2 * ESCAPE,
            (Some(0xD800..=0xDFFF), _) => {
                mended.to_mut().replace_range(at..at + ESCAPE, r"\ufffd");
                at + ESCAPE
            }
            _ => at + r"\\".len(),
        };
    }
    mended
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_read_however_a_converter_spelled_it() {
        let counts: Vec<Json> =
            serde_json::from_str(r#"[12, 12.0, "12", -1, "n/a", null]"#).unwrap();
        assert_eq!(counts.into_iter().map(Json::count).collect::<Vec<_>>(), [12, 12, 12, 0, 0, 0]);
    }

    #[test]
    fn only_half_a_surrogate_pair_is_replaced() {
        let json: Json = serde_json::from_str(r#""\ud83d \ud83d\ude00 \ude00 \\ud83d""#).unwrap();
        assert_eq!(json.text().unwrap(), "\u{fffd} 😀 \u{fffd} \\ud83d");
    }
}
