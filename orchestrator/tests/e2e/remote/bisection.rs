//! `muster bisect`, which a coordinator runs as an order of its own.

use reqwest::Method;
use serde_json::{Value, json};

use super::Afar;
use crate::harness::*;

const BISECT: [&str; 7] = ["bisect", "unit", "--json", "--good", "HEAD~5", "--bad", "HEAD"];
const HELD: &str = "sh hold.sh unit; test ! -e broken";

impl Afar {
    /// Five commits after a good one. Gives the third, which breaks `unit`.
    fn break_on_the_way(&self) -> String {
        let commit = |index| self.home.commit(if index == 3 { &[("broken", "")] } else { &[] });
        Vec::from_iter((0..=5).map(commit)).remove(3)
    }

    fn api(&self, method: Method, route: &str) -> Value {
        let request = self.server.request(method, &format!("/api/v1/{route}"));
        self.server.send(request.bearer_auth(self.token.trim())).json()
    }

    fn stop_server(&mut self) {
        self.server.process.press_ctrl_c();
        self.server.process.wait();
    }

    fn start_server(&mut self) {
        let address = self.server.url.trim_start_matches("http://");
        self.server = Server::start(&mut self.home.serving(address));
    }

    /// Returns while the first probe is running.
    fn start_held_bisection(&self) -> Process {
        let bisect = Process::start(&mut self.muster(&BISECT));
        self.home.wait_until_held("unit", 1);
        bisect
    }
}

