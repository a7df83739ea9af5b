//! Configs as people write them, right and wrong.

use super::*;

/// Twelve lines, so that whatever a test appends starts on line 13.
pub const FLEET: &str = r#"[project]
name = "shop"
repo = "."
[hosts.laptop]
labels = { os = "wsl" }
vars = { port = "80" }
[hosts.tower]
labels = { os = "linux" }
[agents.helper]
kind = "command"
command = ["helper", "{{ prompt }}"]

"#;

const PORTAL: &str = "[agents.pixel]\nkind = 'ods-portal'\nurl = 'http://127.0.0.1:3002'";

fn load_files(files: &[(&str, &[u8])]) -> Result<Config, Mistakes> {
    let folder = tempfile::Builder::new().prefix("odd [name]").tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    Config::load(&folder.path().join(FILE_NAME))
}

/// The config with these scenarios, each given as the lines of its table.
pub fn load(scenarios: &[&str]) -> Result<Config, Mistakes> {
    load_beside(scenarios, &[])
}

/// The same, with these other files in its folder.
pub fn load_beside(scenarios: &[&str], files: &[(&str, &[u8])]) -> Result<Config, Mistakes> {
    let tables: String = scenarios.iter().map(|keys| format!("[[scenarios]]\n{keys}\n")).collect();
    load_files(&[&[(FILE_NAME, format!("{FLEET}{tables}").as_bytes())], files].concat())
}

#[track_caller]
pub fn assert_mistake(result: Result<Config, Mistakes>, place: &str, phrases: [&str; 2]) {
    let text = result.unwrap_err().to_string();
    assert_eq!(text.matches("error: ").count(), 1, "{text}");
    for phrase in phrases.into_iter().chain([&*format!("{place}:")]) {
        assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
    }
}

#[test]
fn each_mistake_in_a_scenario_has_its_line_and_a_remedy() {
    for (third_line, phrases) in [
        ("timout = '1m'", ["unknown key `timout`", "did you mean `timeout`?"]),
        ("timeout = 'soon'", ["expected a duration", "\"10m\""]),
        ("timeout = '0s'", ["out of range", "from 1ms"]),
        ("gate = 'yes'", ["expected true or false", "without quotes"]),
        ("gate = = true", ["error: ", "TOML syntax"]),
        ("hosts = ['labtop']", ["unknown host `labtop`", "did you mean `laptop`?"]),
        ("hosts = { os = 'mac' }", ["matches no host", "os = \"linux\", os = \"wsl\""]),
        ("hosts = []", ["matches no host", "labels"]),
        ("hosts = 'tower'", ["a list of host names", "correct this value"]),
        ("reload = true", ["no agent to reload", "move `reload`"]),
        ("needs = 'b'", ["expected a list", "brackets"]),
        ("checks = ['guard']", ["a table with a `kind`", "`guard`, `browser`"]),
        ("workspace_from = '../up'", ["inside the commit's tree", "relative"]),
        ("workspace_from = '{{ marker }'", ["not well formed", "`{{ marker }}`"]),
        ("workspace_from = '{{ host.label.os }}'", ["not a variable", "`host.labels.os`?"]),
        ("needs = ['zzz']", ["unknown scenario `zzz`", "choose from `a`"]),
        ("needs = [{ scenario = 'a', hots = 'x' }]", ["unknown key `hots`", "`host`"]),
        ("continues = 'a'", ["cycle: a -> a", "remove one"]),
        ("checks = [{ kind = 'reply' }]", ["could never fail", "`contains`"]),
        ("checks = [{ kind = 'measure', name = 'a' }]", ["could never fail", "`max`"]),
        ("checks = [{ kind = 'measure', name = 'a', min = 2, max = 1 }]", ["never pass", "`min`"]),
        ("checks = [{ kind = 'measure', name = 'a', max = inf }]", ["not a finite", "correct"]),
        (
            "checks = [{ kind = 'measure', name = 'a b', max = 1 }]",
            ["name of a measure", "letters"],
        ),
        (
            "checks = [{ kind = 'command', run = '{{ model_url }}' }]",
            ["model server", "`upstream`"],
        ),
        ("checks = [{ kind = 'guard' }]", ["reads a session log", "`logs`"]),
        ("checks = [{ kind = 'brwser' }]", ["unknown value `brwser`", "`browser`?"]),
        ("checks = [{ kind = 'file', path = '../x' }]", ["inside the workspace", "relative"]),
        ("checks = [{ kind = 'reply', matches = '(' }]", ["unclosed group", "`contains`"]),
        ("checks = [{ kind = 'reply', contains = '{{ markr }}' }]", ["markr", "`marker`?"]),
        ("checks = [{ kind = 'reply', contains = '{{ tree }}' }]", ["not a variable", "choose"]),
        ("workspace_from = '{{ host.vars.port }}'", ["no value on `tower`", "hosts.tower.vars"]),
    ] {
        let result = load(&[&format!("name = 'a'\nrun = 'true'\n{third_line}")]);
        assert_mistake(result, "muster.toml:16", phrases);
    }
}

