//! Rounds under seeded faults. `make soak` runs many more of them than `make test` does.

mod fleet;
mod link;

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
};

use reqwest::Method;
use serde_json::{Value, json};

use self::fleet::{Fault, Fleet, HOSTS, Phase};
use crate::harness::*;

const FAULTS: [Fault; 6] = [
    Fault::KillRunner,
    Fault::StopRunnerPastItsLease,
    Fault::KillCoordinator,
    Fault::RestartPostgres,
    Fault::CutConnections,
    Fault::SendEvidenceTwice,
];

/// Each round has a fault in each of these. Their checks give them a grading of its own to hit.
const STEPS: [&str; 3] = ["create", "edit", "recall"];
const CHAIN: &str = "scenarios = [
    { name = 'create', run = 'sh soak.sh 1', checks = [{ kind = 'command', run = 'true' }] },
    { name = 'edit', run = 'sh soak.sh 2', continues = 'create', checks = [{ kind = 'command', run = 'true' }] },
    { name = 'recall', run = 'sh soak.sh 3', continues = 'edit', checks = [{ kind = 'command', run = 'true' }] },
    { name = 'publish', run = 'echo published $MUSTER_MARKER', continues = 'recall' },
]";

#[test]
fn faults_change_no_verdict_lose_no_evidence_and_count_nothing_twice() {
    let setting = |name, default| env::var(name).map_or(default, |text| text.parse().unwrap());
    let (faults, seed) =
        (setting("MUSTER_SOAK_FAULTS", FAULTS.len()), setting("MUSTER_SOAK_SEED", 1));
    let mut random = fastrand::Rng::with_seed(seed as u64);
    let hosts: String = HOSTS.map(|host| format!("hosts.{host}.lease = '5s'\n")).concat();
    let mut fleet = Fleet::start(project(&format!("{hosts}{CHAIN}")).with_private_cluster());

    let calm = [0, 1].map(|turn| {
        let round = start(&fleet, turn);
        STEPS.iter().for_each(|step| fleet.open_gate(round, step));
        judgement(&fleet.coordinator().ended(round))
    });
    assert_eq!([&calm[0]["verdict"], &calm[1]["verdict"]], ["qualified", "failed"]);

    let (mut deck, mut inflicted) = (Vec::new(), BTreeMap::new());
    let rounds = 2 + faults.div_ceil(STEPS.len());
    for turn in 2..rounds {
        let round = start(&fleet, turn);
        // Unlike hosts, since one that lost too many jobs in a round would rightly be given up.
        let hosts = random.choose_multiple(0..HOSTS.len(), STEPS.len());
        for (step, host) in STEPS.into_iter().zip(hosts) {
            if deck.is_empty() {
                deck.extend(FAULTS);
                random.shuffle(&mut deck);
            }
            let fault = deck.pop().unwrap();
            let in_grading = random.bool() && fault != Fault::SendEvidenceTwice;
            let phase = if in_grading { Phase::Grading } else { Phase::Running };
            println!("round {round}, {step} on {}: {fault:?} while {phase:?}", HOSTS[host]);
            fleet.inflict(fault, phase, round, step, host);
            *inflicted.entry((fault, phase)).or_insert(0) += 1;
        }
        let ended = fleet.coordinator().ended(round);
        assert_eq!(judgement(&ended), calm[turn % 2], "round {round}: {ended:#}");
    }

    let acknowledged = nothing_acknowledged_is_lost(&fleet);
    nothing_counts_twice(&fleet);
    println!(
        "seed {seed}: {rounds} rounds, {acknowledged} acknowledged attempts, faults {inflicted:#?}"
    );
    println!("jobs: {:?}", fleet.sql("select state || ' ' || count(*) from jobs group by state"));
}

/// Even turns are on a sound commit, and odd ones on one that breaks two hosts. Gives the round.
fn start(fleet: &Fleet, turn: usize) -> u32 {
    let round = fleet.sql("select (count(*) + 1)::text from rounds")[0].parse().unwrap();
    fleet.project.write(&format!("tmp/{round}.gated"), "");
    let bugs = if turn.is_multiple_of(2) { "" } else { "recall h1\nrecall h4\n" };
    fleet.project.commit(&[("soak.sh", include_str!("scripts/soak.sh")), ("bugs", bugs)]);
    let coordinator = fleet.coordinator();
    let request = coordinator.request(Method::POST, "/api/v1/rounds").json(&json!({}));
    assert_eq!(coordinator.send(request).status, 201);
    round
}

fn judgement(round: &Value) -> Value {
    let pick = |list: &str, fields: [&str; 4]| -> Vec<[Value; 4]> {
        round[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|one| fields.map(|field| one[field].clone()))
            .collect()
    };
    json!({
        "verdict": round["verdict"],
        "cells": pick("cells", ["scenario", "host", "outcome", "cascade_of"]),
        "findings": pick("findings", ["scenario", "class", "hosts", "cascades"]),
    })
}

/// Gives how many attempts were acknowledged.
fn nothing_acknowledged_is_lost(fleet: &Fleet) -> usize {
    // A runner that woke late may still be sending, so what is stored is read second.
    let acknowledged = fleet.network.acknowledged.lock().unwrap().clone();
    let rows = fleet.sql(
        "select json_build_array(job::text, scenario, evidence)::text from attempts where evidence is not null",
    );
    let stored =
        rows.iter().map(|row| serde_json::from_str::<(String, String, Value)>(row).unwrap());
    let stored: BTreeMap<_, _> = stored.map(|(job, scenario, it)| ((job, scenario), it)).collect();

    let mut seen = BTreeSet::new();
    for (job, sent) in &acknowledged {
        let key = (job.clone(), word(&sent["scenario"]).to_owned());
        assert_eq!(stored.get(&key), Some(&sent["evidence"]), "{key:?}");
        if seen.insert(key) {
            let output = word(&sent["evidence"]["action"]["output"]);
            let content = fleet.coordinator().get(&format!("/api/v1/evidence/{output}"));
            assert_eq!(muster_protocol::Digest::of(content.text()).to_string(), output);
        }
    }
    assert!(seen.len() >= 2 * HOSTS.len() * STEPS.len());
    seen.len()
}

fn nothing_counts_twice(fleet: &Fleet) {
    for (wrong, query) in [
        (
            "one run that is stored as two attempts",
            "select evidence -> 'action' ->> 'output' from attempts where evidence is not null
             group by 1 having count(*) > 1",
        ),
        (
            "a job with two attempts that count at one step",
            "select job::text from attempts where counted group by job, scenario having count(*) > 1",
        ),
        (
            "evidence that counts though it came after its job was lost",
            "select job::text from attempts join jobs on jobs.id = job
             where state = 'lost' and counted and evidence is not null
               and attempts.id > (select min(id) from attempts lost where lost.job = jobs.id and lost.evidence is null)",
        ),
        (
            "a chain that ran to its end twice, though nothing asked for a rerun",
            "select host from jobs where state = 'finished' and rerun_for is null
             group by round, host having count(*) > 1",
        ),
    ] {
        assert_eq!(fleet.sql(query), [""; 0], "{wrong}");
    }
}
