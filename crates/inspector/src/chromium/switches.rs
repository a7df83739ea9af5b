//! Chromium's command line.

use std::{ffi::OsString, path::Path};

/// A proxy that is never found, so that whatever is sent through it goes nowhere.
pub(crate) const DEAD_PROXY: &str = "refused.invalid";

/// What a browser can connect to. Each has a process of its own.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Reach {
    /// Snapshots are served through DevTools, and need no network.
    Nothing,
    /// Each context may exempt one server from [`DEAD_PROXY`].
    OneServer,
}

const SWITCHES: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--disable-gpu",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-breakpad",
    "--hide-scrollbars",
    "--mute-audio",
    "--disable-back-forward-cache",
    // The desktop's keyring would ask for a password.
    "--password-store=basic",
    "--use-mock-keychain",
    // WebRTC obeys neither resolver rules nor proxies. Its switch has two spellings.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-quic",
    "--disable-sync",
    // Every tab must run, and take input, as if a person were looking at it.
    "--allow-pre-commit-input",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    // Without it, each screenshot waits for a frame or two more.
    "--enable-features=CDPScreenshotNewSurface",
    // A page that allocates without end loses its tab before the machine runs out of memory.
    "--js-flags=--max-old-space-size=512",
];

const DISABLED_FEATURES: &[&str] = &[
    // These use the network on their own.
    "AutofillServerCommunication",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "Translate",
    "WebRtcHideLocalIpsWithMdns",
    // It moves frames into processes whose requests the tab's session does not see.
    "IsolateSandboxedIframes",
    // On macOS, Chrome clones its own bundle at each start, and leaves that behind if it is killed.
    "MacAppCodeSignClone",
    // It drops input just after a navigation.
    "PaintHolding",
    // With these, each new window starts renderers that no check uses.
    "InitialWebUI",
    "PreloadTopChromeWebUI",
    "SpareRendererForSitePerProcess",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "WebUIOmniboxPopup",
    "WebUIReloadButton",
];

pub(super) fn switches(profile: &Path, reach: Reach, as_root: bool) -> Vec<OsString> {
    let mut user_data_dir = OsString::from("--user-data-dir=");
    user_data_dir.push(profile);

    let mut switches: Vec<_> = SWITCHES.iter().map(OsString::from).collect();
    switches.push(format!("--disable-features={}", DISABLED_FEATURES.join(",")).into());
    switches.push(user_data_dir);
    match reach {
        // The rule also covers numeric addresses. With the older `~NOTFOUND`, Chromium would still
        // probe for an IPv6 route.
        Reach::Nothing => switches
            .extend(["--host-resolver-rules=MAP * ^NOTFOUND".into(), "--no-proxy-server".into()]),
        Reach::OneServer => switches.extend([
            format!("--host-resolver-rules=MAP {DEAD_PROXY} ^NOTFOUND").into(),
            format!("--proxy-server={DEAD_PROXY}").into(),
            "--proxy-bypass-list=<-loopback>".into(),
        ]),
    }
    if as_root {
        // Chromium refuses to start its sandbox as root.
        switches.push("--no-sandbox".into());
    }
    switches
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Chromium heeds only the last such switch.
    #[test]
    fn one_switch_disables_every_feature_and_the_clone_of_the_bundle_is_among_them() {
        let mut switches = switches(Path::new("profile"), Reach::Nothing, false);
        switches.retain(|switch| switch.to_string_lossy().starts_with("--disable-features="));
        let [only] = &switches[..] else { panic!("{switches:?}") };
        assert!(only.to_string_lossy().split(',').any(|name| name == "MacAppCodeSignClone"));
    }

    #[test]
    fn the_sandbox_is_off_for_root_alone() {
        for as_root in [true, false] {
            let switches = switches(Path::new("profile"), Reach::Nothing, as_root);
            assert_eq!(switches.contains(&"--no-sandbox".into()), as_root);
        }
    }
}
