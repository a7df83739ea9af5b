//! Rounds against the real OpenClaw, behind a scripted model. `make test-openclaw` runs this.

mod gateway;
mod logs;
mod model;
mod script;
#[expect(dead_code, reason = "other test binaries use the rest")]
#[path = "../support/mod.rs"]
mod support;

use std::fs;

use serde_json::{Value, json};
use tokio::runtime::Runtime;

use self::{
    gateway::{Gateway, TOKEN, free_port},
    model::{BREAKDOWN, ScriptedModel},
    script::{CLAIM, Habit},
    support::{Process, Project, Round, process::poll},
};

const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
const CASCADES: &str = "edit@laptop blocked<create, recall@laptop blocked<create";

/// One test, because a gateway is slow to start and drift needs an earlier pass.
#[test]
fn rounds_on_the_real_openclaw_tell_good_work_from_bad_and_both_from_a_fault() {
    let runtime = Runtime::new().unwrap();
    let project = Project::new();
    let model = ScriptedModel::start(&runtime);
    let mut gateway = Gateway::start(&runtime, &project.path("openclaw"), &model.url);
    let fleet = Fleet::new(&project, &model, &gateway);

    three_turns_of_one_conversation_qualify(&fleet);
    a_model_server_that_answers_500_is_an_error(&fleet);
    a_wrong_token_is_an_error_with_a_remedy(&fleet);
    a_broken_page_fails_in_chromium_whatever_the_model_claims(&fleet);
    four_failed_calls_in_a_row_trip_the_guard_though_the_page_works(&fleet);
    a_model_that_falls_silent_fails_whatever_the_gateway_says_for_it(&fleet);
    model.play(Habit::Careful);
    a_conversation_survives_a_restart_of_the_gateway_behind_a_tap(
        &project,
        &mut gateway,
        &model.url,
    );
}

fn three_turns_of_one_conversation_qualify(fleet: &Fleet) {
    fleet.model.play(Habit::Careful);
    let round = fleet.round(TOKEN);
    round.assert(0, "create@laptop passed, edit@laptop passed, recall@laptop passed");
    assert_eq!(round.document["verdict"], "qualified");
    assert_eq!(round.document["findings"], json!([]));

    let logs = logs::read(&fleet.gateway.state_dir);
    let [log] = &logs[..] else { panic!("three turns must share one log") };
    let recall = attempt(&round, "recall");
    assert_eq!(fleet.text(&recall["log"]), *log);
    assert_eq!(recall["session"], recall["log"]);

    let browser = check(attempt(&round, "create"), "browser");
    assert!(
        fleet.project.evidence(&browser["screenshots"][0]["digest"]).starts_with(PNG_SIGNATURE)
    );
}

fn a_broken_page_fails_in_chromium_whatever_the_model_claims(fleet: &Fleet) {
    fleet.model.play(Habit::Careless);
    let round = fleet.round(TOKEN);
    round.assert(3, &format!("create@laptop failed, {CASCADES}"));

    let create = attempt(&round, "create");
    assert_eq!(fleet.text(&create["reply"]), CLAIM);
    assert_eq!(check(create, "guard")["outcome"], "passed");
    assert_says(&check(create, "browser")["reason"], "Meteor watch");

    let finding = only(&round.document["findings"]);
    // It is the model that has changed, so the last good commit fails too.
    assert_eq!(finding["class"], "drift");
    assert_eq!(finding["scenario"], "create");
    assert_eq!(finding["cascades"], json!(["edit", "recall"]));
}

fn four_failed_calls_in_a_row_trip_the_guard_though_the_page_works(fleet: &Fleet) {
    fleet.model.play(Habit::Fumbling);
    let round = fleet.round(TOKEN);
    round.assert(3, &format!("create@laptop failed, {CASCADES}"));

    let create = attempt(&round, "create");
    assert_says(&check(create, "guard")["reason"], "at call 4 after 4 failures in a row (exec: ");
    assert_eq!(check(create, "browser")["outcome"], "passed");
}

fn a_model_that_falls_silent_fails_whatever_the_gateway_says_for_it(fleet: &Fleet) {
    fleet.model.play(Habit::Silent);
    let round = fleet.round(TOKEN);
    round.assert(3, &format!("create@laptop failed, {CASCADES}"));
    assert_says(&only(&round.document["findings"])["summary"], "with no answer");
}

fn a_model_server_that_answers_500_is_an_error(fleet: &Fleet) {
    fleet.model.break_down();
    let round = fleet.round(TOKEN);
    let summary = host_fault(&round);
    // Muster has other words for a status from the gateway, so this one came inside a 200.
    assert_says(summary, "OpenClaw's call to its model failed");
    assert_says(summary, BREAKDOWN);
}

