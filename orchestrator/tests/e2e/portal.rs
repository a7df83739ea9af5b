//! A chain through a stand-in for the ODS Portal, with a dropped stream and a restart.

#[expect(dead_code, unused_imports, reason = "the runner's tests use the rest")]
#[path = "../../../agent-runner/tests/runner/portal/stand_in.rs"]
mod stand_in;

use self::stand_in::{Link, Play, Portal};
use crate::harness::*;

const KEY: &str = "the-dashboards-api-key";

fn play(prompts: &[&str]) -> Play {
    match prompts {
        ["Say nothing."] => Play::error("interrupted", "Portal returned no answer."),
        [_] => Play::answer(&format!("Noted, under {KEY}.")).over(Link::Closes),
        _ => Play::answer(&format!("You said: {}", prompts[0])),
    }
}

#[test]
fn a_conversation_with_the_portal_survives_a_dropped_stream_and_a_restart() {
    let project = project("");
    let state_dir = project.path("tmp");
    let portal = Portal::new(KEY, state_dir.clone(), play);
    let server = Loopback::serve(portal.router());
    project.config(&format!(
        "hosts.laptop.local = true

        [agents.pixel]
        kind = 'ods-portal'
        url = '{}'
        token_env = 'DASHBOARD_API_KEY'
        state_dir = {state_dir:?}
        restart = 'touch $TMPDIR/booting; echo {{{{ scenario }}}} >> $TMPDIR/restarts'

        [[scenarios]]
        name = 'note'
        agent = 'pixel'
        prompt = 'Remember {{{{ marker }}}}.'
        checks = [{{ kind = 'guard' }}, {{ kind = 'reply', contains = 'Noted, under' }}]

        [[scenarios]]
        name = 'recall'
        continues = 'note'
        reload = true
        prompt = 'What did I say?'
        checks = [{{ kind = 'reply', contains = '{{{{ marker }}}}' }}, {{ kind = 'tools', max_calls = 0 }}]

        [[scenarios]]
        name = 'mute'
        agent = 'pixel'
        noisy = false
        prompt = 'Say nothing.'
        checks = [{{ kind = 'reply', contains = 'anything' }}]",
        server.url
    ));
    let round_with = |key| {
        let mut muster = project.muster(&["round", "--json"]);
        Round::printed_by(Process::start(muster.env("DASHBOARD_API_KEY", key)))
    };

    let round = round_with(KEY);
    round.assert(FAILED, "note@laptop passed, recall@laptop passed, mute@laptop failed");
    round.assert_reason("mute@laptop", "the turn ended with no answer");
    assert_eq!(project.text(&round.attempt("note@laptop")["reply"]), "Noted, under [REDACTED].");
    let log = project.text(&round.attempt("recall@laptop")["log"]);
    assert_says(&log, &["Remember", "What did I say?", "[ODS Portal"]);
    assert_eq!(project.notes("restarts"), ["recall"]);
    assert_eq!(portal.records.borrow().turns.len(), 2 + round.attempts("mute@laptop").len());

    let round = round_with("a-stale-key");
    round.assert(INCONCLUSIVE, "note@laptop error, recall@laptop blocked<note, mute@laptop error");
    round.assert_reason("note@laptop", "403 Forbidden");
}
