//! Plans of task sets.

use muster_protocol::{JobId, template::var};
use uuid::Uuid;

use super::*;
use crate::model::config::{Config, tests::load_beside};

const CASES: &str = "id,question,answer,note\na1,1 + 1?,2,\na2,2 + 2?,4,\nb[1],3 + 3?,6,";

fn config(cases: &str) -> Config {
    let scenarios = [
        "name = 'build'\nrun = 'true'",
        "name = 'lint'\nrun = 'true'",
        "name = 'ask'\ncases = 'a.csv'\nneeds = ['build']\nagent = 'helper'\n\
         prompt = '{{ case.question }}'",
        "name = 'check'\ncontinues = 'ask'\nrun = 'true'\n\
         checks = [{ kind = 'reply', contains = '{{ case.answer }}' }]\n\
         [suites.sums]\nscenarios = ['check']",
    ];
    load_beside(&scenarios, &[("a.csv", cases.as_bytes())]).unwrap()
}

fn whole(cases: &str) -> Plan {
    Plan::new(&config(cases), &Selection::default()).unwrap()
}

fn narrowed(scenarios: &[&str], cases: &[&str]) -> Result<Plan, String> {
    let owned = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
    let selection =
        Selection { scenarios: owned(scenarios), cases: owned(cases), ..Selection::default() };
    Plan::new(&config(CASES), &selection)
        .map_err(|it| crate::model::config::Mistakes::from(it).brief())
}

fn names(plan: Result<Plan, String>) -> Vec<String> {
    plan.unwrap().scenarios.into_keys().collect()
}

#[test]
fn each_case_is_a_chain_of_its_own() {
    let plan = whole(CASES);
    let work = Work { chain: "ask[a2]", host: "tower" };

    assert!(plan.steps(work).map(|it| &it.scenario.name).eq(["ask[a2]", "check[a2]"]));
    assert_eq!(plan.awaited_by(work), [Work { chain: "build", host: "tower" }].into());
    assert!(plan.scenarios["check[a2]"].scenario.is_noisy());
    assert_eq!(plan.describe(), "4 scenarios (3 cases) on 2 hosts");
}

#[test]
fn naming_one_case_narrows_no_other_set() {
    let set = |name| format!("name = '{name}'\ncases = 'a.csv'\nrun = 'true'");
    let config = load_beside(&[&set("some"), &set("all")], &[("a.csv", CASES.as_bytes())]).unwrap();
    let scenarios = vec!["some[a1]".into(), "all".into()];
    let plan = Plan::new(&config, &Selection { scenarios, ..Selection::default() }).unwrap();
    assert_eq!(["some", "all"].map(|set| plan.is_narrowed(set)), [true, false]);

    assert!(narrowed(&["check[a1]"], &[]).unwrap().is_narrowed("ask"));
    assert!(!narrowed(&["ask[a1]", "check"], &[]).unwrap().is_narrowed("ask"));
}

#[test]
fn a_round_is_narrowed_by_set_and_by_case() {
    assert_eq!(names(narrowed(&["ask"], &["a?"])), ["build", "ask[a1]", "ask[a2]"]);
    assert_eq!(names(narrowed(&[], &["*[1]"])), ["build", "ask[b[1]]", "check[b[1]]"]);
    assert_eq!(names(narrowed(&["lint", "ask"], &["a1"])), ["build", "lint", "ask[a1]"]);
    assert_eq!(names(narrowed(&["check[a2]"], &[])), ["build", "ask[a2]", "check[a2]"]);
    assert_eq!(narrowed(&["ask"], &["a1"]).unwrap().left_out.scenarios, ["lint", "check"]);

    assert!(narrowed(&[], &["a1", "c*"]).unwrap_err().starts_with("unknown case `c*`"));
    assert!(narrowed(&["lint"], &["a1"]).unwrap_err().contains("no chosen scenario has any"));

    let suite = Selection { suite: Some("sums".into()), ..Selection::default() };
    assert_eq!(Plan::new(&config(CASES), &suite).unwrap().left_out.scenarios, ["lint"]);
}

#[test]
fn an_edition_changes_only_with_what_its_own_case_uses() {
    let editions = |cases| {
        let plan = whole(cases);
        ["ask[a1]", "check[a1]"].map(|name| plan.edition(name, "tower"))
    };
    let [ask, check] = editions(CASES);

    let others = editions("note,id,answer,question\n,new,0,0 + 0?\nedited,a1,2,1 + 1?");
    assert_eq!(others, [&*ask, &*check]);
    let [same, answered] = editions("id,question,answer\na1,1 + 1?,two");
    assert!(same == ask && answered != check);
    let [reworded, follower] = editions("id,question,answer\na1,1 and 1?,2");
    assert!(reworded != ask && follower != check);
}

#[test]
fn a_plain_scenario_keeps_the_definition_that_histories_are_stored_under() {
    let definition = Digest::of(r#"{"run":"true","timeout":600.0}"#);
    assert_eq!(whole(CASES).definitions["lint"], definition);
}

#[test]
fn the_host_is_sent_no_field_that_only_the_coordinator_needs() {
    let plan = whole(CASES);
    let context = JobContext {
        plan: &plan,
        round: RoundNumber(1),
        commit: &"a".repeat(40).parse().unwrap(),
        job: JobId(1),
        work: Work { chain: "ask[a2]", host: "tower" },
        marker: "m",
        session: Uuid::nil(),
        rerun_for: None,
        tried: Vec::new(),
    };
    let sent = |name: &str| context.step(&plan.scenarios[name]).unwrap().variables;

    assert_eq!(sent("ask[a2]").get("case.question"), Some("2 + 2?"));
    assert_eq!(sent("ask[a2]").get(var::SCENARIO), Some("ask"));
    assert!(sent("check[a2]").names().filter(|it| it.starts_with(var::CASE)).eq([var::CASE_ID]));
    assert_eq!(context.variables("check[a2]").get("case.answer"), Some("4"));
}

#[test]
fn a_regrade_takes_a_corrected_answer_but_not_that_of_another_question() {
    let mut plan = whole(CASES);
    plan.adopt_checks(&config("id,question,answer\na1,1 + 1?,two\na2,5 + 5?,10"));

    let answer = |name: &str| {
        let values = plan.scenarios[name].case.as_ref().unwrap().variables();
        values.get("case.answer").unwrap().to_owned()
    };
    assert_eq!(["check[a1]", "check[a2]", "check[b[1]]"].map(answer), ["two", "4", "6"]);
}
