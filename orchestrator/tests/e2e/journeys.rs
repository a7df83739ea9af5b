//! `muster journey` and the `journey` check, with scripted models.

use muster_chat::scripted::{Move, Request};
use serde_json::{Value, json};

use crate::harness::*;

const PAGE: &str = "<!doctype html><title>Runs</title>
    <label>Key <input id=key></label>
    <button onclick='ask.showModal()'>New run</button><p id=said></p>
    <dialog id=ask aria-label='Start a run'>
      <button onclick=\"ask.close(); said.textContent = 'Run started'\">Launch</button>
    </dialog>";

const GOAL: &str = "Start a new run";

/// A tester that stops one click short, and a pilot that reads the page.
fn models(request: &Request) -> Move {
    let told = request.last();
    if request.tools.is_empty() {
        let verdict = if told.contains("Run started") {
            json!({"decision": "pass", "reason": "It runs.", "proof": "Run started"})
        } else if request.messages.iter().any(|said| said.text().contains("the moon")) {
            json!({"decision": "skipped", "reason": "There is no moon here."})
        } else if told.contains("disabled") {
            json!({"decision": "fail", "reason": "Launch is disabled."})
        } else {
            json!({"decision": "continue", "control": "Launch", "guidance": "Press on to Launch."})
        };
        return Move::say(verdict.to_string());
    }
    match request.messages.iter().flat_map(|said| said.calls()).count() {
        0 if !told.contains("the moon") => Move::call("click", json!({"control": "New run"})),
        2 if told.contains("Press on") => Move::call("click", json!({"control": "Launch"})),
        _ => Move::call("finish", json!({"summary": "It all worked."})),
    }
}

fn piloted(model: &Loopback, config: &str) -> Project {
    let project = project(&format!("{config}\n[pilot]\nurl = '{}'\nmodel = 'scripted'", model.url));
    let stuck = PAGE.replace("<button onclick=\"ask", "<button disabled onclick=\"ask");
    project.commit(&[("good/index.html", PAGE), ("stuck/index.html", &stuck)]);
    project
}

#[test]
fn a_run_one_click_short_goes_on_and_its_plan_replays_with_no_model() {
    let model = Loopback::model(models);
    let project = piloted(&model, "");
    let journey = |site| project.muster(&["journey", site, "--goal", GOAL]);

    let passed = document(journey("repo/good").args(["--save-plan", "plan.json"]), QUALIFIED);
    let reviews = passed["reviews"].as_array().unwrap();
    assert_eq!(
        reviews.iter().map(|one| &one["decision"]).collect::<Vec<_>>(),
        ["continue", "pass"]
    );
    assert_says(word(&reviews[0]["guidance"]), &["Launch"]);
    assert_eq!(document(&mut journey("repo/stuck"), FAILED)["outcome"], "failed");

    let show = ["session", "show", word(&passed["session"])];
    assert_says(&project.print(&show), &[GOAL, "click", "`muster journey`", "Screenshots"]);
    let shown = document(&mut project.muster(&show), QUALIFIED);
    assert!(project.evidence(&shown["journey"]["screenshots"][0]).starts_with(b"\x89PNG"));

    drop(model);
    for (site, exit) in [("repo/good", QUALIFIED), ("repo/stuck", FAILED)] {
        document(&mut project.muster(&["inspect", site, "--plan", "plan.json"]), exit);
    }
}

#[test]
fn a_model_that_refuses_or_talks_nonsense_is_an_error() {
    for answer in [Move::refuse(404, "no such model"), Move::say("Lovely weather.")] {
        let model = Loopback::model(move |_| answer.clone());
        let project = piloted(&model, "");
        let mut journey = project.muster(&["journey", "repo/good", "--goal", GOAL]);
        assert_eq!(document(&mut journey, INCONCLUSIVE)["outcome"], "error");
    }
}

#[test]
fn the_check_passes_fails_or_proves_nothing_as_the_pilot_finds() {
    let model = Loopback::model(models);
    let scenario = |name: &str, folder: &str, goal: &str| {
        format!(
            "{{ name = '{name}', run = 'cp {folder}/index.html {{{{ workspace }}}}', checks = [
                {{ kind = 'journey', site = '@new', goal = '{goal}' }},
            ] }},"
        )
    };
    let scenarios = scenario("good", "good", GOAL)
        + &scenario("stuck", "stuck", GOAL)
        + &scenario("moon", "good", "Fly to the moon");
    let project = piloted(
        &model,
        &format!("hosts.here.local = true\nverdict.max_reruns = 0\nscenarios = [{scenarios}]"),
    );

    let round = project.round(&[]);

    round.assert(INCONCLUSIVE, "good@here passed, stuck@here failed, moon@here error");
    round.assert_reason("stuck@here", "Launch is disabled");
    assert_eq!(round.attempt("moon@here")["checks"][0]["outcome"], "skipped");
    let session = word(&round.attempt("good@here")["checks"][0]["session"]);
    assert_says(&project.print(&["session", "show", session]), &["round 1, here, good"]);

    let server = project.serve();
    let browser = &mut server.browser();
    browser.open(&format!("/attempts/{}", round.attempt("good@here")["id"]));
    assert_says(
        &browser.text("#checks"),
        &["The pilot said continue", "Press on to Launch", "Screen 1"],
    );
    browser.audit("attempt-journey");
    browser.click("text=See the tester's");
    browser.sees("h2:text('Screenshots')");
    browser.audit("session-journey");
}

