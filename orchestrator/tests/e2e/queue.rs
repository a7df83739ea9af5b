//! The order in which a host serves several rounds.

use crate::harness::*;

const TWO_JOBS: &str = "
    hosts.tower = {}
    scenarios = [
        { name = 'one', run = 'echo $MUSTER_ROUND >>$TMPDIR/order' },
        { name = 'two', run = 'echo $MUSTER_ROUND >>$TMPDIR/order' },
    ]
";

/// Gives a command that has queued the round of this number, and waits for it.
fn queue(project: &Project, number: u32, args: &[&str]) -> Process {
    let waiting = Process::start(&mut project.muster(args));
    waiting.wait_until_it_says(&format!("Round {number} on"));
    waiting
}

fn order_of(project: &Project, server: &Server, jobs: usize) -> Vec<String> {
    let _runner = project.runner("tower", server);
    project.wait_until_held("order", jobs);
    project.notes("order")[..jobs].to_vec()
}

#[test]
fn a_host_keeps_its_commit_while_any_round_has_work_for_it() {
    let project = project(TWO_JOBS);
    let server = project.serve();
    let (first, second) = (project.commit(&[]), project.commit(&[]));
    let _waiting = [(1, &first), (2, &second), (3, &first)]
        .map(|(number, commit)| queue(&project, number, &["round", "--commit", commit]));

    assert_eq!(order_of(&project, &server, 6), ["1", "1", "3", "3", "2", "2"]);
}

#[test]
fn a_bisection_gives_way_to_a_later_round_but_not_for_ever() {
    for (waited, expected) in [("0 hours", ["2", "2", "1"]), ("2 hours", ["1", "2", "2"])] {
        let project = project(TWO_JOBS);
        let server = project.serve();
        let [good, _, bad, other] = [(); 4].map(|()| project.commit(&[]));
        let _probe = queue(&project, 1, &["bisect", "one", "--good", &good, "--bad", &bad]);
        project.sql(&format!("update rounds set due_at = due_at - interval '{waited}'"));
        let _round = queue(&project, 2, &["round", "--commit", &other]);

        assert_eq!(order_of(&project, &server, 3), expected, "after {waited}");
    }
}

#[test]
fn a_rerun_is_a_new_round_of_the_same_commit_and_selection_under_todays_config() {
    let config = |run: &str| {
        format!(
            "hosts.here.local = true
            scenarios = [{{ name = 'one', run = '{run}' }}, {{ name = 'two', run = 'true' }}]"
        )
    };
    let project = project(&config("false"));
    let first = project.round(&["--scenario", "one"]);
    first.assert(FAILED, "one@here failed");
    project.commit(&[]);
    project.config(&config("true"));

    let again = Round::printed_by(Process::start(&mut project.muster(&["rerun", "1", "--json"])));

    again.assert(QUALIFIED, "one@here passed");
    assert_eq!(again.document["round"], 2);
    assert_eq!(again.document["commit"], first.document["commit"]);
    assert_refused(&mut project.muster(&["rerun", "7"]), BAD_INPUT, &["there is no round 7"]);
}
