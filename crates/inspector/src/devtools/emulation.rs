//! The `Emulation` domain: the screen that a page believes it has.

use serde_json::json;

use super::Command;

pub(crate) fn resize(width: u32, height: u32) -> Command {
    let params =
        json!({"width": width, "height": height, "deviceScaleFactor": 1.0, "mobile": false});
    Command::new("Emulation.setDeviceMetricsOverride", params)
}

pub(crate) fn keep_focus() -> Command {
    Command::new("Emulation.setFocusEmulationEnabled", json!({"enabled": true}))
}
