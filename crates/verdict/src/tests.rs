//! Small rounds, judged whole.

mod controls;
mod costs;
mod noise;
mod play;
mod sets;

use muster_protocol::{
    Class,
    Outcome::{self, Blocked, Cancelled, Error, Failed, Passed, Skipped},
    RoundNumber,
};

use super::*;

/// A finished round on a small host (0) and a large one (1), with no cells yet.
fn round() -> Round {
    let host = |name: &str, size: &str| Host {
        name: name.into(),
        labels: [("size".into(), size.into()), ("os".into(), "linux".into())].into(),
        required: true,
        can_rerun: true,
        can_control: true,
        ..Host::default()
    };
    let hosts = vec![host("laptop", "small"), host("tower", "large")];
    Round { hosts, ..Round::new(RoundState::Finished, RoundNumber(1), "c1") }
}

impl Round {
    fn add(&mut self, scenario: &str, host: usize, after: &[usize], attempts: &[Outcome]) -> usize {
        let attempt = |&outcome: &Outcome| Attempt {
            reason: (outcome != Passed).then(|| "it broke".into()),
            ..outcome.into()
        };
        let known = self.scenarios.iter().position(|known| known.name == scenario);
        let scenario = known.unwrap_or_else(|| {
            self.scenarios.push(Scenario {
                name: scenario.into(),
                gate: true,
                ..Scenario::default()
            });
            self.scenarios.len() - 1
        });
        self.cells.push(Cell {
            scenario,
            host,
            prerequisites: after.to_vec(),
            attempts: attempts.iter().map(attempt).collect(),
            ..Cell::default()
        });
        self.cells.len() - 1
    }

    fn verdict(&self) -> Verdict {
        judge(self).verdict.unwrap()
    }

    fn statuses(&self) -> Vec<(Option<Outcome>, Option<usize>)> {
        judge(self).cells.iter().map(|cell| (cell.outcome, cell.root)).collect()
    }
}

#[test]
fn a_chain_is_one_finding_under_its_root() {
    let mut round = round();
    let create = round.add("create", 0, &[], &[Failed]);
    let edit = round.add("edit", 0, &[create], &[]);
    let reload = round.add("reload", 0, &[edit], &[Failed]);
    round.add("create", 1, &[], &[Passed]);
    round.cells[reload].run_after_failure = true;
    (round.scenarios[0].is_final, round.hosts[0].can_control) = (true, false);
    round.cells[create].last_pass =
        Some(LastPass { round: RoundNumber(6), commit: "abababa".into() });

    assert_eq!(round.statuses()[1..3], [(Some(Blocked), Some(0)), (Some(Failed), Some(0))]);
    assert_eq!(round.verdict(), Verdict::Failed);
    assert_eq!(
        judge(&round).findings,
        [Finding {
            scenario: Some("create".into()),
            class: Class::Regression,
            hosts: vec!["laptop".into()],
            cascades: vec!["edit".into(), "reload".into()],
            split: Some([("size".into(), "small".into())].into()),
            counts: vec![Count { host: "laptop".into(), runs: 1, ..Count::default() }],
            scenarios: Vec::new(),
            cases: Vec::new(),
            basis: Basis::Results,
            pooled: false,
            gate: Some(true),
            last_good: round.cells[create].last_pass.clone(),
            min_score: None,
            reason: Some("it broke".into()),
            has_baseline: true,
            signatures: Vec::new(),
            cost: None,
            changes: Vec::new(),
            summary: "create fails on laptop (size = small) after passing at abababa in round 6, \
                      with 0 of 1 run passing, and takes edit and reload with it: it broke."
                .into(),
        }]
    );
}

#[test]
fn what_never_passed_is_failing_and_what_fails_everywhere_has_no_split() {
    let mut round = round();
    round.add("create", 0, &[], &[Failed; 3]);
    round.add("create", 1, &[], &[Failed]);

    let finding = judge(&round).findings.remove(0);
    assert_eq!((finding.class, finding.split), (Class::Failing, None));
}