#[test]
fn a_url_must_be_allowed_and_the_secret_of_its_set_up_is_in_no_evidence() {
    const SECRET: &str = "open-sesame-4711";
    let server = Loopback::site(PAGE);
    let model = Loopback::model(|request| {
        let has_leaked = request.messages.iter().any(|said| said.text().contains(SECRET));
        if has_leaked { Move::refuse(400, "the secret reached the model") } else { models(request) }
    });
    let project = piloted(
        &model,
        &format!(
            "hosts.here = {{ local = true, vars.app = '{}' }}
            scenarios = [{{ name = 'live', run = 'true', checks = [
                {{ kind = 'journey', url = '{{{{ host.vars.app }}}}/runs', goal = '{GOAL}', setup = [
                    {{ action = 'fill', locator.selector = '#key', valueEnv = 'RUNS_KEY' }},
                ] }},
            ] }}]",
            server.url
        ),
    );
    assert_refused(&mut project.muster(&["round"]), BAD_INPUT, &[&server.url, "`project.origins`"]);
    let config = std::fs::read_to_string(project.path("muster.toml")).unwrap();
    project.write("muster.toml", &format!("{config}origins = ['{}']", server.url));
    assert_refused(&mut project.muster(&["round"]), BAD_INPUT, &["RUNS_KEY", "not set"]);

    let mut round = project.muster(&["round", "--json"]);
    let round = Round::printed_by(Process::start(round.env("RUNS_KEY", SECRET)));

    round.assert(QUALIFIED, "live@here passed");
    let log = project.text(&round.attempt("live@here")["checks"][0]["session"]);
    assert!(log.contains("Run started"), "{log}");
    assert!(!log.contains(SECRET) && !round.document.to_string().contains(SECRET));
}

#[test]
fn a_plan_replays_after_the_same_set_up() {
    const SECRET: &str = "open-sesame-4711";
    let model = Loopback::model(models);
    let project = piloted(&model, "");
    let locked = PAGE.replace("'ask.showModal()", "'key.value && ask.showModal()");
    project.write("locked/index.html", &locked);
    let setup = json!([{"action": "fill", "locator": {"selector": "#key"}, "valueEnv": "KEY"}]);
    project.write("login.json", &setup.to_string());
    let logged_in = |args: &[&str]| {
        let mut command = project.muster(args);
        command.args(["--setup", "login.json"]).env("KEY", SECRET);
        command
    };
    let journey = |plan| logged_in(&["journey", "locked", "--goal", GOAL, "--save-plan", plan]);

    assert_refused(&mut journey("nowhere/plan.json"), BAD_INPUT, &["--save-plan"]);
    document(&mut journey("plan.json"), QUALIFIED);

    assert!(!std::fs::read_to_string(project.path("plan.json")).unwrap().contains(SECRET));
    let replay = ["inspect", "locked", "--plan", "plan.json", "--long"];
    document(&mut logged_in(&replay), QUALIFIED);
    document(&mut project.muster(&replay), FAILED);
}

#[test]
fn a_journey_that_is_interrupted_or_out_of_time_keeps_its_session() {
    let (asked, was_asked) = std::sync::mpsc::channel();
    let model = Loopback::model(move |_| {
        _ = asked.send(());
        Move::Hang
    });
    let project = piloted(
        &model,
        &format!(
            "hosts.here.local = true
            verdict.max_reruns = 0
            scenarios = [{{ name = 'slow', run = 'cp good/index.html {{{{ workspace }}}}', timeout = '5s', checks = [
                {{ kind = 'journey', site = '@new', goal = '{GOAL}' }},
            ] }}]"
        ),
    );

    let mut journey =
        Process::start(&mut project.muster(&["journey", "repo/good", "--goal", GOAL, "--json"]));
    eventually(|| was_asked.try_recv().ok());
    journey.press_ctrl_c();
    assert_eq!(journey.wait(), Some(INCONCLUSIVE));
    let report: Value = serde_json::from_slice(&journey.stdout()).unwrap();
    assert_eq!(report["reason"], "the journey was interrupted");
    assert_says(
        &project.print(&["session", "show", word(&report["session"])]),
        &[GOAL, "Screenshots"],
    );

    let round = project.round(&[]);
    round.assert(INCONCLUSIVE, "slow@here error");
    round.assert_reason("slow@here", "timeout of 5s");
    assert_says(&project.text(&round.attempt("slow@here")["checks"][0]["session"]), &[GOAL]);
}
