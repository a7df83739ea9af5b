//! The `Input` domain: the mouse and the keyboard.

use serde::Serialize;
use serde_json::json;

use super::Command;

/// The move, the press and the release.
pub(crate) fn click(x: f64, y: f64) -> [Command; 3] {
    let events =
        [("mouseMoved", "none", 0), ("mousePressed", "left", 1), ("mouseReleased", "left", 1)];
    events.map(|(kind, button, clicks)| {
        let params = json!({"type": kind, "x": x, "y": y, "button": button, "clickCount": clicks});
        Command::new("Input.dispatchMouseEvent", params)
    })
}

pub(crate) fn insert_text(text: &str) -> Command {
    Command::new("Input.insertText", json!({"text": text}))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DispatchKeyEvent {
    #[serde(rename = "type")]
    pub kind: KeyEvent,
    pub key: String,
    pub code: String,
    pub windows_virtual_key_code: u8,
    /// A bit for each modifier that is held.
    pub modifiers: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Editing commands, such as `selectAll`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commands: Option<&'static [&'static str]>,
}

impl From<DispatchKeyEvent> for Command {
    fn from(event: DispatchKeyEvent) -> Self {
        Self::new("Input.dispatchKeyEvent", json!(event))
    }
}

#[derive(Serialize)]
pub(crate) enum KeyEvent {
    #[serde(rename = "keyDown")]
    Down,
    /// Types nothing.
    #[serde(rename = "rawKeyDown")]
    RawDown,
    #[serde(rename = "keyUp")]
    Up,
}
