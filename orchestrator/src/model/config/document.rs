//! Reads a TOML document into the schema, and puts what goes wrong into a user's words.

use std::{mem, sync::Arc};

use serde::de::DeserializeOwned;
use toml::{
    Spanned,
    de::{DeTable, DeValue, Deserializer},
};

use super::{
    mistake::{Mistake, choose_from},
    source::Source,
};

pub(super) fn parse<T: DeserializeOwned>(source: &Arc<Source>) -> Result<T, Mistake> {
    let placed = |mistake: Mistake, error: &toml::de::Error| {
        mistake.at(source, error.span().unwrap_or_default())
    };
    let mut document = DeTable::parse(&source.text).map_err(|error| {
        placed(Mistake::new(error.message(), "mend the TOML syntax here"), &error)
    })?;

    let root = document.get_mut();
    members(root, "agents").into_iter().for_each(nest_under_kind);
    for scenario in members(root, "scenarios") {
        if let DeValue::Table(scenario) = scenario.get_mut() {
            members(scenario, "checks").into_iter().for_each(nest_under_kind);
        }
    }
    T::deserialize(Deserializer::from(document))
        .map_err(|error| placed(explain(error.message()), &error))
}

fn members<'a, 'i>(table: &'a mut DeTable<'i>, key: &str) -> Vec<&'a mut Spanned<DeValue<'i>>> {
    match table.get_mut(key).map(Spanned::get_mut) {
        Some(DeValue::Table(table)) => table.iter_mut().map(|(_, value)| value).collect(),
        Some(DeValue::Array(items)) => items.iter_mut().collect(),
        _ => Vec::new(),
    }
}

/// Turns `{ kind = "a", b = 1 }` into `{ a = { b = 1 } }`. serde's own handling of such a tag
/// copies the table first, and so loses the line of every mistake inside it.
fn nest_under_kind(value: &mut Spanned<DeValue<'_>>) {
    let span = value.span();
    let mut inner = mem::replace(value.get_mut(), DeValue::Boolean(false));
    let kind = if let DeValue::Table(table) = &mut inner { table.remove("kind") } else { None };
    let key = match kind.map(|kind| (kind.span(), kind.into_inner())) {
        Some((span, DeValue::String(kind))) => Spanned::new(span, kind),
        _ => Spanned::new(span.clone(), "".into()),
    };
    *value.get_mut() = DeValue::Table([(key, Spanned::new(span, inner))].into_iter().collect());
}

/// serde tells what it found and what it expected only in its message.
fn explain(message: &str) -> Mistake {
    let lists = message.strip_prefix("unexpected keys in table: ");
    if let Some((found, known)) = lists.and_then(|lists| lists.rsplit_once(", available keys: ")) {
        let first = found.split(", ").next().unwrap_or(found);
        return Mistake::unknown("key", first, known.split(", "));
    }
    if let Some((found, expected)) = wrong_type(message) {
        return mismatch(found, expected);
    }

    let mut quoted = message.split('`').skip(1).step_by(2);
    match (message.split(" `").next().unwrap_or_default(), quoted.next()) {
        ("unknown variant", Some("")) => {
            Mistake::new("this must be a table with a `kind`", choose_from("", quoted))
        }
        ("unknown variant", Some(name)) => Mistake::unknown("value", name, quoted),
        ("unknown field", Some(name)) => Mistake::unknown("key", name, quoted),
        ("unknown role", Some(name)) => Mistake::unknown("role", name, quoted),
        ("missing field", Some(name)) => {
            Mistake::new(format!("`{name}` is missing"), format!("add `{name}` here"))
        }
        _ => Mistake::new(message, "correct this value"),
    }
}

fn wrong_type(message: &str) -> Option<(&str, &str)> {
    let both = message.strip_prefix("invalid type: ").or(message.strip_prefix("invalid value: "))?;
    both.rsplit_once(", expected ")
}

fn mismatch(found: &str, expected: &str) -> Mistake {
    const TABLE: (&str, &str) = ("a table", "write it as `{ key = value }`, or under a `[header]`");

    let (wanted, remedy) = match expected {
        "a sequence" if found == "map" => {
            ("a list", "for a list of tables, double the brackets: `[[name]]`")
        }
        "a sequence" => ("a list", "put it in brackets, as in [\"one\", \"two\"]"),
        "a string" => ("text", "put one value in quotes"),
        "a boolean" => ("true or false", "write one of them, without quotes"),
        "a duration" => {
            ("a duration", "give a number and a unit in quotes, such as \"90s\" or \"10m\"")
        }
        "parsable string" | "an integer or string" => ("a size", "give one such as \"5 GB\""),
        "usize" | "u32" | "a whole number" => ("a whole number", "write one, without quotes"),
        "a nonzero u32" => ("a whole number from 1", "write one, without quotes"),
        "a map" => TABLE,
        _ if expected.starts_with("struct ") => TABLE,
        _ => (expected, "correct this value"),
    };
    Mistake::new(format!("expected {wanted} here"), remedy)
}
