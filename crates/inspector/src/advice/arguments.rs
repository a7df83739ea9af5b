//! Recovers the plan that was meant from arguments that were refused.

use muster_protocol::browser::{Length, Plan, Step, Viewport};
use regex::regex;
use serde_json::{Map, Value, json};

use super::edit;

/// Under which a caller may have put the whole plan.
const WRAPPERS: [&str; 4] = ["args", "arguments", "plan", "request"];

/// Each key of a step or a locator, with its other spellings.
const STEP_KEYS: [&[&str]; 5] = [
    &["action", "type"],
    &["expectedText", "expected_text", "expected"],
    &["value"],
    &["key"],
    &["width"],
];
const LOCATOR_KEYS: [&[&str]; 3] = [&["selector", "css"], &["role"], &["name"]];

#[derive(Debug, PartialEq)]
pub(super) struct Salvage {
    pub viewport: Viewport,
    /// A valid plan, if any step could be read.
    pub plan: Option<Plan>,
    /// Whether the plan says everything that the steps did.
    pub lossless: bool,
    /// Whether `viewport` is just the one that was written.
    pub kept_viewport: bool,
}

pub(super) fn salvage(arguments: &str) -> Salvage {
    let readable = arguments.len() <= Length::Long.max_written_bytes();
    let mut document = if readable { decoded(&json!(arguments)) } else { Value::Null };
    if let Some(inner) = WRAPPERS.iter().find_map(|&key| document.get(key)) {
        document = decoded(inner);
    }

    let written = match decoded(document.get("steps").unwrap_or(&document)) {
        Value::Array(steps) => steps,
        step => vec![step],
    };
    // A step cannot be left out of the middle, since those after it may depend on it.
    let (steps, whole): (Vec<_>, Vec<_>) = written.iter().map_while(step).unzip();
    let (viewport, kept_viewport) = viewport(arguments, &document);
    let plan = edit::fit(&Plan { viewport, steps }, 0);

    let kept = plan.as_ref().map_or(0, |plan| plan.steps.len());
    let lossless = kept == written.len() && !whole.contains(&false);
    Salvage { viewport, plan, lossless, kept_viewport }
}

/// Models often write JSON inside a string, and sometimes twice over.
fn decoded(value: &Value) -> Value {
    let inner = value.as_str().and_then(|text| serde_json::from_str(text).ok());
    match (inner, value) {
        (Some(inner), _) => decoded(&inner),
        (None, Value::Object(fields)) => {
            fields.iter().map(|(key, value)| (key.trim().to_owned(), value.clone())).collect()
        }
        (None, _) => value.clone(),
    }
}

/// The nearest that is allowed, and whether it is just what was written.
fn viewport(arguments: &str, document: &Value) -> (Viewport, bool) {
    let text = written_viewport(arguments, document);
    let sides = regex!(r"(?i)(?:\b([a-z]+)[^\w,-]*)?(-?\d+(?:\.\d+)?(?:e\+?\d+)?)");
    let mut written = [None; 2];
    for (position, found) in sides.captures_iter(&text).enumerate() {
        let side = match found.get(1).map(|name| name.as_str().to_lowercase()).as_deref() {
            Some("w" | "width") => 0,
            Some("h" | "height") => 1,
            Some("px" | "x" | "by") | None if position < 2 => position,
            _ => continue,
        };
        written[side] = found[2].parse::<f64>().ok();
    }

    let (least, most) = Viewport::SIDES.into_inner();
    let nearest = |side: f64| (side.round() as u32).clamp(least, most);
    let usual = Viewport::default();
    let viewport = Viewport {
        width: written[0].map_or(usual.width, nearest),
        height: written[1].map_or(usual.height, nearest),
    };
    (viewport, written == [viewport.width, viewport.height].map(|side| Some(side.into())))
}

