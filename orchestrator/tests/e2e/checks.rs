//! Each kind of check, against work that deserves to pass and work that does not.

use crate::harness::*;

/// Has the actor play each (name, prompt, outcome) as a scenario of its own, under this check.
/// The actor is not noisy, so a failure is believed after few reruns.
#[track_caller]
fn grade(check: &str, cases: &[(&str, &str, &str)]) -> (Project, Round) {
    let scenarios = cases.iter().map(|(name, prompt, _)| {
        format!("{{ name = '{name}', agent = 'actor', noisy = false, prompt = '{prompt}', checks = [{check}] }},")
    });
    let scenarios: String = scenarios.collect();
    let project = project(&format!("hosts.here.local = true\nscenarios = [{scenarios}]\n$ACTOR"));
    let round = project.round(&[]);

    let cells = cases.iter().map(|(name, _, outcome)| format!("{name}@here {outcome}"));
    round.assert(FAILED, &cells.collect::<Vec<_>>().join(","));
    (project, round)
}

#[test]
fn the_guard_allows_three_failures_in_a_row_and_eleven_in_all() {
    let (_, round) = grade(
        "{ kind = 'guard' }, { kind = 'reply', contains = 'Done' }",
        &[
            ("three", "for _ in 1 2 3; do call read failed; done", "passed"),
            ("four", "for _ in 1 2 3 4; do call read failed; done", "failed"),
            ("eleven", "for _ in $(seq 11); do call read failed; call write; done", "passed"),
            ("twelve", "for _ in $(seq 12); do call read failed; call write; done", "failed"),
        ],
    );
    round.assert_reason("four@here", "at call 4 after 4 failures in a row");
    round.assert_reason("twelve@here", "at call 23 after 12 failures in all");
}

#[test]
fn the_guard_takes_its_policy_from_a_file_beside_the_config() {
    let project = project(
        "hosts.here.local = true
        scenarios = [
            { name = 'excused', agent = 'actor', prompt = 'call grep failed; call grep failed', checks = [{ kind = 'guard', policy = 'guard.toml' }, { kind = 'reply', contains = 'Done' }] },
            { name = 'charged', agent = 'actor', prompt = 'call read failed; call read failed', checks = [{ kind = 'guard', policy = 'guard.toml' }, { kind = 'reply', contains = 'Done' }] },
        ]
        $ACTOR",
    );
    assert_refused(&mut project.muster(&["round"]), BAD_INPUT, &["cannot read", "muster.toml:3"]);
    project.write("guard.toml", "[budget]\nconsecutiv = 2");
    assert_refused(&mut project.muster(&["round"]), BAD_INPUT, &["guard.toml:2", "`consecutive`?"]);

    project.write("guard.toml", "budget.consecutive = 2\nexcuses = [{ tool = 'grep' }]");
    project.round(&[]).assert(FAILED, "excused@here passed, charged@here failed");
}

#[test]
fn a_requirement_needs_no_selectors_and_tells_a_broken_page_from_a_bad_inspection() {
    let (_, round) = grade(
        "{ kind = 'browser', site = '@new', requirement = { item = 'Offer', control = 'Show' } }",
        &[
            ("uninspected", "site shop", "passed"),
            ("recovered", "site shop; call inspect failed; call inspect", "passed"),
            ("blundered", "site shop; call inspect; call edit; call inspect failed", "failed"),
            ("broken", "site shop typo; call inspect", "failed"),
        ],
    );
    round.assert_reason("blundered@here", "the page works, but the agent inspected it badly");
    round.assert_reason("broken@here", "the page is broken");
}

#[test]
fn the_tools_check_counts_calls_and_knows_which_tools_they_reach() {
    grade(
        "{ kind = 'tools', max_calls = 2, uses = ['write'], never = ['exec'] }",
        &[
            ("good", "call read; call write", "passed"),
            ("too_many", "call read; call read; call write", "failed"),
            ("unused", "call read", "failed"),
            ("forbidden", "call write; call exec", "failed"),
        ],
    );
}

#[test]
fn the_reply_check_reads_the_reply_and_not_the_agents_complaints() {
    grade(
        "{ kind = 'reply', contains = '{{ marker }}', excludes = 'sorry', matches = '\\d+ items' }",
        &[
            ("good", "echo {{ marker }}: 3 items; echo sorry >&2", "passed"),
            ("lacking", "echo 3 items; echo {{ marker }} >&2", "failed"),
            ("excluded", "echo {{ marker }}: 3 items, sorry", "failed"),
            ("unmatched", "echo {{ marker }}: no items", "failed"),
            ("crashed", "echo {{ marker }}: 3 items; exit 1", "failed"),
        ],
    );
}

#[test]
fn the_file_check_reads_what_the_job_wrote() {
    grade(
        "{ kind = 'file', path = '*.txt', contains = '{{ marker }}', excludes = 'draft' }",
        &[
            ("good", "echo other >a.txt; echo {{ marker }} >b.txt", "passed"),
            ("absent", "echo {{ marker }} >a.md", "failed"),
            ("lacking", "echo other >a.txt", "failed"),
            ("excluded", "echo {{ marker }} >a.txt; echo draft >b.txt", "failed"),
        ],
    );
}

