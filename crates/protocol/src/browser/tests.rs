//! Plans as they are written, and what is said about those that are wrong.

use serde_json::{Value, json};

use super::*;
use crate::Snapshot;

fn request(steps: &str) -> String {
    format!(r#"{{"viewport": {{"width": 375, "height": 667}}, "steps": [{steps}]}}"#)
}

fn refusal(json: &str) -> String {
    Request::parse(json).unwrap_err().to_string()
}

fn assert_second_step_refused(step: &str, start: &str) {
    let refusal = refusal(&request(&format!(r#"{{"action": "reload"}}, {step}"#)));
    assert!(refusal.starts_with(&format!("in step 2, {start}")), "{refusal}");
}

#[test]
fn every_action_is_written_back_as_it_was_read() {
    let (css, role) =
        (json!({"selector": "a"}), json!({"role": "tab", "name": "A", "exact": true}));
    let steps = json!([
        {"action": "assert-visible", "locator": css},
        {"action": "assert-hidden", "locator": role},
        {"action": "click", "locator": {"selector": "ul > li[data-day=mon]"}},
        {"action": "assert-text", "locator": css, "expectedText": "Hi"},
        {"action": "assert-title", "expectedText": ""},
        {"action": "fill", "locator": css, "value": "two\nlines"},
        {"action": "select-option", "locator": css, "value": "Tea"},
        {"action": "press", "locator": css, "key": "Control+a"},
        {"action": "press", "key": "Escape"},
        {"action": "reload"},
        {"action": "assert-no-overflow"},
        {"action": "assert-no-overflow", "width": 320},
    ]);
    let written = json!({"viewport": Viewport::default(), "steps": steps});

    let request = Request::parse(&written.to_string()).unwrap();
    assert_eq!(json!(request), written);
    for (step, written) in request.plan.steps.iter().zip(steps.as_array().unwrap()) {
        assert_eq!(written["action"], step.action().to_string());
        assert_eq!(&Step::deserialize(written).unwrap(), step);
    }
}

#[test]
fn a_whole_number_may_be_written_with_a_point_or_an_exponent() {
    let plain = request(r#"{"action": "assert-no-overflow", "width": 320}"#);
    let pointed = plain.replace("375", "375.0").replace("667", "6.67e2").replace("320", "320.00");

    assert_eq!(Request::parse(&pointed).unwrap(), Request::parse(&plain).unwrap());
    for side in ["375.5", "-375", "1e99", "\"375\""] {
        assert_eq!(refusal(&plain.replace("375", side)), "`viewport.width` must be a whole number");
    }
}

#[test]
fn a_wrong_step_is_refused_by_number_key_and_reason() {
    for (step, start) in [
        (r#"{"action": "hover"}"#, r#"`action` is "hover", and must be one of `assert-visible`"#),
        (r#"{"action": "click "}"#, r#"`action` is "click ", and must be"#),
        (r#"{"action": "click\u00a0"}"#, r#"`action` is "click\u{a0}", and must be"#),
        (r#"{"action": "press", "key": " Enter"}"#, r#"`key` is " Enter", and must be"#),
        (r#"{"action": "press", "key ": "a"}"#, "`key ` is not a known key"),
        (r#"{"action": 1}"#, "`action` "),
        (r#"{"key": "a"}"#, "`action` is missing"),
        (r#"{"action": "click"}"#, "`locator` is missing, and click needs it"),
        (r#"{"action": "click", "selector": "a"}"#, "`selector` belongs inside `locator`"),
        (r#"{"action": "click", "locator": "a"}"#, "`locator` must be an object"),
        (r#"{"action": "reload", "wait": 1}"#, "`wait` is not a known key"),
        (r#"{"action": "reload", "value": ""}"#, "`value` is not a key of reload"),
        (r#"{"action": "press", "key": "a", "key": "b"}"#, "`key` is given twice"),
        (r#"{"action": "press", "key": "Ctrl+a"}"#, r#"`key` is "Ctrl+a", and must be one"#),
        (r#"{"action": "assert-title", "expectedText": 3}"#, "`expectedText` must be a string"),
        (r#"{"action": "assert-title", "expectedText": "\u001b"}"#, "`expectedText` has the co"),
        (r#"{"action": "assert-no-overflow", "width": 239}"#, "`width` is 239, and must be 240"),
        (r#"{"action": "assert-no-overflow", "width": 1.5}"#, "`width` must be a whole number"),
    ] {
        assert_second_step_refused(step, start);
    }
}

#[test]
fn a_wrong_locator_is_refused_by_number_key_and_reason() {
    let named = |name: &str| json!({"role": "button", "name": name, "exact": true});
    for (locator, start) in [
        (json!({}), "`locator` is empty"),
        (json!({"selector": "a", "role": "tab"}), "`locator.selector` must stand alone"),
        (json!({"role": "tab", "name": "Go"}), "`locator.exact` is missing"),
        (json!({"role": "tab", "name": "Go", "exact": false}), "`locator.exact` is false"),
        (json!({"role": "banner"}), r#"`locator.role` is "banner", and must be one of `button`"#),
        (json!({"role": "button "}), r#"`locator.role` is "button ", and must be one of"#),
        (json!({"text": "Go"}), "`locator.text` is not a known key"),
        (json!({"selector": "a >> b"}), "`locator.selector` has `>>`"),
        (json!({"selector": " text=Go"}), "`locator.selector` starts with a prefix"),
        (json!({"selector": " "}), "`locator.selector` is empty"),
        (json!({"selector": "é".repeat(257)}), "`locator.selector` has 257 characters"),
        (named(&"a".repeat(121)), "`locator.name` has 121 characters"),
        (named("a\nb"), "`locator.name` has the control character U+000A"),
    ] {
        let step = json!({"action": "click", "locator": locator});
        assert_second_step_refused(&step.to_string(), start);
    }
}

#[test]
fn a_wrong_request_is_refused_as_a_whole() {
    let sound = request(r#"{"action": "reload"}"#);
    for (json, start) in [
        ("{}".to_owned(), "`viewport` is missing"),
        ("[]".to_owned(), "it must be an object"),
        (format!("{sound} x"), "it is not JSON: trailing characters"),
        ("[".repeat(4000), "it is not JSON"),
        (request(""), "`steps` has 0 steps, and must have 1 to 12"),
        (request(r#"["reload"]"#), "step 1 must be an object"),
        (sound.replace("667", "1921"), "`viewport.height` is 1921, and must be 240 to 1920"),
        (sound.replace("height", "width"), "`viewport.width` is given twice"),
        (sound.replacen('{', r#"{"a\u001b": 1, "#, 1), "`a\u{fffd}` is not a known key"),
        (sound.replacen('{', r#"{"sha256": "ab", "#, 1), "`sha256` is not valid: a digest is"),
        (format!("{sound:8193}"), "it has 8193 bytes, and may have at most 8 KiB"),
    ] {
        assert!(refusal(&json).starts_with(start), "{}", refusal(&json));
    }
    assert!(Request::parse(&format!("{sound:8192}")).is_ok());
}

#[test]
fn a_long_plan_has_wider_limits() {
    let title = Step::AssertTitle { expected_text: "a".repeat(2000) };
    let fits = |step: &Step, count| {
        let plan = Plan { viewport: Viewport::default(), steps: vec![step.clone(); count] };
        [Length::Short, Length::Long].map(|length| plan.validate(length).is_ok())
    };

    let by_count = [12, 13, 64, 65].map(|count| fits(&Step::Reload, count));
    let by_size = [3, 5, 7, 9].map(|count| fits(&title, count));
    let expected = [[true, true], [false, true], [false, true], [false, false]];
    assert_eq!((by_count, by_size), (expected, expected));
}

#[test]
fn a_request_that_names_a_snapshot_fits_no_other_site() {
    let site = |html: &str| Snapshot::new([("index.html".into(), html.into())].into()).unwrap();
    let (meant, other) = (site("a"), site("b"));

    for (key, value) in [("siteId", json!(meant.site_id())), ("sha256", json!(meant.digest()))] {
        let mut json: Value = request(r#"{"action": "reload"}"#).parse().unwrap();
        json[key] = value;
        let request = Request::parse(&json.to_string()).unwrap();
        assert_eq!(request.check_against(Some(&meant)), Ok(()));
        for site in [Some(&other), None] {
            assert_eq!(request.check_against(site).unwrap_err().key.unwrap(), key);
        }
    }
}

#[test]
fn a_chord_is_modifiers_and_then_one_key() {
    let chord = |text: &str| text.parse().ok().map(|Chord { modifiers, key }| (modifiers, key));

    assert_eq!(chord("Control++"), Some((vec![Modifier::Control], Key::Character('+'))));
    assert_eq!(chord("Space"), Some((vec![], Key::Character(' '))));
    assert_eq!(
        chord("Shift+Alt+Tab"),
        Some((vec![Modifier::Shift, Modifier::Alt], Key::Named { name: "Tab", code: 9 }))
    );
    for wrong in ["", "Control+", "Alt+Alt+a", "enter", "ab", "\n"] {
        assert_eq!(chord(wrong), None, "{wrong:?}");
    }
}
