//! The webhook, against a stand-in that notes what it is sent.

use std::sync::{Arc, Mutex};

use axum::{Json, Router, http::StatusCode, routing::post};
use serde_json::{Value, json};

use crate::harness::*;

#[derive(Default)]
struct Inbox {
    accepted: Vec<Value>,
    refusal: Option<StatusCode>,
}

struct Hooked {
    project: Project,
    inbox: Arc<Mutex<Inbox>>,
    receiver: Loopback,
}

impl Hooked {
    fn new(format: &str) -> Self {
        let project = project("");
        project.write(
            "muster.toml",
            &format!(
                "hosts.here.local = true
                scenarios = [{{ name = 'unit', run = 'sh test.sh' }}]
                webhook = {{ url_env = 'HOOK', format = '{format}' }}
                project = {{ name = 'shop', repo = 'repo', dashboard_url = 'https://ci.example/' }}"
            ),
        );
        let inbox = Arc::<Mutex<Inbox>>::default();
        let shared = Arc::clone(&inbox);
        let receive = move |Json(body)| async move {
            let mut inbox = shared.lock().unwrap();
            let refusal = inbox.refusal;
            inbox.accepted.extend(refusal.is_none().then_some(body));
            refusal.unwrap_or(StatusCode::OK)
        };
        Self {
            project,
            inbox,
            receiver: Loopback::serve(Router::new().route("/secret", post(receive))),
        }
    }

    fn url(&self) -> String {
        format!("{}/secret", self.receiver.url.trim_end_matches('/'))
    }

    fn round(&self, args: &[&str]) -> Round {
        let mut round = self.project.muster(&["round", "--json"]);
        Round::printed_by(Process::start(round.args(args).env("HOOK", self.url())))
    }

    fn commit_and_round(&self, test: &str) -> Round {
        self.project.commit(&[("test.sh", test)]);
        self.round(&[])
    }

    fn changes(&self) -> Vec<String> {
        let change =
            |body: &Value| format!("{} {} {}", body["round"], body["previous"], body["verdict"]);
        self.inbox
            .lock()
            .unwrap()
            .accepted
            .iter()
            .map(|body| change(body).replace('"', ""))
            .collect()
    }
}

#[test]
fn only_a_change_of_verdict_at_the_tip_of_the_branch_is_told() {
    let hooked = Hooked::new("json");
    for test in ["true", "true", "false", "false"] {
        hooked.commit_and_round(test);
    }
    assert_eq!(hooked.round(&["--commit", "HEAD~2"]).exit, QUALIFIED);
    hooked.project.commit(&[("test.sh", "true")]);
    assert_eq!(hooked.round(&["--host", "here"]).exit, QUALIFIED);
    hooked.round(&[]);

    assert_eq!(hooked.changes(), ["3 qualified failed", "8 failed qualified"]);
    let first = hooked.inbox.lock().unwrap().accepted[0].clone();
    assert_eq!(first["url"], "https://ci.example/rounds/3");
    assert_eq!(first["findings"][0]["class"], "regression");
}

#[test]
fn what_a_receiver_missed_comes_later_and_in_order() {
    let hooked = Hooked::new("json");
    hooked.inbox.lock().unwrap().refusal = Some(StatusCode::SERVICE_UNAVAILABLE);
    let failed = hooked.commit_and_round("false");
    assert_says(&failed.stderr, &["left for `muster serve`", "503"]);
    assert!(!failed.stderr.contains("/secret"));
    hooked.commit_and_round("true");
    assert_refused(&mut hooked.project.serving("127.0.0.1:0"), BAD_INPUT, &["HOOK is not set"]);

    hooked.inbox.lock().unwrap().refusal = None;
    let _server = Server::start(hooked.project.serving("127.0.0.1:0").env("HOOK", hooked.url()));

    eventually(|| hooked.project.sql("select 'unsent' from notices").is_empty().then_some(()));
    assert_eq!(hooked.changes(), ["1 null failed", "2 failed qualified"]);
}

#[test]
fn a_notice_that_is_refused_for_good_holds_no_other_up() {
    let hooked = Hooked::new("json");
    hooked.inbox.lock().unwrap().refusal = Some(StatusCode::NOT_FOUND);
    assert_says(&hooked.commit_and_round("false").stderr, &["will not hear of round 1", "404"]);

    hooked.inbox.lock().unwrap().refusal = None;
    hooked.commit_and_round("true");

    assert_eq!(hooked.changes(), ["2 failed qualified"]);
}

#[test]
fn no_text_of_a_commit_can_call_a_slack_channel() {
    let hooked = Hooked::new("slack");
    hooked.project.commit(&[("test.sh", "false")]);
    hooked.project.git(&["commit", "--amend", "--message", "Tell <!channel> & @here"]);

    hooked.round(&[]);

    let body = hooked.inbox.lock().unwrap().accepted.remove(0);
    assert_eq!(body["mrkdwn"], json!(false));
    let parts =
        ["shop: failed. Round 1 on", "Tell &lt;!channel&gt; &amp; @\u{200b}here\n• failing: unit"];
    assert_says(word(&body["text"]), &parts);
    assert!(word(&body["text"]).ends_with("\nhttps://ci.example/rounds/1"));
}