/// Where a mistake has left no JSON, it is sought in the text.
fn written_viewport(arguments: &str, document: &Value) -> String {
    let Some(fields) = document.as_object() else {
        let given = regex!(r#"(?i)viewport[\\"'\s]*[:=][\\"'\s]*(\{[^}]*|\[[^\]]*|[^,"'}]*)"#);
        return given.captures(arguments).map_or_else(String::new, |found| found[1].to_owned());
    };
    let given = fields.iter().find(|(key, _)| key.eq_ignore_ascii_case("viewport"));
    let flattened = json!({"width": document["width"], "height": document["height"]});
    given.map_or(flattened, |(_, value)| decoded(value)).to_string()
}

/// The step, and whether it has every key that was written.
fn step(written: &Value) -> Option<(Step, bool)> {
    let mut loose = decoded(written).as_object()?.clone();
    loose.retain(|_, value| !value.is_null());
    let inner = match loose.remove("locator").as_ref().map(decoded) {
        Some(Value::Object(fields)) => fields,
        Some(selector) => Map::from_iter([("selector".to_owned(), selector)]),
        None => Map::new(),
    };
    for (key, value) in inner.into_iter().filter(|(_, value)| !value.is_null()) {
        if loose.insert(key, value.clone()).is_some_and(|outer| outer != value) {
            return None;
        }
    }

    let mut step = take(&mut loose, &STEP_KEYS);
    let action = kebab_case(step.get("action")?.as_str()?);
    if let Some(text) = loose.remove("text") {
        let key = if action.starts_with("assert") { "expectedText" } else { "value" };
        step.entry(key).or_insert(text);
    }
    step.insert("action".into(), json!(action));
    if let Some(width) = step.get_mut("width") {
        *width = decoded(width);
    }
    // A space is a key too.
    if let Some(Value::String(key)) = step.get_mut("key")
        && !key.trim().is_empty()
    {
        *key = key.trim().to_owned();
    }

    let mut locator = take(&mut loose, &LOCATOR_KEYS);
    let was_loose = loose.remove("exact").is_some_and(|exact| decoded(&exact) != true);
    if let Some(Value::String(selector)) = locator.get_mut("selector") {
        *selector = selector.trim_start_matches("css=").to_owned();
    } else if let Some(Value::String(role)) = locator.get_mut("role") {
        *role = role.trim().to_ascii_lowercase();
        locator.insert("exact".into(), json!(true));
    }
    if !locator.is_empty() {
        step.insert("locator".into(), locator.into());
    }

    let step: Step = serde_json::from_value(step.into()).ok()?;
    step.validate().ok()?;
    Some((step, loose.is_empty() && !was_loose))
}

fn take(from: &mut Map<String, Value>, keys: &[&[&str]]) -> Map<String, Value> {
    let taken = keys.iter().filter_map(|spellings| {
        Some((spellings[0].to_owned(), spellings.iter().find_map(|&key| from.remove(key))?))
    });
    taken.collect()
}

fn kebab_case(action: &str) -> String {
    let mut kebab = String::new();
    let mut after_lower_case = false;
    for c in action.trim().chars() {
        if c.is_ascii_uppercase() && after_lower_case {
            kebab.push('-');
        }
        kebab.push(if matches!(c, '_' | ' ') { '-' } else { c.to_ascii_lowercase() });
        after_lower_case = c.is_ascii_lowercase();
    }
    kebab
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meant() -> Value {
        json!({"viewport": {"width": 375, "height": 667}, "steps": [
            {"action": "assert-hidden", "locator": {"selector": "#card"}},
            {"action": "click", "locator": {"role": "button", "name": "Show", "exact": true}},
        ]})
    }

    #[test]
    fn misshapen_arguments_lose_nothing() {
        let (viewport, steps) = (&meant()["viewport"], &meant()["steps"]);
        for arguments in [
            json!({"viewport": viewport, "steps": [
                {"action": "assert-hidden", "selector": "#card"},
                {"action": "click", "role": "button", "name": "Show"},
            ]}),
            json!({"viewport": "375x667", "steps": [
                {"action": "assertHidden", "locator": "css=#card", "value": null},
                {"type": "CLICK", "locator": {"role": "Button", "name": "Show"}, "exact": "true"},
            ]}),
            json!({"viewport": viewport.to_string(), "steps": steps.to_string()}),
            json!({"width": "375", "height": 667, "steps": [steps[0].to_string(), steps[1]]}),
            json!({"viewport ": viewport, " steps": [
                {"action ": " assert-hidden", "locator": {" selector": "#card"}},
                {"action": "click", "locator": {"role": "button ", "name": "Show", "exact": true}},
            ]}),
            json!({"id": "inspect", "args": meant()}),
            json!(meant().to_string()),
        ] {
            let salvage = salvage(&arguments.to_string());
            assert_eq!((json!(salvage.plan), salvage.lossless), (meant(), true), "{arguments}");
        }
    }

    #[test]
    fn whatever_is_lost_is_owned_up_to() {
        let reload = json!({"action": "reload"});
        for (arguments, kept) in [
            (json!([reload, {"action": "hover", "selector": "a"}, reload]), 1),
            (json!([reload, {"action": "click", "selector": "a", "locator": "b"}]), 1),
            (json!([{"action": "click", "selector": "a", "timeout": 5}]), 1),
            (json!([{"action": "click", "role": "link", "name": "a", "exact": false}]), 1),
            (json!(vec![&reload; 13]), 12),
        ] {
            let salvage = salvage(&arguments.to_string());
            let plan = salvage.plan.unwrap();
            assert_eq!((plan.steps.len(), salvage.lossless), (kept, false), "{arguments}");
            plan.validate(Length::Short).unwrap();
        }
    }

    #[test]
    fn the_viewport_is_kept_however_it_is_written_and_whatever_else_is_wrong() {
        for (arguments, width, height, kept) in [
            (r#"{"viewport": {"width": 375.0, "height": 6.67e2}, "steps": 1}"#, 375, 667, true),
            (r#"{"viewport": {"height": "667px", "width": "375 px"}}"#, 375, 667, true),
            (r#"{"Viewport": {"w": 375, "h": 667, "deviceScaleFactor": 2}}"#, 375, 667, true),
            (r#"{"viewport": {"dpr": 2, "width": 375, "height": 667}}"#, 375, 667, true),
            (r#"{"note": "viewport: 9x9", "viewport": "375px by 667px"}"#, 375, 667, true),
            (r#"{"viewport": [375, 667]}"#, 375, 667, true),
            (r#"{"viewport": "375 × 667", "steps": [{"width": 320}]}"#, 375, 667, true),
            (r#"{"viewport": {"width": 375, "height": 667,}, "steps": ["#, 375, 667, true),
            ("{'viewport': {'width': 375, 'height': 667}}", 375, 667, true),
            (r#"{"viewport": {"width": 374.6, "height": 667}}"#, 375, 667, false),
            (r#"{"viewport": {"width": null, "height": 667}}"#, 1280, 667, false),
            (r#"{"viewport": {"width": 9e99, "height": -1}}"#, 1920, 240, false),
            (r#"{"viewport": "phone", "steps": [{"width": 320}]}"#, 1280, 720, false),
            ("[]", 1280, 720, false),
        ] {
            let Salvage { viewport, kept_viewport, .. } = salvage(arguments);
            assert_eq!(
                (viewport, kept_viewport),
                (Viewport { width, height }, kept),
                "{arguments}"
            );
        }
    }

    #[test]
    fn nonsense_gives_no_plan() {
        for arguments in
            ["", "{}", "null", "[]", "{\"steps\": 7", "\"\\\"x\\\"\"", &"[".repeat(9000)]
        {
            assert_eq!(salvage(arguments).plan, None);
        }
    }
}
