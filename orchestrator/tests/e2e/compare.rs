//! `muster compare`.

use muster_chat::scripted::{Move, Request};
use serde_json::{Value, json};

use crate::harness::*;

/// A variant solves the cases up to its skill.
pub const SKILLED: &str = "
    [hosts.laptop]
    local = true
    slots = 2
    activate = 'echo $MUSTER_VARIANT >>$TMPDIR/loaded'
    variants.q2.labels.skill = '4'
    variants.q4.labels.skill = '11'
    variants.twin.labels.skill = '11'

    [[scenarios]]
    name = 'unit'
    run = 'echo >>$TMPDIR/unit'

    [[scenarios]]
    name = 'sums'
    cases = 'sums.csv'
    run = '''
        echo '{\"tokens_in\": 30, \"tokens_out\": 10}' >$MUSTER_MEASURES
        test $MUSTER_CASE -le $MUSTER_LABEL_SKILL'''
";

pub fn with_cases(config: &str, cases: u32) -> Project {
    let project = project(config);
    project.write(
        "sums.csv",
        &format!("id\n{}", String::from_iter((1..=cases).map(|id| format!("{id}\n")))),
    );
    project
}

fn compare(project: &Project, args: &[&str], exit: i32) -> Value {
    document(project.muster(&["compare"]).args(args), exit)
}

fn of_each(compared: &Value, field: &str) -> Value {
    compared["contenders"].as_array().unwrap().iter().map(|it| it[field].clone()).collect()
}

#[test]
fn a_wide_gap_is_settled_in_one_wave_and_feeds_no_baseline() {
    let project = with_cases(SKILLED, 12);

    let compared = compare(&project, &["laptop/q2", "laptop/q4"], QUALIFIED);

    let scores = json!([4.0 / 12.0, 11.0 / 12.0]);
    assert_eq!(
        [of_each(&compared, "score"), of_each(&compared, "pass_k")],
        [scores.clone(), scores]
    );
    assert_eq!(of_each(&compared, "runs"), json!([24, 24]));
    assert_eq!(compared["contenders"][0]["tokens_per_solved"], 120.0);
    let pair = &compared["pairs"][0];
    assert_eq!([&pair["a"], &pair["b"], &pair["better"]], ["laptop/q2", "laptop/q4", "laptop/q4"]);
    let [low, difference, high] =
        ["low", "difference", "high"].map(|it| pair[it].as_f64().unwrap());
    assert!(low < difference && (difference + 7.0 / 12.0).abs() < 1e-9 && high < 0.0, "{pair}");
    let parted = pair["parted"].as_array().unwrap().iter().map(|it| word(&it["case"]));
    assert_eq!(Vec::from_iter(parted), ["5", "6", "7", "8", "9", "10", "11"]);
    assert_eq!(project.notes("loaded"), ["q2", "q4"]);
    assert_eq!(project.notes("unit"), [""; 0]);
    assert_eq!(project.sql("select count(*)::text from memories"), ["0"]);

    assert_says(
        &project.print(&["compare", "--round", "1"]),
        &[
            "pass^2",
            "laptop/q2 against laptop/q4: -58 points",
            "sums[5]  0/2 against 2/2",
            "Ship laptop/q4: it scores 58 points more than laptop/q2",
        ],
    );
    assert_eq!(document(&mut project.muster(&["rerun", "1"]), QUALIFIED)["purpose"], "compare");
    assert_eq!(compare(&project, &["--round", "2"], QUALIFIED)["pairs"], compared["pairs"]);
}

#[test]
fn the_beaten_drop_out_and_the_rest_run_until_they_are_close() {
    let project = with_cases(SKILLED, 12);

    let compared = compare(&project, &["laptop", "--margin", "0.1"], QUALIFIED);

    let runs = of_each(&compared, "runs");
    assert!(runs[0] == 24 && runs[1] == runs[2] && runs[1].as_u64() > Some(24), "{runs}");
    assert_eq!(compared["leaders"], json!(["laptop/q4", "laptop/twin"]));
    assert_says(
        word(&compared["sentence"]),
        &["within 10 points of each other, so choose by cost"],
    );
    // Each wave begins with the model that the last one left loaded.
    let waves =
        project.sql("select (decisions)::text from rounds").remove(0).parse::<usize>().unwrap();
    assert_eq!(project.notes("loaded").len(), 3 + (waves - 1));
}

#[test]
fn it_says_when_it_cannot_tell() {
    let project = with_cases(SKILLED, 3);

    let compared =
        compare(&project, &["laptop/q4", "laptop/twin", "--max-runs", "14"], INCONCLUSIVE);

    assert_eq!(of_each(&compared, "runs"), json!([14, 14]));
    assert_eq!(compared["pairs"][0]["better"], Value::Null);
    assert_says(word(&compared["sentence"]), &["Cannot tell whether", "a higher --max-runs"]);
}

