//! Finding sessions, and reading a large one.

use serde_json::{Value, json};

use crate::harness::*;

/// One turn, whose calls are each a tool, its output and whether it failed.
fn log(calls: impl Iterator<Item = (&'static str, String, bool)>, ending: &Value) -> String {
    let calls = (1..).zip(calls).flat_map(|(id, (tool, output, failed))| {
        let call = json!({"type": "toolCall", "id": id.to_string(), "name": tool, "arguments": {"path": format!("file-{id}")}});
        [
            json!({"role": "assistant", "content": [{"type": "text", "text": format!("Step {id}.")}, call]}),
            json!({"role": "toolResult", "toolCallId": id.to_string(), "isError": failed, "content": output}),
        ]
    });
    let messages = [json!({"role": "user", "content": "Read it all."})]
        .into_iter()
        .chain(calls)
        .chain([ending.clone()]);
    messages.map(|message| format!("{{\"type\":\"message\",\"message\":{message}}}\n")).collect()
}

fn answer() -> Value {
    json!({"role": "assistant", "stopReason": "stop", "content": [{"type": "text", "text": "All read."}]})
}

#[test]
fn a_session_of_80_mb_opens_at_the_page_of_its_trip() {
    let project = project("hosts.here.local = true\nscenarios = [{ name = 'unit', run = 'true' }]");
    let filler = "A line of a long file, as a model would have read it.\n".repeat(750);
    let calls =
        (1..=2000).map(|id| ("read", format!("{id}\n{filler}"), (1501..=1504).contains(&id)));
    let large = log(calls, &answer());
    assert!(large.len() > 80_000_000);
    project.write("large.jsonl", &large);
    project.print(&["ingest", "large.jsonl"]);
    let server = project.serve();
    let browser = &mut server.browser();

    browser.open("/sessions");
    browser.click("text=large.jsonl");
    assert_says(
        &browser.text("#trip summary"),
        &["1504", "file-1504", "The default guard would trip here"],
    );
    assert_says(&browser.text("#trip dd.result"), &["1504 A line of a long file", "…"]);
    assert_says(&browser.text(".pager"), &["Entries 1501 to 1550 of 2002, so 1500 come before"]);
    assert_eq!(
        browser.evaluate("document.querySelector('.pager').getBoundingClientRect().bottom > 0"),
        true
    );
    assert_eq!(browser.count(".call"), 50);
    assert!(browser.evaluate("document.documentElement.outerHTML.length").as_u64() < Some(1 << 20));
    browser.audit("session-large");

    browser.click(".pager >> text=Last");
    browser.sees("text=Entries 2001 to 2002 of 2002");
    assert_says(&browser.text(".call + .said"), &["All read."]);
}

#[test]
fn sessions_are_found_by_tool_error_host_and_stop_reason() {
    let project = project(
        "hosts.laptop = { local = true, aliases = ['old-laptop'] }
        scenarios = [{ name = 'build', agent = 'actor', prompt = 'call write; call exec failed', gate = false }]
        $ACTOR",
    );
    project.round(&[]);
    let noise = "Compiling one more part of the shop\n".repeat(400);
    let outage = format!("503 Loading model {noise} out of memory");
    let crash =
        json!({"role": "assistant", "stopReason": "error", "errorMessage": outage, "content": []});
    let build = format!("{noise}\x1b[31merror\x1b[0m: undefined reference\n    to `total`");
    let fine = (0..70).map(|_| ("read", "fine".to_owned(), false));
    let full = fine.chain([("write", "Disk is 100% FULL".to_owned(), true)]);
    project.write("logs/round-1/old-laptop/full.jsonl", &log(full, &answer()));
    project
        .write("logs/round-1/tower/crash.jsonl", &log([("exec", build, true)].into_iter(), &crash));
    project.print(&["ingest", "logs"]);
    let server = project.serve();

    for (query, expected) in [
        ("", "laptop old-laptop tower"),
        ("tool=exec", "laptop tower"),
        ("error=100%25+full", "old-laptop"),
        ("error=1%25l", ""),
        ("error=loading", "tower"),
        ("error=out+of+memory", "tower"),
        ("tool=Write&host=Laptop", "laptop old-laptop"),
        ("tool=exec&error=undefined+reference%0A++to", "tower"),
        ("tool=read&error=undefined", ""),
        ("tool=read&error=full", ""),
        ("host=laptop", "laptop old-laptop"),
        ("host=laptop&tool=exec", "laptop"),
        ("stop=error", "tower"),
        ("tool=%00", ""),
    ] {
        let found: Value = server.get(&format!("/api/v1/sessions?{query}")).json();
        let mut hosts: Vec<_> = found["sessions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| word(&it["source"]["host"]))
            .collect();
        hosts.sort_unstable();
        assert_eq!(hosts.join(" "), expected, "{query}");
    }
    assert_eq!(server.get("/api/v1/sessions?stop=tired").refusal(), "400 bad_request");

    let browser = &mut server.browser();
    browser.open("/sessions");
    browser.fill("[name=error]", "full");
    browser.choose("[name=stop]", "answered");
    browser.click("text=Search");
    assert_eq!(browser.text(".found"), "Turn 1, call 71: write Disk is 100% FULL");
    assert_eq!(browser.evaluate("document.querySelector('select').value"), "answered");
    browser.audit("sessions-found");
    browser.click(".found");
    assert_says(&browser.text(".call:target"), &["71 failed write file-71"]);
    browser.sees(".said:has-text('Step 71.') + .call:target details[open]");

    browser.open("/sessions?error=undefined");
    assert_says(&browser.text(".found"), &["exec …", "error: undefined reference to `total`"]);

    // As an earlier release stored them.
    drop(server);
    project.sql("delete from long_failures; update sessions set is_indexed = false returning id");
    let server = project.serve();
    eventually(|| {
        server.get("/sessions?error=undefined").text().contains("class=\"found\"").then_some(())
    });
}

#[test]
fn codexs_output_has_its_lines_and_a_title_keeps_its_files_name_on_a_phone() {
    let project = project("hosts.here.local = true\nscenarios = [{ name = 'unit', run = 'true' }]");
    let output =
        json!({"output": "one.txt\n\"two\".txt", "metadata": {"exit_code": 0}}).to_string();
    let log = [
        json!({"type": "function_call", "call_id": "1", "name": "shell", "arguments": "{}"}),
        json!({"type": "function_call_output", "call_id": "1", "output": output}),
    ];
    let path = format!("{}rollout.jsonl", "a-folder-with-a-long-name/".repeat(4));
    project.write(&path, &log.map(|line| line.to_string()).join("\n"));
    project.print(&["ingest", &path]);
    let server = project.serve();
    let browser = &mut server.browser();
    browser.use_phone();

    browser.open("/sessions");
    assert_eq!(browser.text(".what > :first-child"), "rollout.jsonl");
    browser.click(".rows a");
    browser.click(".call summary");

    assert_eq!(
        browser.evaluate("document.querySelector('dd.result').innerText.trim()"),
        "one.txt\n\"two\".txt"
    );
}
