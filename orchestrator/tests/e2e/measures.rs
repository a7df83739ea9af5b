//! The measures of an attempt, a round's totals of them, and the `measure` check.

use muster_chat::scripted::Move;
use serde_json::{Value, json};

use crate::harness::*;

/// Without those that depend on the clock.
pub fn counted(measures: &Value) -> Value {
    let mut measures = measures.as_object().unwrap().clone();
    assert!(measures.remove("seconds").unwrap().is_f64());
    measures.retain(|name, _| !["first_token_seconds", "tokens_per_second"].contains(&&**name));
    measures.into()
}

/// A streamed answer for which the server counts these tokens.
pub fn costing(delta: &Value, [input, cached, output]: [u64; 3]) -> Move {
    let details = json!({"cached_tokens": cached});
    let usage = json!({"prompt_tokens": input, "completion_tokens": output, "prompt_tokens_details": details});
    let chunk = json!({"choices": [{"delta": delta, "finish_reason": "stop"}], "usage": usage});
    Move::Raw(format!("data: {chunk}\n\ndata: [DONE]\n\n"))
}

#[test]
fn each_turn_counts_its_own_share_of_the_log_and_the_round_adds_them_up() {
    let model = Loopback::model(|request| match request.last() {
        "First" => {
            let function = json!({"name": "read", "arguments": r#"{"path": "absent"}"#});
            costing(&json!({"tool_calls": [{"id": "a", "function": function}]}), [100, 0, 7])
        }
        "Second" => costing(&json!({"content": "Done"}), [400, 300, 20]),
        _ => costing(&json!({"content": "Done"}), [200, 100, 3]),
    });
    let project = project(&format!(
        "hosts = {{ laptop.local = true, tower.local = true }}
        agents.bare = {{ kind = 'model', url = '{}', model = 'any' }}
        scenarios = [
            {{ name = 'first', agent = 'bare', prompt = 'First' }},
            {{ name = 'second', continues = 'first', prompt = 'Second', checks = [{{ kind = 'reply', contains = 'Done' }}] }},
        ]",
        model.url
    ));

    let round = project.round(&[]);

    let measures = |[input, cached, output, responses, calls]: [f64; 5]| {
        json!({"tokens_in": input, "tokens_cached": cached, "tokens_out": output,
               "model_calls": responses, "tool_calls": calls, "failed_calls": calls})
    };
    let document = &round.document;
    for (found, expected) in [
        (&round.attempt("first@tower")["measures"], [300.0, 100.0, 10.0, 2.0, 1.0]),
        (&round.attempt("second@tower")["measures"], [400.0, 300.0, 20.0, 1.0, 0.0]),
        (&document["hosts"][0]["totals"], [700.0, 400.0, 30.0, 3.0, 1.0]),
        (&document["scenario_totals"]["second"], [800.0, 600.0, 40.0, 2.0, 0.0]),
        (&document["totals"], [1400.0, 800.0, 60.0, 6.0, 2.0]),
    ] {
        assert_eq!(counted(found), measures(expected));
    }
    let environment = &document["hosts"][0]["environment"];
    assert_says(word(&environment["runner"]), &[env!("CARGO_PKG_VERSION")]);
    assert_says(&word(&environment["system"]).to_lowercase(), &["core"]);

    let text = project.print(&["report"]);
    let row = text.lines().find(|line| line.starts_with("in all")).unwrap();
    assert_eq!(Vec::from_iter(row.split_whitespace().skip(3)), ["1,400", "60", "2"]);
    assert_says(
        project.serve().get("/metrics").text(),
        &[
            r#"muster_branch_host_measure{suite="",host="laptop",measure="tokens_in"} 700"#,
            r#"muster_branch_scenario_measure{suite="",scenario="first",measure="tokens_out"} 20"#,
        ],
    );
}

#[test]
fn a_command_and_its_checks_give_measures_of_their_own_but_cannot_replace_musters() {
    let project = project(
        r#"hosts = { laptop.local = true, tower.local = true }
        measures.recall.better = 'higher'
        [[scenarios]]
        name = 'unit'
        run = """echo '{"joules": 40, "seconds": 9999}' >"$MUSTER_MEASURES" """
        checks = [{ kind = 'command', run = """echo '{"recall": 0.75}' >"$MUSTER_MEASURES" """ }]"#,
    );

    let round = project.round(&[]);

    let attempt = round.attempt("unit@tower");
    assert_eq!(counted(&attempt["measures"]), json!({"joules": 40.0, "recall": 0.75}));
    assert_eq!(attempt["measures"]["seconds"], attempt["seconds"]);
    assert_eq!(counted(&round.document["totals"]), json!({"joules": 80.0, "recall": 0.75}));
}

#[test]
fn a_measure_check_is_a_hard_limit_and_a_bad_file_or_a_missing_measure_an_error() {
    let scenario = |name: &str, written: &str| {
        format!(
            "[[scenarios]]
            name = '{name}'
            run = '''echo '{written}' >$MUSTER_MEASURES'''
            checks = [{{ kind = 'measure', name = 'joules', min = 10, max = 4000 }}]\n"
        )
    };
    let many = Vec::from_iter((0..33).map(|at| format!(r#""m{at}": 1"#))).join(",");
    let cases = [
        ("within", r#"{"joules": 4000}"#, "passed", ""),
        ("over", r#"{"joules": 4000.5}"#, "failed", "joules was 4000.5, and its `max` is 4000"),
        ("under", r#"{"joules": 2}"#, "failed", "joules was 2, and its `min` is 10"),
        ("silent", "{}", "error", "no measure `joules`"),
        ("malformed", "joules=3", "error", "MUSTER_MEASURES"),
        ("infinite", r#"{"joules": 1e999}"#, "error", "MUSTER_MEASURES"),
        ("crowded", &format!("{{{many}}}"), "error", "32"),
    ];
    let scenarios =
        String::from_iter(cases.iter().map(|(name, written, ..)| scenario(name, written)));
    let project = project(&format!("hosts.here.local = true\nverdict.max_reruns = 0\n{scenarios}"));

    let round = project.round(&[]);

    for (name, _, outcome, reason) in cases {
        let cell = round.cell(&format!("{name}@here"));
        assert_eq!(cell["outcome"], outcome, "{name}");
        assert_says(cell["reason"].as_str().unwrap_or_default(), &[reason]);
    }
}