#[test]
fn the_command_check_runs_in_the_workspace_and_keeps_its_output() {
    let (project, round) = grade(
        "{ kind = 'command', run = 'cat total && grep -q 42 total' }",
        &[("good", "echo 42 >total", "passed"), ("bad", "echo 41 >total", "failed")],
    );
    assert_eq!(project.text(&round.attempt("bad@here")["checks"][0]["output"]), "41\n");
}

#[test]
fn the_browser_check_clicks_through_the_page_and_keeps_a_screenshot() {
    let (project, round) = grade(
        "{ kind = 'browser', site = 'site-{{ marker }}', steps = $REVEAL }",
        &[
            ("working", "site site-{{ marker }}", "passed"),
            ("dead_button", "site site-{{ marker }} typo", "failed"),
            ("only_claimed", "echo I have built site-{{ marker }}.", "failed"),
        ],
    );
    for cell in ["working@here", "dead_button@here"] {
        let screenshot =
            project.evidence(&round.attempt(cell)["checks"][0]["screenshots"][1]["digest"]);
        assert!(screenshot.starts_with(b"\x89PNG"), "{cell}");
    }
}

#[test]
fn checks_of_the_log_see_only_their_own_turn() {
    let project = project(
        "hosts.here.local = true
        scenarios = [
            { name = 'first', agent = 'actor', prompt = 'call exec; call exec' },
            { name = 'second', continues = 'first', prompt = 'call read', checks = [
                { kind = 'tools', max_calls = 1, uses = ['read'], never = ['exec'] },
            ] },
        ]
        $ACTOR",
    );
    project.round(&[]).assert(QUALIFIED, "first@here passed, second@here passed");
}

#[test]
fn a_missing_log_or_agent_is_an_error_and_never_a_pass() {
    let project = project(
        "hosts.here.local = true
        agents.silent = { kind = 'command', command = ['cat'], logs = '*.jsonl' }
        agents.absent = { kind = 'command', command = ['no-such-agent'] }
        scenarios = [
            { name = 'guard', agent = 'silent', prompt = 'Hi', checks = [{ kind = 'guard' }, { kind = 'reply', contains = 'Hi' }] },
            { name = 'tools', agent = 'silent', prompt = 'Hi', checks = [{ kind = 'tools', max_calls = 1 }] },
            { name = 'start', agent = 'absent', prompt = 'Hi', checks = [{ kind = 'reply', contains = 'Hi' }] },
        ]",
    );

    let round = project.round(&[]);

    round.assert(INCONCLUSIVE, "guard@here error, tools@here error, start@here error");
    round.assert_reason("guard@here", "no file matching *.jsonl");
    round.assert_reason("start@here", "no-such-agent");
}

#[test]
fn yesterdays_site_in_a_shared_workspace_cannot_pass() {
    let project = project(
        "hosts.here.local = true
        scenarios = [{ name = 'create', agent = 'actor', prompt = '[ -e shop ] || site shop', checks = [
            { kind = 'browser', site = 'shop', steps = $REVEAL },
            { kind = 'browser', site = '@new', steps = $REVEAL },
            { kind = 'file', path = '*/index.html' },
        ] }]
        $ACTOR
        workspace = '~/shared'",
    );
    let round = || {
        let mut round = project.muster(&["round", "--json"]);
        Round::printed_by(Process::start(round.env("HOME", project.path("tmp"))))
    };

    round().assert(QUALIFIED, "create@here passed");
    let today = round();

    assert_eq!(
        today.assert(INCONCLUSIVE, "create@here failed").findings(),
        ["drift of create on here"]
    );
    let checks = today.attempt("create@here")["checks"].as_array().unwrap();
    assert_eq!(checks.iter().map(|check| &check["outcome"]).collect::<Vec<_>>(), ["failed"; 3]);
    assert!(project.path("tmp/shared/shop/index.html").exists());
}

#[test]
fn a_reply_too_long_to_keep_whole_proves_only_what_its_ends_show() {
    let project = project(
        "hosts.here.local = true
        agents.wordy = { kind = 'command', command = ['sh', '-c', 'seq 200000; cat; seq 200000; echo end'] }
        scenarios = [
            { name = 'seen', agent = 'wordy', noisy = false, prompt = 'a', checks = [{ kind = 'reply', contains = 'end' }] },
            { name = 'caught', agent = 'wordy', noisy = false, prompt = 'a', checks = [{ kind = 'reply', excludes = 'end' }] },
            { name = 'unseen', agent = 'wordy', noisy = false, prompt = 'key', checks = [{ kind = 'reply', contains = 'key' }] },
            { name = 'hidden', agent = 'wordy', noisy = false, prompt = 'key', checks = [{ kind = 'reply', excludes = 'key' }] },
        ]",
    );

    let round = project.round(&[]);

    round.assert(
        FAILED,
        "seen@here passed, caught@here failed, unseen@here error, hidden@here error",
    );
    round.assert_reason("hidden@here", "1 MiB");
}