#[test]
fn a_measure_is_bisected_and_accepted() {
    let afar =
        Afar::new(r#"test -e broken && n=90 || n=30; echo "{\"joules\": $n}" >$MUSTER_MEASURES"#);
    let culprit = afar.break_on_the_way();

    let found =
        Round::printed_by(Process::start(afar.muster(&BISECT).args(["--measure", "joules"])));

    assert_eq!((found.exit, word(&found.document["culprit"])), (FAILED, &*culprit));
    assert_eq!(afar.api(Method::GET, "bisections/1")["measure"], "joules");

    let accept = |scenario| afar.muster(&["accept", scenario, "--measure", "joules"]);
    succeed(&mut afar.muster(&["round", "--scenario", "unit"]));
    assert_says(&succeed(&mut accept("unit")), &["joules in unit is now its baseline"]);
    assert_refused(&mut accept("other"), BAD_INPUT, &["has no history"]);
}

#[test]
fn the_culprit_is_found_and_its_runs_are_kept() {
    let afar = Afar::new("test ! -e broken");
    let culprit = afar.break_on_the_way();

    let found = Round::printed_by(Process::start(&mut afar.muster(&BISECT)));

    assert_eq!((found.exit, word(&found.document["culprit"])), (FAILED, &*culprit));
    assert_eq!(afar.api(Method::GET, "scenarios/unit")["bisections"], json!([found.document]));
    let at_home = Round::printed_by(Process::start(&mut afar.home.muster(&BISECT))).document;
    assert_eq!(json!([at_home["runs"], at_home["reused"]]), json!([0, found.document["runs"]]));
    assert_eq!(afar.api(Method::POST, "bisections/1/cancel")["state"], "finished");
}

#[test]
fn a_search_outlasts_its_coordinator() {
    let mut afar = Afar::new(HELD);
    let culprit = afar.break_on_the_way();
    let bisect = afar.start_held_bisection();

    afar.stop_server();
    bisect.wait_until_it_says("waiting for the coordinator");
    afar.home.release("unit");
    afar.start_server();

    let found = Round::printed_by(bisect).document;
    assert_eq!(json!([found["culprit"], found["reused"]]), json!([culprit, 1]));
}

#[test]
fn a_probe_that_is_cancelled_while_the_coordinator_is_away_ends_the_search() {
    let mut afar = Afar::new(HELD);
    afar.break_on_the_way();
    let mut bisect = afar.start_held_bisection();
    bisect.wait_until_it_says("Probing in round 1");

    afar.stop_server();
    afar.home.print(&["cancel", "1"]);
    afar.start_server();

    assert_eq!(bisect.wait(), Some(INCONCLUSIVE));
    assert_eq!(afar.home.sql("select count(*)::text from rounds"), ["1"]);
}

#[test]
fn two_coordinators_that_both_take_up_a_search_run_one_probe_at_a_time() {
    let afar = Afar::new(HELD);
    let culprit = afar.break_on_the_way();
    let bisect = afar.start_held_bisection();
    let _other = afar.home.serve();
    let holder = "from pg_locks join pg_database on pg_database.oid = database
                  where datname = current_database()
                    and locktype = 'advisory' and objid = hashtext('orders')::oid and granted";

    let first = afar.home.sql(&format!("select pid::text, pg_terminate_backend(pid) {holder}"));
    assert_eq!(first.len(), 1);
    eventually(|| {
        afar.home.sql(&format!("select pid::text {holder}")).pop().filter(|it| *it != first[0])
    });
    afar.home.release("unit");

    assert_eq!(Round::printed_by(bisect).document["culprit"], culprit);
    let overlaps = "select count(*)::text from rounds one, rounds later
                    where one.number < later.number and later.created_at < one.ended_at";
    assert_eq!(afar.home.sql(overlaps), ["0"]);
    assert_eq!(afar.home.sql("select count(*)::text from bisections"), ["1"]);
}

#[test]
fn ctrl_c_cancels_the_search_and_its_probe_and_the_next_search_runs() {
    let afar = Afar::new(HELD);
    let culprit = afar.break_on_the_way();
    let mut first = afar.start_held_bisection();
    let second = Process::start(&mut afar.muster(&BISECT));
    second.wait_until_it_says("Bisection 2 is queued");

    first.press_ctrl_c();

    assert_eq!((first.wait(), first.stdout()), (Some(INCONCLUSIVE), Vec::new()));
    let listed = afar.api(Method::GET, "bisections?limit=1");
    assert_eq!(json!([listed["bisections"][0]["id"], listed["next"]]), json!([2, 1]));
    let states = ["bisections/1", "rounds/1"].map(|it| afar.api(Method::GET, it)["state"].take());
    assert_eq!(states, ["cancelled"; 2]);
    afar.home.release("unit");
    assert_eq!(Round::printed_by(second).document["culprit"], culprit);
}

#[test]
fn a_search_whose_scenario_leaves_the_config_while_it_waits_ends_and_says_so() {
    let afar = Afar::new(HELD);
    afar.break_on_the_way();
    let _first = afar.start_held_bisection();
    let mut second = Process::start(&mut afar.muster(&BISECT));
    second.wait_until_it_says("Bisection 2 is queued");

    afar.home.config("hosts.new = {}\nscenarios = [{ name = 'other', run = 'true' }]");
    eventually(|| afar.api(Method::GET, "hosts").to_string().contains("new").then_some(()));
    afar.api(Method::POST, "rounds/1/cancel");

    assert_eq!(second.wait(), Some(BROKEN));
    assert_says(&second.stderr(), &["bisection 2", "unknown scenario `unit`"]);
    assert_eq!(afar.api(Method::GET, "bisections/1")["state"], "cancelled");
}

#[test]
fn a_wrong_question_is_refused_at_once() {
    let afar = Afar::new("true");
    afar.break_on_the_way();
    for (args, part) in [
        ("unit --good HEAD --bad HEAD~", "`HEAD` does not come before `HEAD~`"),
        ("unit --good --all --bad HEAD", "unknown commit"),
        ("uni --good HEAD~ --bad HEAD", "`unit`?"),
        ("unit --good HEAD~ --bad HEAD --host there", "unknown host"),
    ] {
        assert_refused(afar.muster(&["bisect"]).args(args.split(' ')), BAD_INPUT, &[part]);
    }
    assert_eq!(afar.home.sql("select count(*)::text from bisection_orders"), ["0"]);
}
