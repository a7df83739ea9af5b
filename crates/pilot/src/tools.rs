//! The tester's tools: how they are offered, and what a call of one asks for.

use muster_chat::{
    Tool, ToolCall,
    answer::{Object, object_with, text_of},
};
use muster_inspector::outline::{Item, Kind, Outline};
use muster_protocol::browser::Step;
use serde_json::{Value, json};

use crate::{
    claim::{Claim, Expect, fold},
    control, view,
};

const NAMES: [&str; 6] = ["click", "fill", "select", "press", "assert", "finish"];

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum ToolRequest {
    Act(Step, Option<Box<Item>>),
    Assert(Claim),
    Finish,
}

pub(crate) fn offered() -> Vec<Tool> {
    let text = |description: &str| json!({"type": "string", "description": description});
    let control =
        json!({"type": "integer", "description": "The control's number in the newest outline"});
    let tool = |name: &str, description: &str, properties: Value, required: &[&str]| Tool {
        name: name.to_owned(),
        description: description.to_owned(),
        parameters: json!({"type": "object", "properties": properties, "required": required}),
    };
    vec![
        tool("click", "Click a control.", json!({"control": control}), &["control"]),
        tool(
            "fill",
            "Replace the text in a field.",
            json!({"control": control, "value": text("The new text")}),
            &["control", "value"],
        ),
        tool(
            "select",
            "Choose one of a control's options.",
            json!({"control": control, "value": text("The option, as the outline lists it")}),
            &["control", "value"],
        ),
        tool(
            "press",
            "Press a key on a control, or with no control wherever the focus is.",
            json!({"key": text("Such as Enter, Escape, Tab or ArrowDown"), "control": control}),
            &["key"],
        ),
        tool(
            "assert",
            "Check the page, waiting a moment if need be. It changes nothing.",
            json!({
                "text": text("Words of the page, or a control's name"),
                "expect": {"type": "string", "enum": Expect::words()},
            }),
            &["text", "expect"],
        ),
        tool(
            "finish",
            "End the test, because the goal is reached or nothing is left to try.",
            json!({"summary": text("One sentence on how it went")}),
            &[],
        ),
    ]
}

/// A call that a model wrote as text, since its server did not make a tool call of it.
pub(crate) fn call_in(text: &str, id: String) -> Option<ToolCall> {
    let object = object_with("name", text)?;
    let name = text_of(&object, "name").filter(|name| NAMES.contains(&name.as_str()))?;
    let arguments = match object.get("arguments").or(object.get("parameters")) {
        Some(Value::String(json)) => json.clone(),
        arguments => arguments.map(Value::to_string).unwrap_or_default(),
    };
    Some(ToolCall { id, name, arguments })
}

/// The arguments, if this is a call of a tool at all.
fn arguments(call: &ToolCall) -> Result<Object, String> {
    if !NAMES.contains(&call.name.as_str()) {
        return Err(format!(
            "there is no tool {}; use one of {}",
            view::quote(&call.name),
            NAMES.join(", ")
        ));
    }
    call.object().map_err(|_| "its arguments are not a JSON object".to_owned())
}

impl ToolRequest {
    /// The error says what to mend. `page` is the outline that the tester was shown.
    pub fn read(call: &ToolCall, page: &Outline) -> Result<Self, String> {
        let (tool, arguments) = (call.name.as_str(), &arguments(call)?);
        let given = |key| text_of(arguments, key).ok_or_else(|| format!("{tool} needs `{key}`"));
        let named =
            || control::find(page, &given("control")?).map_err(|unfound| unfound.to_string());
        let (step, control) = match tool {
            "finish" => return Ok(Self::Finish),
            "assert" => return Claim::read(arguments).map(Self::Assert),
            "press" => {
                let has_control = given("control").is_ok_and(|control| !control.is_empty());
                let control = has_control.then(named).transpose()?;
                let key = given("key")?;
                if may_edit_secret(&key, control, page) {
                    return Err("that key could edit a secret; press it on another control".into());
                }
                (Step::Press { locator: control.map(Item::locator), key }, control)
            }
            _ => {
                let control = named()?;
                let locator = control.locator();
                let step = match (tool, control.kind) {
                    ("click", _) => Step::Click { locator },
                    (_, Kind::Field) => Step::Fill { locator, value: given("value")? },
                    (_, Kind::Select) => {
                        Step::SelectOption { locator, value: option(control, given("value")?) }
                    }
                    _ => return Err(format!("{} takes no value; click it", view::name(control))),
                };
                (step, Some(control))
            }
        };
        step.validate().map_err(|invalid| invalid.to_string())?;
        Ok(Self::Act(step, control.cloned().map(Box::new)))
    }
}

/// A secret that gains or loses a character is no longer recognised. The focus may be anywhere.
fn may_edit_secret(key: &str, control: Option<&Item>, page: &Outline) -> bool {
    let is_secret = |item: &Item| item.kind == Kind::Field && item.holds_secret();
    !["Enter", "Escape", "Tab"].contains(&key)
        && control.map_or_else(|| page.controls().any(is_secret), is_secret)
}

/// Mends the case of a label. A plan looks for a value first, so a label that is another option's
/// value gives way to its own.
fn option(select: &Item, wanted: String) -> String {
    match select.options.iter().find(|option| fold(&option.label) == fold(&wanted)) {
        Some(option) if select.options.iter().any(|other| other.value == option.label) => {
            option.value.clone()
        }
        Some(option) => option.label.clone(),
        None => wanted,
    }
}
