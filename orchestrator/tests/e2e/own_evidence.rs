//! A check sees its own job's evidence, all of it, and as a person would read it.

use muster_chat::scripted::Move;
use serde_json::json;

use crate::harness::*;

/// Writes Claude Code's log to the file `$log`, and acts out its prompt.
const CLAUDE: &str = r#"
    entry() {
        count=$((count + 1))
        printf '{"type":"%s","uuid":"u%s","parentUuid":null,"sessionId":"%s","isSidechain":%s,"message":{"id":"m%s","role":"%s","content":%s}}\n' \
            $1 $count $id ${side:-false} $count $1 "$2" >>$log
    }
    call() {
        entry assistant '[{"type":"tool_use","id":"t'$count'","name":"'$1'","input":{"n":'$count'}}]'
        entry user '[{"type":"tool_result","tool_use_id":"t'$((count - 1))'","is_error":'${2:-false}',"content":"so it went"}]'
    }
    ramble() {
        side='true,"isApiErrorMessage":true' entry assistant '"The response exceeded the 32000 output token maximum."'
    }
    subagent() {
        mkdir -p ${log%.jsonl}/subagents
        (log=${log%.jsonl}/subagents/agent-a1.jsonl side=true count=100; entry user '"Help."'; eval "$1")
    }
    prompt=$(cat) id=s$$ count=0
    log=$TMPDIR/$id.jsonl
    entry user "\"${LOGGED:-$prompt}\""
    eval "$prompt"
    entry assistant '[{"type":"text","text":"Done."}]'
"#;

fn with_claude(slots: usize, agent: &str, scenarios: &[(&str, &str, &str)]) -> Project {
    let project = Project::new();
    let scenarios = scenarios.iter().map(|(name, prompt, check)| {
        format!("{{ name = '{name}', agent = 'claude', prompt = \"{prompt}\", checks = [{{ kind = 'guard' }}, {check}] }},")
    });
    project.config(&format!(
        "hosts.here = {{ local = true, slots = {slots} }}
        verdict.max_reruns = 0
        scenarios = [{}]
        agents.claude = {{ kind = 'command', command = ['sh', '{{{{ tree }}}}/claude.sh'], logs = '{}', {agent} }}",
        String::from_iter(scenarios),
        project.path("tmp/*.jsonl").display(),
    ));
    project.commit(&[("claude.sh", CLAUDE)]);
    project
}

const NO_SHELL: &str = "{ kind = 'tools', never = ['Bash'] }";

/// Each ends only once the other has written, so the newest log is as likely the neighbour's.
const NEIGHBOURS: [(&str, &str, &str); 2] = [
    ("shell", "call Bash; touch $TMPDIR/a; until test -e $TMPDIR/b; do sleep 0.02; done", NO_SHELL),
    (
        "reader",
        "until test -e $TMPDIR/a; do sleep 0.02; done; call Read; touch $TMPDIR/b",
        NO_SHELL,
    ),
];

#[test]
fn two_jobs_that_log_to_one_folder_are_each_graded_on_their_own_log() {
    let round = with_claude(2, "", &NEIGHBOURS).round(&[]);
    round.assert(INCONCLUSIVE, "shell@here failed, reader@here passed");
}

#[test]
fn a_log_that_cannot_be_told_from_a_neighbours_is_an_error() {
    // A job that errs is run again, perhaps alone, but its log is as nameless then.
    let round = with_claude(2, "env.LOGGED = 'The same words.'", &NEIGHBOURS).round(&[]);
    round.assert(INCONCLUSIVE, "shell@here error, reader@here error");
    round.assert_reason("shell@here", "it cannot be told which log is this job's");
}

#[test]
fn a_job_that_wrote_no_log_does_not_take_one_whose_prompt_holds_its_own() {
    let logs = "touch $TMPDIR/a; until test -e $TMPDIR/b; do sleep 0.02; done";
    let silent =
        "until test -e $TMPDIR/a; do sleep 0.02; done; rm $log; log=/dev/null; touch $TMPDIR/b";
    let longer = format!("{logs} # {silent}");
    let project = with_claude(2, "", &[("logs", &longer, NO_SHELL), ("silent", silent, NO_SHELL)]);
    project.round(&[]).assert(INCONCLUSIVE, "logs@here passed, silent@here error");
}

