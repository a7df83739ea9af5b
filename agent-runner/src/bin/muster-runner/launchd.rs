//! The runner as a launch agent of macOS.

use std::path::Path;

use quick_xml::escape::escape;

use crate::install::{Definition, Service};

pub fn define(Service { host, command, environment }: &Service, home: &Path) -> Definition {
    let label = format!("muster-runner.{host}");
    let file = format!("Library/LaunchAgents/{label}.plist");
    let string = |text: &str| format!("<string>{}</string>", escape(text));
    let command: String = command.iter().map(|word| format!("\n    {}", string(word))).collect();
    let environment: String = (environment.iter())
        .map(|(name, value)| format!("\n    <key>{name}</key>{}", string(value)))
        .collect();
    let log = string(&home.join(format!("Library/Logs/{label}.log")).to_string_lossy());
    let text = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>{label}</string>
  <key>ProgramArguments</key>
  <array>{command}
  </array>
  <key>EnvironmentVariables</key>
  <dict>{environment}
  </dict>
  <key>StandardErrorPath</key>{log}
  <key>KeepAlive</key><true/>
  <key>ThrottleInterval</key><integer>60</integer>
  <!-- Anything less has its CPU and disk throttled, which would show in the results. -->
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
"#
    );
    let to_start = vec![
        format!("launchctl bootout gui/$UID/{label} 2>/dev/null"),
        format!("launchctl bootstrap gui/$UID ~/{file}"),
    ];
    Definition { file: home.join(file), text, to_start }
}
