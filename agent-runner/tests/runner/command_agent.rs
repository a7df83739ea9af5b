//! The `command` agent: how it gets its prompt, and which log is collected.

use muster_protocol::{
    evidence::Log,
    job::{Action, CommandTurn, Step},
};

use crate::support::{Rig, error, failure, step};

fn turn(prompt: &str, command: &[&str], logs: Option<&str>) -> Step {
    let command = command.iter().copied().map(Into::into).collect();
    step(Action::Command(CommandTurn {
        prompt: prompt.into(),
        command,
        logs: logs.map(Into::into),
        ..CommandTurn::default()
    }))
}

#[tokio::test]
async fn a_prompt_is_one_whole_argument_or_else_the_input() {
    let rig = Rig::start().await;
    let prompt = "it's $(false) {{ marker }}";

    let argument = rig.attempt(turn(prompt, &["{{ tree }}/agent.sh", "{{ prompt }}"], None)).await;
    assert_eq!(rig.text(argument.reply), "from the tree: it's $(false) m1\n");

    let script = "cat; echo \"${MUSTER_PROMPT-unset}\" >&2; exit 2";
    let input = rig.attempt(turn(prompt, &["sh", "-c", script], None)).await;
    assert_eq!(rig.text(input.reply), "it's $(false) m2");
    assert_eq!(rig.text(input.action.output), "unset\n");
    assert_eq!(failure(&input), "the agent exited with status 2");
}

#[tokio::test]
async fn a_long_prompt_blocks_neither_a_reader_nor_one_that_ignores_it() {
    let rig = Rig::start().await;
    let prompt = "word ".repeat(100_000);

    assert!(rig.text(rig.attempt(turn(&prompt, &["cat"], None)).await.reply) == prompt);
    assert_eq!(rig.text(rig.attempt(turn(&prompt, &["echo", "no"], None)).await.reply), "no\n");
}

#[tokio::test]
async fn a_missing_program_is_the_fault_of_whoever_should_have_it() {
    let rig = Rig::start().await;

    let commit = rig.attempt(turn("", &["{{ tree }}/bin/agent"], None)).await;
    assert_eq!(failure(&commit), "the agent's program bin/agent is missing from the commit");

    let host = rig.attempt(turn("", &["no-such-agent"], None)).await;
    assert!(error(&host).ends_with("check that the runner's user can run no-such-agent"));
}

#[tokio::test]
async fn the_log_is_the_one_that_the_turn_wrote() {
    let rig = Rig::start().await;
    let prompt = "{\"type\":\"message\",\"message\":{\"role\":\"user\",\"content\":\"hi\"}}\n";
    let append = "mkdir -p logs; cat >>logs/a.jsonl; echo >logs/a.trajectory.jsonl";
    // The conversation's log is then no longer among the latest.
    let bury = "sleep 0.05; for n in 1 2 3 4 5; do echo >logs/$n.jsonl; done";
    let scripts = [append, append, bury, append, "cat >logs/a.jsonl", "true"];
    let steps = scripts.map(|script| turn(prompt, &["sh", "-c", script], Some("logs/*.jsonl")));

    let describe = |log| match log {
        Log::Collected { content, earlier_turns, .. } => {
            format!("{earlier_turns} of {}", rig.text(Some(content)).matches("hi").count())
        }
        Log::Missing { reason } => reason,
    };
    let evidence = rig.job(steps.into(), |_| {}).await;
    let logs: Vec<_> = evidence.into_iter().map(|turn| describe(turn.log.unwrap())).collect();
    let none = "no file matching logs/*.jsonl was written during the turn";
    assert_eq!(logs, ["0 of 1", "1 of 2", "0 of 0", "2 of 3", "0 of 1", none]);
}

#[tokio::test]
async fn an_agent_gets_its_variables_and_a_scratch_folder_that_lasts_for_its_job() {
    let rig = Rig::start().await;
    let script = "cat $SETTINGS/conf/a.json; echo >>$SETTINGS/turns; wc -l <$SETTINGS/turns";
    let turn = step(Action::Command(CommandTurn {
        command: ["sh", "-c", script].map(Into::into).into(),
        env: [("SETTINGS".into(), "{{ scratch }}".into())].into(),
        scratch: [("conf/a.json".into(), "{{ marker }} ".into())].into(),
        ..CommandTurn::default()
    }));

    for marker in ["m1", "m2"] {
        let evidence = rig.job(vec![turn.clone(), turn.clone()], |_| {}).await;
        assert_eq!(Vec::from_iter(rig.text(evidence[1].reply).split_whitespace()), [marker, "2"]);
    }
}
