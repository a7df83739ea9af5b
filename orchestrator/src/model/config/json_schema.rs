//! The JSON Schema of muster.toml, for editors. It knows keys and types, and not what they refer to.

#![expect(dead_code, reason = "these types only describe what hand-written readers accept")]

use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::Value;

use super::keys::MainFile;

#[derive(JsonSchema)]
#[schemars(untagged)]
pub(super) enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

#[derive(JsonSchema)]
#[schemars(untagged)]
pub(super) enum Size {
    Bytes(u64),
    WithUnit(String),
}

#[derive(JsonSchema)]
#[schemars(untagged, deny_unknown_fields, rename = "Need")]
pub(super) enum WrittenNeed {
    Here(String),
    There { scenario: String, host: Option<String> },
}

pub fn json_schema() -> Schema {
    let for_users = |schema: &mut Schema| {
        // TOML has no null.
        if schema.get("default").is_some_and(|it| it.is_null() || it.is_object()) {
            schema.remove("default");
        }
        if let Some(Value::Array(types)) = schema.get_mut("type") {
            types.retain(|name| name != "null");
        }
    };
    // Draft 7 is the latest that every TOML editor reads.
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(for_users));
    let mut schema = settings.into_generator().into_root_schema_for::<MainFile>();
    schema.insert("title".into(), super::FILE_NAME.into());
    // A file of scenarios has no `[project]`, and can then use the same schema.
    schema.remove("required");
    schema
}
