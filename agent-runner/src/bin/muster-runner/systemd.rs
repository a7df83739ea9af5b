//! The runner as a user service of systemd.

use std::path::Path;

use crate::{
    install::{Definition, Service},
    settings::path_in,
};

pub fn define(
    Service { host, command, environment }: &Service,
    home: &Path,
) -> Result<Definition, String> {
    if let Some(program) = command.first().filter(|path| path.contains(['"', '\'', '\\'])) {
        return Err(format!(
            "systemd runs no program with a quote or a backslash in its path; move {program}"
        ));
    }
    let name = format!("muster-runner-{host}.service");
    let folder = path_in("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
    let command = command.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ");
    let environment: String = (environment.iter())
        .map(|(name, value)| format!("Environment={}\n", quoted(&format!("{name}={value}"))))
        .collect();
    // The colon keeps a dollar sign in the command from being taken for a variable.
    let text = format!(
        "[Unit]
Description=Muster runner for {host}
StartLimitIntervalSec=0

[Service]
ExecStart=:{command}
{environment}# Even after a refused token or address, which may be the coordinator's or the network's trouble.
Restart=always
RestartSec=30
# The runner ends its own jobs, and what a deployment started must outlive it.
KillMode=process
# A job that runs out of memory is that job's trouble.
OOMPolicy=continue

[Install]
WantedBy=default.target
"
    );
    let to_start = vec![
        "loginctl enable-linger".to_owned(),
        format!("systemctl --user enable {name}"),
        format!("systemctl --user restart {name}"),
    ];
    Ok(Definition { file: folder.join("systemd/user").join(name), text, to_start })
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"))
}