#[test]
fn a_subagents_calls_belong_to_the_turn_and_repeated_entries_count_once() {
    let reads = "{ kind = 'tools', uses = ['Read'], max_calls = 2 }";
    let project = with_claude(
        1,
        "",
        &[
            ("shell", "call Agent; subagent 'call Bash'", NO_SHELL),
            (
                "fumbles",
                "call Agent; subagent 'for _ in 1 2 3 4; do call Read true; done'",
                NO_SHELL,
            ),
            ("rambles", "call Agent; subagent 'for _ in 1 2 3 4; do ramble; done'", NO_SHELL),
            ("reads", "call Agent; subagent 'call Read'", reads),
            (
                "repeats",
                "call Read true; call Read true; tail -n 4 $log >again; cat again >>$log",
                reads,
            ),
        ],
    );

    let round = project.round(&[]);

    round.assert(
        INCONCLUSIVE,
        "shell@here failed, fumbles@here failed, rambles@here failed, reads@here passed, repeats@here passed",
    );
    round.assert_reason("shell@here", "call 2, of the subagent agent-a1, is to Bash");
    round.assert_reason("fumbles@here", "after 4 failures in a row");

    let session = word(&round.attempt("shell@here")["session"]);
    assert_says(&project.print(&["session", "show", session]), &["Bash", "agent-a1"]);
    let server = project.serve();
    assert_says(server.get(&format!("/api/v1/sessions/{session}/timeline")).text(), &["Bash"]);
    let timeline =
        server.get(&format!("/api/v1/attempts/{}/timeline", round.attempt("shell@here")["id"]));
    assert_says(timeline.text(), &["Bash", "agent-a1"]);
}

#[test]
fn reasoning_is_not_the_answer_however_it_is_delivered() {
    let model = Loopback::model(|request| match request.last() {
        "tags" => Move::say("<think>It may be 42.</think>41"),
        "closed" => Move::say("It may be 42.\n</think>\n41"),
        _ => {
            let delta = json!({"reasoning_content": "It may be 42.", "content": "41"});
            let chunk = json!({"choices": [{"delta": delta, "finish_reason": "stop"}]});
            Move::Raw(format!("data: {chunk}\n\ndata: [DONE]\n\n"))
        }
    });
    let checks = "[{ kind = 'reply', matches = '^41\\s*$' }, { kind = 'reply', excludes = '42' }]";
    let project = project(&format!(
        "hosts.here.local = true
        verdict.max_reruns = 0
        agents.bare = {{ kind = 'model', url = '{}', model = 'small' }}
        agents.cat = {{ kind = 'command', command = ['cat'] }}
        scenarios = [
            {{ name = 'tags', agent = 'bare', prompt = 'tags', checks = {checks} }},
            {{ name = 'closed', agent = 'bare', prompt = 'closed', checks = {checks} }},
            {{ name = 'apart', agent = 'bare', prompt = 'apart', checks = {checks} }},
            {{ name = 'printed', agent = 'cat', prompt = '<think>42?</think>41', checks = {checks} }},
            {{ name = 'leaks', agent = 'cat', prompt = '<think>42?</think>41', checks = [{{ kind = 'reply', excludes = '<think>' }}] }},
            {{ name = 'mused', agent = 'bare', prompt = 'tags', checks = [{{ kind = 'reply', contains = '42' }}] }},
        ]",
        model.url
    ));

    let round = project.round(&[]);

    round.assert(
        INCONCLUSIVE,
        "tags@here passed, closed@here passed, apart@here passed, printed@here passed, leaks@here failed, mused@here failed",
    );
    assert_eq!(
        project.text(&round.attempt("tags@here")["reply"]),
        "<think>It may be 42.</think>41"
    );
}

#[test]
fn text_checks_and_reasons_see_what_a_terminal_shows() {
    let project = project(
        "hosts.here.local = true
        verdict.max_reruns = 0
        scenarios = [
            { name = 'good', run = 'cat shown', checks = [{ kind = 'reply', contains = 'ok basket', excludes = 'pending' }] },
            { name = 'bad', run = 'cat shown', checks = [{ kind = 'reply', excludes = 'ok basket' }] },
            { name = 'lacking', run = 'cat shown', checks = [{ kind = 'reply', contains = '32m' }] },
        ]",
    );
    let printed = "pending\r\x1b[2K\x1b[32mok\x1b[0m basket\n";
    project.commit(&[("shown", printed)]);

    let round = project.round(&[]);

    round.assert(INCONCLUSIVE, "good@here passed, bad@here failed, lacking@here failed");
    round.assert_reason("lacking@here", "(it reads \"ok basket\")");
    assert_eq!(project.text(&round.attempt("good@here")["output"]), printed);
}