fn a_wrong_token_is_an_error_with_a_remedy(fleet: &Fleet) {
    fleet.model.play(Habit::Careful);
    let round = fleet.round("a-stale-token");
    let summary = host_fault(&round);
    assert_says(summary, "401 Unauthorized");
    assert_says(summary, "a token_env whose variable holds OpenClaw's gateway.auth.token");
}

/// The gateway is the test's own child, so `restart` asks the test to do it.
fn a_conversation_survives_a_restart_of_the_gateway_behind_a_tap(
    project: &Project,
    gateway: &mut Gateway,
    model: &str,
) {
    let tap = format!("127.0.0.1:{}", free_port());
    let edit = |file: &str, old: &str, new: &str| {
        let text = fs::read_to_string(project.path(file)).expect("a config");
        project.write(file, &text.replace(old, new));
    };
    edit("muster.toml", "reload = false", "reload = true");
    edit("muster.toml", "token_env", &format!("upstream = '{model}'\ntap = '{tap}'\ntoken_env"));
    project.commit(&[]);
    let muster = Process::start(project.muster(&["round", "--json"]).env("GATEWAY_TOKEN", TOKEN));

    let request = project.path("tmp/restart");
    poll(|| request.exists().then_some(())).expect("a request to restart");
    edit("openclaw/openclaw.json", model, &format!("http://{tap}/v1"));
    gateway.restart();
    fs::remove_file(request).expect("a file of the test's own");

    let round = Round::printed_by(muster);
    round.assert(0, "create@laptop passed, edit@laptop passed, recall@laptop passed");
    let is_tapped =
        |scenario| attempt(&round, scenario)["measures"]["first_token_seconds"].is_f64();
    assert_eq!(["edit", "recall"].map(is_tapped), [false, true]);
}

/// One local host, whose agent is the gateway.
struct Fleet<'a> {
    project: &'a Project,
    model: &'a ScriptedModel,
    gateway: &'a Gateway,
}

impl<'a> Fleet<'a> {
    fn new(project: &'a Project, model: &'a ScriptedModel, gateway: &'a Gateway) -> Self {
        let Gateway { url, state_dir, workspace, .. } = gateway;
        let scenarios = include_str!("scenarios.toml");
        project.config(&format!(
            "[hosts.laptop]
             local = true

             [agents.openclaw]
             kind = 'openclaw'
             url = '{url}'
             token_env = 'GATEWAY_TOKEN'
             state_dir = {state_dir:?}
             workspace = {workspace:?}
             restart = 'touch $TMPDIR/restart; while [ -e $TMPDIR/restart ]; do sleep 0.1; done'

             {scenarios}"
        ));
        Self { project, model, gateway }
    }

    /// Runs a round on a new commit.
    fn round(&self, token: &str) -> Round {
        self.project.commit(&[]);
        let mut muster = self.project.muster(&["round", "--json"]);
        Round::printed_by(Process::start(muster.env("GATEWAY_TOKEN", token)))
    }

    fn text(&self, digest: &Value) -> String {
        String::from_utf8(self.project.evidence(digest)).expect("evidence in UTF-8")
    }
}

/// Asserts that the round blames its host and not its commit, and gives the finding's summary.
#[track_caller]
fn host_fault(round: &Round) -> &Value {
    round.assert(3, &format!("create@laptop error, {CASCADES}"));
    assert_eq!(round.document["verdict"], "inconclusive");
    let finding = only(&round.document["findings"]);
    assert_eq!(finding["class"], "host");
    &finding["summary"]
}

/// The first. A failure has more, since it is run again until it is believed.
#[track_caller]
fn attempt<'a>(round: &'a Round, scenario: &str) -> &'a Value {
    &round.cell(&format!("{scenario}@laptop"))["attempts"][0]
}

#[track_caller]
fn check<'a>(attempt: &'a Value, kind: &str) -> &'a Value {
    let mut checks = attempt["checks"].as_array().into_iter().flatten();
    checks.find(|check| check["kind"] == kind).unwrap_or_else(|| panic!("no {kind} in {attempt:#}"))
}

#[track_caller]
fn only(list: &Value) -> &Value {
    match list.as_array().map(Vec::as_slice) {
        Some([item]) => item,
        _ => panic!("expected a list of one: {list:#}"),
    }
}

#[track_caller]
fn assert_says(text: &Value, part: &str) {
    assert!(text.as_str().is_some_and(|text| text.contains(part)), "{text} lacks {part:?}");
}