#[test]
fn a_mistake_inside_a_check_has_its_own_line() {
    let step = "{ action = 'click', locator = { role = 'button', name = 'Go' } }";
    for (check, phrases) in [
        ("kind = 'reply',\ncontians = 'x'", ["`contians`", "`contains`?"]),
        ("kind = 'tools',\nmax_calls = '20'", ["a whole number", "without quotes"]),
        (
            &format!("kind = 'browser', site = 's', steps = [\n{step}]"),
            ["locator", "`exact = true`"],
        ),
    ] {
        let scenario = format!("name = 'a'\nrun = 'true'\nchecks = [\n{{ {check} }}]");
        assert_mistake(load(&[&scenario]), "muster.toml:18", phrases);
    }
}

#[test]
fn an_unknown_agent_and_an_empty_suite_are_refused() {
    let result = load(&["name = 'a'\nprompt = 'hi'\nagent = 'helpr'"]);
    assert_mistake(result, "muster.toml:16", ["unknown agent `helpr`", "`helper`?"]);

    let result = load(&["name = 'site'\nrun = 'true'\n[suites.smoke]\nscenarios = ['sites_*']"]);
    assert_mistake(result, "muster.toml:17", ["matches no scenario", "`site`?"]);
}

#[test]
fn a_reload_needs_a_conversation_or_a_restart() {
    let first = "name = 'a'\ngate = false\nreload = true\nprompt = 'hi'\nagent =";
    let result = load(&[&format!("{first} 'helper'")]);
    assert_mistake(result, "muster.toml:16", ["none to reload", "add `continues`"]);

    let restarted = |line| load(&[&format!("{first} 'pixel'\n{PORTAL}\nrestart = '{line}'")]);
    assert!(restarted("ods restart {{ host.name }}").is_ok());
    assert_mistake(restarted(" "), "muster.toml:22", ["`restart` is empty", "remove"]);
    assert_mistake(restarted("{{ prompt }}"), "muster.toml:22", ["not a variable", "`restart`"]);
}

#[test]
fn a_prompt_that_the_portal_could_never_take_is_refused() {
    let of_length = |length| {
        let prompt = "é".repeat(length) + "{{ marker }}";
        load(&[&format!(
            "name = 'a'\nagent = 'pixel'\nprompt = '{prompt}'\ngate = false\n{PORTAL}"
        )])
    };
    assert!(of_length(16_384).is_ok());
    assert_mistake(of_length(16_385), "muster.toml:16", ["at most 16384", "shorten it"]);
}

#[test]
fn only_a_prompt_to_the_portal_has_the_longer_default_timeout() {
    let config = load(&[
        "name = 'first'\nprompt = 'hi'\nagent = 'pixel'",
        "name = 'follower'\nprompt = 'hi'\ncontinues = 'first'",
        "name = 'given'\nprompt = 'hi'\ncontinues = 'first'\ntimeout = '10m'",
        "name = 'command'\nrun = 'true'\ncontinues = 'first'",
        &format!("name = 'other'\nprompt = 'hi'\nagent = 'helper'\ngate = false\n{PORTAL}"),
    ])
    .unwrap();

    let minutes = |name: &str| config.scenarios[name].scenario.timeout().as_secs() / 60;
    let names = ["first", "follower", "given", "command", "other"];
    assert_eq!(names.map(minutes), [40, 40, 10, 10, 10]);
}

#[test]
fn a_cycle_is_spelled_out() {
    let result = load(&[
        "name = 'a'\nrun = 'true'\nneeds = ['c']",
        "name = 'b'\nrun = 'true'\ncontinues = 'a'",
        "name = 'c'\nrun = 'true'\nneeds = ['b']",
    ]);
    assert_mistake(result, "muster.toml:16", ["a -> c -> b -> a", "remove one"]);
}

#[test]
fn chains_that_would_wait_for_each_other_are_refused() {
    let result = load(&[
        "name = 'a'\nrun = 'true'",
        "name = 'b'\nrun = 'true'\nneeds = ['a']",
        "name = 'a2'\nrun = 'true'\ncontinues = 'a'\nneeds = ['b']",
    ]);
    assert_mistake(result, "muster.toml:24", ["a -> b -> a", "one chain"]);
}