#[test]
fn a_pass_outweighs_a_flake_or_an_error_but_an_error_outweighs_nothing() {
    for (attempts, outcome) in
        [([Failed, Passed], Passed), ([Failed, Error], Failed), ([Error, Passed], Passed)]
    {
        let mut round = round();
        round.add("create", 0, &[], &attempts);
        assert_eq!(round.statuses(), [(Some(outcome), None)], "{attempts:?}");
    }
}

#[test]
fn a_failure_is_a_better_root_than_an_error() {
    let mut round = round();
    let errored = round.add("lint", 0, &[], &[Error]);
    let failed = round.add("smoke", 1, &[], &[Failed]);
    let follower = round.add("create", 0, &[errored, failed], &[]);

    assert_eq!(round.statuses()[follower], (Some(Blocked), Some(failed)));
}

#[test]
fn a_sick_host_is_one_finding_and_holds_the_verdict_only_if_required() {
    let mut round = round();
    round.hosts[0].fault = Some("its health check failed".into());
    for host in [0, 1] {
        let attempts: &[Outcome] = if host == 0 { &[] } else { &[Passed] };
        let create = round.add("create", host, &[], attempts);
        round.add("edit", host, &[create], attempts);
        round.add("lint", host, &[], attempts);
    }

    let [finding] = &judge(&round).findings[..] else { panic!("expected one finding") };
    assert_eq!((finding.class, &finding.scenario), (Class::Host, &None));
    assert_eq!(
        finding.summary,
        "laptop gave no result for create, edit and lint: its health check failed."
    );
    assert_eq!(round.verdict(), Verdict::Inconclusive);
    round.hosts[0].required = false;
    assert_eq!(round.verdict(), Verdict::Qualified);
}

#[test]
fn a_failure_that_follows_an_error_is_named_but_proves_nothing() {
    let mut round = round();
    let create = round.add("create", 0, &[], &[Error]);
    round.add("edit", 0, &[create], &[Failed]);

    let summary = judge(&round).findings.remove(0).summary;
    assert_eq!(summary, "laptop gave no result for create, after which edit failed: it broke.");
    assert_eq!(round.verdict(), Verdict::Inconclusive);
}

#[test]
fn a_scenario_that_ran_nowhere_is_not_proven() {
    let mut round = round();
    round.hosts[0].required = false;
    round.add("lint", 1, &[], &[Passed]);
    round.add("create", 0, &[], &[Error]);
    let elsewhere = round.add("create", 1, &[], &[]);
    round.cells[elsewhere].skipped = Some("it is for small hosts".into());

    assert_eq!(round.statuses()[elsewhere], (Some(Skipped), None));
    assert_eq!(round.verdict(), Verdict::Inconclusive);
}

#[test]
fn a_failure_that_does_not_gate_still_leaves_its_followers_unproven() {
    let mut round = round();
    round.add("lint", 0, &[], &[Passed]);
    let trial = round.add("trial", 0, &[], &[Failed]);
    round.scenarios[1].gate = false;
    assert_eq!(round.verdict(), Verdict::Qualified);

    round.add("follower", 0, &[trial], &[]);
    assert_eq!(round.verdict(), Verdict::Inconclusive);
}

#[test]
fn a_failed_deployment_blocks_even_what_runs_after_a_failure() {
    let mut round = round();
    let deploy = round.add("deploy", 0, &[], &[Failed]);
    round.hosts[0].deployment = Some(deploy);
    let create = round.add("create", 0, &[], &[]);
    round.cells[create].run_after_failure = true;

    assert_eq!(round.statuses()[create], (Some(Blocked), Some(deploy)));
}

#[test]
fn a_cell_that_has_not_run_follows_the_state_of_its_round() {
    for (state, outcome, verdict) in [
        (RoundState::Running, None, None),
        (RoundState::Cancelled, Some(Cancelled), None),
        (RoundState::Finished, Some(Error), Some(Verdict::Inconclusive)),
    ] {
        let mut round = Round { state, ..round() };
        round.add("create", 0, &[], &[]);
        assert_eq!((round.statuses()[0].0, judge(&round).verdict), (outcome, verdict));
    }
}
