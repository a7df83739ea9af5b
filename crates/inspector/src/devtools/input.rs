//! The `Input` domain: the mouse and the keyboard.

use serde::Serialize;

use super::command::command;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DispatchMouseEvent {
    #[serde(rename = "type")]
    pub kind: MouseEvent,
    pub x: f64,
    pub y: f64,
    pub button: Button,
    pub click_count: u8,
}
command!(DispatchMouseEvent, "Input.dispatchMouseEvent");

#[derive(Serialize)]
pub(crate) enum MouseEvent {
    #[serde(rename = "mouseMoved")]
    Moved,
    #[serde(rename = "mousePressed")]
    Pressed,
    #[serde(rename = "mouseReleased")]
    Released,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Button {
    None,
    Left,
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
command!(DispatchKeyEvent, "Input.dispatchKeyEvent");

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

#[derive(Serialize)]
pub(crate) struct InsertText<'a> {
    pub text: &'a str,
}
command!(InsertText<'_>, "Input.insertText");
