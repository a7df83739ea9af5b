//! OpenClaw plugins, behind the adapter.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::{log::*, *};

/// The plugin is the folder `plugin`, whose entry has this source.
fn plugin(source: &str, options: &[&str]) -> (TempDir, Guard) {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text| fs::write(folder.path().join("plugin").join(name), text).unwrap();
    fs::create_dir(folder.path().join("plugin")).unwrap();
    write("package.json", r#"{"openclaw": {"extensions": ["./entry.mjs"]}}"#);
    write("entry.mjs", source);
    let command = json!([&["node", "{{ adapter }}", "plugin"], options].concat());
    let guard = guard_in(folder.path(), &format!("timeout = '2m'\ncommand = {command}"));
    (folder, guard)
}

/// Replays through a plugin whose `register` has this body.
fn through(log: &Log, body: &str, options: &[&str]) -> Result<TurnReport, Unreplayed> {
    let source = format!(
        "import fs from 'node:fs';
         import {{ definePluginEntry }} from 'openclaw/plugin-sdk/plugin-entry';
         export default definePluginEntry({{ id: 'test', register(api) {{
             const before = (handler, options) => api.on('before_tool_call', handler, options);
             {body}
         }} }});"
    );
    let (_folder, guard) = plugin(&source, options);
    attempt(log, guard, None).map(|mut replayed| replayed.session.turns.remove(0))
}

fn one_write() -> Log {
    Log::new("make a game").write("a.txt", wrote("a.txt"))
}

fn first_step(log: &Log, body: &str, options: &[&str]) -> Value {
    json!(through(log, body, options).unwrap().interventions[0].step)
}

#[test]
fn the_last_parameters_by_priority_are_merged_into_the_models() {
    let body =
        "before((event) => ({ params: { path: `low/${event.params.path}` } }), { priority: -1 });
                before(() => ({ params: { path: 'high', mode: 'lost' } }), { priority: 5 });
                before(() => undefined, { priority: -2 });";
    assert_eq!(first_step(&one_write(), body, &[])["arguments"], json!({"path": "low/a.txt"}));
}

#[test]
fn a_block_is_final() {
    let body = "before(() => { throw new Error('never asked') });
                before(() => ({ block: false }), { priority: 9 });
                before(async () => ({ block: true, blockReason: 'No.' }), { priority: 1 });";
    assert_eq!(first_step(&one_write(), body, &[])["reason"], "No.");
}

#[test]
fn a_wrapped_call_fires_the_hooks_for_the_wrapper_and_for_the_tool() {
    let notes = tempfile::NamedTempFile::new().unwrap();
    let config = json!({"notes": notes.path()}).to_string();
    let (_folder, guard) = plugin(include_str!("plugins/spy.mjs"), &["--plugin-config", &config]);
    let log = Log::new("go").wrapped().write("/snake-game/a.js", failed("Path escapes"));
    let turn = &replay(&log.write("blocked.txt", ok("")), guard).turns[0];
    assert_eq!(
        interventions(turn),
        ["1 rewrite Playground/snake-game/a.js succeeded*", "2 refuse refused"]
    );

    let notes = fs::read_to_string(notes).unwrap();
    let notes: Vec<Value> = notes.lines().map(|line| line.parse().unwrap()).collect();
    let outline = |note: &Value| {
        json!([note["hook"], note["event"]["toolName"], note["event"]["toolCallId"]])
    };
    let inner = "tool_search_code:c:write:1";
    assert_eq!(
        json!(notes[..4].iter().map(outline).collect::<Vec<_>>()),
        json!([
            ["before", "tool_call", "c"],
            ["before", "write", inner],
            ["after", "write", inner],
            ["after", "tool_call", "c"]
        ])
    );
    assert_eq!(notes[2]["event"]["params"]["path"], "Playground/snake-game/a.js");
    assert_eq!(notes[3]["event"]["params"]["args"]["path"], "/snake-game/a.js");
    assert_eq!(notes[6]["event"]["error"], "Not written: blocked.");
    assert_eq!(notes[7]["event"]["result"]["details"]["result"]["details"]["status"], "blocked");
}

#[test]
fn a_plugin_may_print_keep_timers_and_register_what_it_likes() {
    let body =
        "console.log('{\"id\":1}'); process.stdout.write('half a line'); api.logger.info('hi');
                setInterval(() => {}, 1000); api.registerTool({}); api.registerHttpRoute({});
                before(({ params }) => { console.info(params); params.path = 'moved.txt'; });";
    assert_eq!(first_step(&one_write(), body, &[])["arguments"], json!({"path": "moved.txt"}));
}

#[test]
fn a_plugin_has_the_prompt_its_config_and_a_workspace_and_home_of_its_own() {
    let body = "let prompt;
                api.on('before_prompt_build', (event) => { prompt = event.prompt; });
                before((event, ctx) => ({ block: true, blockReason: [
                    prompt, ctx.agentId, api.pluginConfig.mode,
                    fs.readdirSync(api.config.agents.defaults.workspace),
                    process.env.HOME.startsWith(process.env.TMPDIR), fs.readdirSync('.').length,
                ].join() }));";
    let options = ["--agent", "pixel", "--plugin-config", r#"{"mode": "strict"}"#];
    let log = one_write().read("older.txt", ok(""));
    assert_eq!(
        first_step(&log, body, &options)["reason"],
        "make a game,pixel,strict,older.txt,true,0"
    );
}

#[test]
fn a_plugin_that_names_its_folders_does_not_differ_from_itself() {
    let source = "export default (api) => api.on('before_tool_call', () =>
        ({ block: true, blockReason: `${process.cwd()} ${process.env.OPENCLAW_STATE_DIR}` }));";
    let [(_ours, guard), (_theirs, against)] = [(); 2].map(|()| plugin(source, &[]));
    assert_eq!(attempt(&one_write(), guard, Some(against)).unwrap().difference, None);
}

#[test]
fn a_result_is_not_taken_for_that_of_an_earlier_call_that_has_none() {
    let body = "const ended = [];
                api.on('after_tool_call', (event) => { ended.push(event.toolName); });
                before(({ toolName }) => ({ block: toolName === 'read', blockReason: `${ended}` }));";
    let mut log = Log::new("go");
    let call = json!({"type": "toolCall", "id": "lost", "name": "exec", "arguments": {}});
    let message = json!({"role": "assistant", "content": [call]});
    log.text += &format!("{}\n", json!({"type": "message", "message": message}));
    let log = log.call("teleport", json!({}), failed("Tool teleport not found")).read("a", ok(""));
    assert_eq!(first_step(&log, body, &[])["reason"], "teleport");
}

#[test]
fn a_block_with_the_stop_text_stops_the_turn() {
    let body = "let failures = 0;
                api.on('after_tool_call', (event) => { failures += event.error ? 1 : 0; });
                before(() => failures >= 2 ? { block: true, blockReason: 'Turn over.' } : undefined);";
    let log = (0..4).fold(Log::new("go"), |log, _| log.exec("make", failed("no rule")));
    assert_eq!(through(&log, body, &["--stop-text", "Turn over"]).unwrap().stopped_at, Some(3));
    assert_eq!(through(&log, body, &[]).unwrap().stopped_at, None);
}

#[test]
fn a_plugin_that_throws_or_has_no_hook_is_an_error() {
    for (body, words) in [
        ("before(() => { throw new Error('broken hook') });", "broken hook"),
        (
            "before(() => {}); api.on('after_tool_call', async () => missing());",
            "missing is not defined",
        ),
        ("api.registerTool({});", "registered no before_tool_call hook"),
        ("this is not JavaScript", "SyntaxError"),
    ] {
        let error = through(&one_write(), body, &[]).unwrap_err();
        assert!(error.stderr.contains(words), "{body}: {error:?}");
    }
}
