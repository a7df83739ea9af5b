//! The real OpenClaw's gateway: offline, on loopback, and at home in a scratch folder.

use std::{
    env,
    fs::{self, File},
    iter,
    net::{Ipv4Addr, TcpListener},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::support::process::poll;

pub const TOKEN: &str = "the-gateways-token";

/// Names the folder that `scripts/install-from-npm` filled.
const INSTALL_VARIABLE: &str = "MUSTER_TEST_OPENCLAW";
const OFFLINE_SWITCHES: [&str; 9] = [
    "DO_NOT_TRACK",
    "OPENCLAW_OFFLINE",
    "OPENCLAW_DISABLE_BONJOUR",
    "OPENCLAW_NO_AUTO_UPDATE",
    "OPENCLAW_NO_RESPAWN",
    "OPENCLAW_SKIP_CHANNELS",
    "OPENCLAW_SKIP_CRON",
    "OPENCLAW_SKIP_GMAIL_WATCHER",
    "OPENCLAW_SKIP_CANVAS_HOST",
];
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);

/// It stays in the test's process group, so that Ctrl-C ends it too.
pub struct Gateway {
    pub url: String,
    pub state_dir: PathBuf,
    pub workspace: PathBuf,
    output: PathBuf,
    command: Command,
    child: Child,
}

impl Gateway {
    /// Returns once it is ready for a prompt.
    pub fn start(runtime: &Runtime, home: &Path, model_url: &str) -> Self {
        let [state_dir, workspace, tmp] = ["state", "workspace", "tmp"].map(|name| home.join(name));
        for folder in [&state_dir, &workspace, &tmp] {
            fs::create_dir_all(folder).expect("a new folder");
        }
        let (modules, port) = (installed_modules(), free_port());

        let mut config = config(home, &workspace, port, model_url);
        adapt(&mut config, &version(&modules));
        let config_file = home.join("openclaw.json");
        fs::write(&config_file, config.to_string()).expect("a writable file");

        limit_retries(&state_dir);

        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = iter::once(modules.join(".bin")).chain(env::split_paths(&inherited));
        let output = home.join("output.log");
        let file = File::create(&output).expect("a writable file");
        let mut command = Command::new(modules.join(".bin/openclaw"));
        let child = command
            .args(["gateway", "run"])
            .current_dir(home)
            .env_clear()
            .env("PATH", env::join_paths(path).expect("folders that fit in PATH"))
            .env("HOME", home)
            .env("TMPDIR", tmp)
            .env("OPENCLAW_STATE_DIR", &state_dir)
            .env("OPENCLAW_CONFIG_PATH", config_file)
            .envs(OFFLINE_SWITCHES.map(|switch| (switch, "1")))
            .stdin(Stdio::null())
            .stdout(file.try_clone().expect("a second handle"))
            .stderr(file)
            .spawn()
            .expect("OpenClaw starts");

        let url = format!("http://127.0.0.1:{port}");
        let mut gateway = Self { url, state_dir, workspace, output, command, child };
        gateway.wait_until_ready(runtime);
        gateway
    }

    /// Returns long before the new process is ready.
    pub fn restart(&mut self) {
        self.stop();
        self.child = self.command.spawn().expect("OpenClaw starts again");
    }

    fn stop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            kill_process(Pid::from_child(&self.child), Signal::TERM).ok();
            poll(|| self.child.try_wait().transpose());
            self.child.kill().ok();
            self.child.wait().ok();
        }
    }

    fn wait_until_ready(&mut self, runtime: &Runtime) {
        #[expect(deprecated, reason = "it is the provider that the workspace builds")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let http = reqwest::Client::builder().no_proxy().timeout(PROBE_TIMEOUT).build();
        let (http, url) = (http.expect("a client"), format!("{}/readyz", self.url));
        let ready = poll(|| {
            let exit = self.child.try_wait().expect("our own child");
            assert_eq!(exit, None, "the gateway ended before it was ready");
            runtime.block_on(async { http.get(&url).send().await?.error_for_status() }).ok()
        });
        assert!(ready.is_some(), "the gateway never became ready");
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.stop();
        if thread::panicking() {
            let output = fs::read(&self.output).unwrap_or_default();
            eprintln!("--- the gateway's log\n{}", String::from_utf8_lossy(&output));
        }
    }
}

fn installed_modules() -> PathBuf {
    let remedy = "`make test-openclaw` installs OpenClaw and runs this test";
    let folder = env::var_os(INSTALL_VARIABLE).filter(|folder| !folder.is_empty());
    let folder = folder.unwrap_or_else(|| panic!("{INSTALL_VARIABLE} is not set; {remedy}"));
    // Cargo starts a test in its package, but the user typed the path in the workspace.
    let modules =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder).join("node_modules");
    modules.canonicalize().unwrap_or_else(|error| panic!("{modules:?}: {error}; {remedy}"))
}

fn version(modules: &Path) -> String {
    let package = fs::read(modules.join("openclaw/package.json")).expect("OpenClaw's package");
    let package: Value = serde_json::from_slice(&package).expect("a JSON document");
    package["version"].as_str().expect("a version").to_owned()
}

pub fn free_port() -> u16 {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0));
    listener.and_then(|listener| listener.local_addr()).expect("a free port").port()
}

fn config(home: &Path, workspace: &Path, port: u16, model_url: &str) -> Value {
    let off = json!({"enabled": false});
    json!({
        "models": {"mode": "replace", "providers": {"scripted": {
            "api": "openai-completions",
            "baseUrl": model_url,
            "apiKey": "ignored",
            "models": [{"id": "builder", "name": "builder", "contextWindow": 131_072}],
        }}},
        "agents": {"defaults": {
            "model": {"primary": "scripted/builder"},
            "workspace": workspace,
            "skipBootstrap": true,
            "heartbeat": {"every": "0m"},
        }},
        "tools": {
            "profile": "coding",
            "deny": ["group:web", "group:memory", "browser"],
            "fs": {"workspaceOnly": true},
            "toolSearch": false,
        },
        "gateway": {
            "mode": "local",
            "bind": "loopback",
            "port": port,
            "auth": {"mode": "token", "token": TOKEN},
            "http": {"endpoints": {"chatCompletions": {"enabled": true}}},
            "controlUi": off,
        },
        "logging": {"file": home.join("openclaw.log")},
        "discovery": {"mdns": {"mode": "off"}},
        "update": {"checkOnStart": false, "auto": off},
        "browser": off,
        "cron": off,
        "plugins": off,
    })
}

/// By default 2026.9 keeps trying a broken model server for a minute and a half.
fn limit_retries(state_dir: &Path) {
    let folder = state_dir.join("agents/main/agent");
    let settings = json!({"retry": {"provider": {"maxRetries": 1}}}).to_string();
    fs::create_dir_all(&folder).expect("a new folder");
    fs::write(folder.join("settings.json"), settings).expect("a writable file");
}

/// Each version has its own keys for staying offline, and refuses those of another.
fn adapt(config: &mut Value, version: &str) {
    let off = || json!({"enabled": false});
    match version {
        "2026.6.33" => {
            config["models"]["pricing"] = off();
            config["agents"]["defaults"]["memorySearch"] = off();
            // By default it forgets every conversation at 04:00, even in the middle of a test.
            config["session"]["reset"] = json!({"mode": "idle", "idleMinutes": 60});
        }
        "2026.9.6" => {
            config["models"]["catalogRefresh"] = off();
            config["memory"]["search"] = off();
            config["telemetry"] = off();
        }
        _ => panic!("the keys that keep OpenClaw {version} offline are not known; add them here"),
    }
}