#[test]
fn a_follower_takes_its_chain_its_agent_and_its_hosts_from_its_parent() {
    let config = load(&[
        "name = 'edit'\nprompt = 'more'\ncontinues = 'create'\nreport = 'out.tap'",
        "name = 'create'\nprompt = 'make'\nagent = 'helper'\nhosts = { os = 'linux' }",
    ])
    .unwrap();

    assert!(config.scenarios.keys().eq(["create", "edit"]));
    let edit = &config.scenarios["edit"];
    assert_eq!((&*edit.chain, edit.agent.as_deref()), ("create", Some("helper")));
    assert_eq!(edit.hosts, ["tower"]);
}

#[test]
fn a_host_overrides_the_deployment_key_by_key() {
    let config = load(&["name = 'a'\nrun = 'true'\n[deploy]\nrun = 'all'\nverify = 'version'\n\
                         [hosts.laptop.deploy]\nrun = 'own'"])
    .unwrap();

    let deploy = &config.hosts["laptop"].deploy;
    assert_eq!((&deploy.run, &deploy.verify), (&Some("own".into()), &Some("version".into())));
    assert_eq!(config.hosts["tower"].deploy.run, Some("all".into()));
}

#[test]
fn a_file_saved_on_windows_means_the_same() {
    let text = format!("\u{feff}{FLEET}[[scenarios]]\nname = 'a'\nrun = '''\none\ntwo\n'''\n");
    let text = text.replace('\n', "\r\n");
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();

    for bytes in [text.as_bytes(), &utf16] {
        let config = load_files(&[(FILE_NAME, bytes)]).unwrap();
        assert_eq!(config.scenarios["a"].scenario.run, Some("one\ntwo\n".into()));
    }
}

#[test]
fn a_mistake_in_a_scenario_file_names_that_file() {
    let main = FLEET.replace("repo = \".\"", "repo = \".\"\nscenarios = ['*.toml']");
    let more = b"[[scenarios]]\nname = 'a'\nrun = 'true'\nneeds = ['b']";

    let result = load_files(&[(FILE_NAME, main.as_bytes()), ("more.toml", more)]);
    assert_mistake(result, "more.toml:4", ["unknown scenario `b`", "`a`"]);
}

#[test]
fn each_mistake_in_a_tap_or_a_measure_has_its_line_and_a_remedy() {
    let (command, model) = ("kind = 'command', command = ['x']", "kind = 'model', model = 'm'");
    let server = "upstream = 'http://127.0.0.1:8080/v1'";
    for (keys, phrases) in [
        (format!("{command}, upstream = '127.0.0.1:8080'"), ["cannot be an `upstream`", "http://"]),
        (format!("{command}, upstream = 'http://me:pw@tower'"), ["a password", "http://"]),
        (format!("{command}, tap = '127.0.0.1:1'"), ["no model server", "`upstream`"]),
        (format!("{command}, {server}, tap = '0.0.0.0:1'"), ["not a loopback", "127.0.0.1:"]),
        (format!("{command}, {server}, tap = '127.0.0.1'"), ["with a port", "127.0.0.1:"]),
        (format!("kind = 'openclaw', url = 'http://a', {server}"), ["outlives jobs", "set `tap`"]),
        (
            format!("{model}, url = 'http://a', {server}"),
            ["not pass through the tap", "remove `url`"],
        ),
        (model.to_owned(), ["needs a model server", "a `url` or an `upstream`"]),
    ] {
        let config = format!(
            "name = 'a'\nprompt = 'Hi'\nagent = 'other'\ngate = false\n[agents]\nother = {{ {keys} }}"
        );
        assert_mistake(load(&[&config]), "muster.toml:19", phrases);
    }
    for (line, phrases) in [
        ("seconds.tolerance = 25", ["out of range", "0.1 for 10%"]),
        ("seconds.tolerance = nan", ["out of range", "0.1 for 10%"]),
        ("seconds.better = 'low'", ["unknown value `low`", "`lower`"]),
        ("tokens_cached.gate = true", ["could never fail", "`better`"]),
        ("seconds.gated = true", ["unknown key `gated`", "`gate`"]),
        ("'tokens out'.gate = true", ["name of a measure", "letters"]),
    ] {
        assert_mistake(
            load(&[&format!("name = 'a'\nrun = 'x'\n[measures]\n{line}")]),
            "muster.toml:17",
            phrases,
        );
    }
}