#[test]
fn a_stored_round_is_read_by_its_first_attempts() {
    let project = project(
        "hosts = { steady.local = true, shaky.local = true }
        scenarios = [{ name = 'greet', noisy = true, run = 'test $MUSTER_HOST$MUSTER_ATTEMPT != shaky1' }]",
    );
    assert!(project.round(&[]).attempts("greet@shaky").contains(&"passed".into()));

    let compared = compare(&project, &["steady", "shaky", "--round", "1"], INCONCLUSIVE);

    assert_eq!(
        [of_each(&compared, "score"), of_each(&compared, "runs")],
        [json!([1.0, 0.0]), json!([1, 1])]
    );
    assert_says(word(&compared["sentence"]), &["`muster compare steady shaky` runs more"]);
}

#[test]
fn a_chain_is_one_case_and_a_failed_prerequisite_fails_it() {
    let project = project(
        "hosts = { good.local = true, stumbles.local = true, unfit.local = true }
        scenarios = [
            { name = 'setup', run = 'test $MUSTER_HOST != unfit' },
            { name = 'create', noisy = true, needs = ['setup'], run = 'true' },
            { name = 'edit', continues = 'create', run = 'test $MUSTER_HOST != stumbles' },
        ]",
    );

    let compared = compare(&project, &["good", "stumbles", "unfit"], QUALIFIED);

    assert_eq!(
        (&compared["cases"], of_each(&compared, "score")),
        (&json!(1), json!([1.0, 0.0, 0.0]))
    );
    assert_says(word(&compared["sentence"]), &["Ship good"]);
    assert_eq!(project.sql("select count(*)::text from attempts where scenario = 'setup'"), ["3"]);
}

#[test]
fn a_model_that_is_away_loses_nothing_and_wins_nothing() {
    let model = Loopback::model(|request: &Request| match &*request.model {
        "there" => Move::say("Hello."),
        _ => Move::refuse(404, "no such model"),
    });
    let project = project(&format!(
        "hosts.laptop = {{ local = true, variants = {{ there = {{}}, gone = {{}} }} }}
        agents.bare = {{ kind = 'model', url = '{}', model = '{{{{ variant }}}}' }}
        scenarios = [{{ name = 'greet', agent = 'bare', prompt = 'Hi', checks = [{{ kind = 'reply', contains = 'Hello' }}] }}]",
        model.url
    ));

    let compared = compare(&project, &["laptop", "--repeat", "2"], INCONCLUSIVE);

    assert_eq!(
        [of_each(&compared, "score"), of_each(&compared, "errors")],
        [json!([1.0, null]), json!([0, 4])]
    );
    assert_says(
        word(&compared["sentence"]),
        &["Cannot tell", "laptop/gone gave no result", "no such model"],
    );
}

#[test]
fn errors_on_some_cases_are_named_and_win_nothing() {
    let project = with_cases(
        "hosts = { erring.local = true, plain.local = true }
        [[scenarios]]
        name = 'sums'
        cases = 'sums.csv'
        run = 'true'
        checks = [{ kind = 'command', error_status = 75, run = 'case $MUSTER_HOST$MUSTER_CASE in erring[45]) exit 75;; plain[12]) exit 1;; esac' }]",
        5,
    );

    let compared = compare(&project, &["erring", "plain"], INCONCLUSIVE);

    assert_eq!(of_each(&compared, "cases_without_result"), json!([2, 0]));
    assert_says(
        word(&compared["sentence"]),
        &["Cannot tell", "erring gave no result on 2 cases: the check"],
    );
}

#[test]
fn a_host_that_cannot_deploy_ends_it() {
    let project = project(
        "hosts = { one.local = true, other = { local = true, deploy.run = 'false' } }
        scenarios = [{ name = 'unit', run = 'true' }]",
    );

    let compared = compare(&project, &["one", "other", "--repeat", "2"], INCONCLUSIVE);

    assert_says(
        word(&compared["sentence"]),
        &["other gave no result: the commit could not be deployed"],
    );
}

#[test]
fn ctrl_c_gives_the_comparison_so_far() {
    let project = project(
        "hosts = { one.local = true, other.local = true }
        scenarios = [{ name = 'unit', run = 'test $MUSTER_ATTEMPT -lt 3 || sh hold.sh unit' }]",
    );
    let mut muster = Process::start(&mut project.muster(&["compare", "one", "other"]));
    project.wait_until_held("unit", 2);

    muster.press_ctrl_c();

    assert_eq!(muster.wait(), Some(INCONCLUSIVE));
    assert_says(
        &String::from_utf8(muster.stdout()).unwrap(),
        &["100%", "The round was cancelled."],
    );
}

#[test]
fn mistakes_are_refused_before_anything_runs() {
    let project = with_cases(SKILLED, 12).with_private_cluster();
    for (args, says) in [
        (&["laptop/q4"][..], "takes 2 to 16 hosts or variants"),
        (&["laptop/q4", "laptop/q4"], "takes 2 to 16 hosts or variants"),
        (&["laptop/q4", "laptop/q8"], "laptop/q8"),
        (&["laptop", "--margin", "5"], "for 5 points, give 0.05"),
        (&["laptop", "--margin", "NaN"], "for 5 points, give 0.05"),
        (&["laptop", "--max-runs", "11"], "the first wave takes 12 runs"),
        (&["laptop", "--repeat", "1001"], "at most 1000"),
        (&["--round", "1", "--suite", "smoke"], "cannot be used with"),
    ] {
        assert_refused(project.muster(&["compare"]).args(args), BAD_INPUT, &[says]);
    }
}
