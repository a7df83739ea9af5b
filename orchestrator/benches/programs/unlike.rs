//! A round on unlike hosts, beside the work of its busiest host alone.

use std::time::{Duration, Instant};

use crate::{
    harness::{FAILED, Project, document},
    scores::{Scores, race},
};

const TURNS: usize = 3;
/// The slow host has one run of 12 s. The quick one has 11 s: a run that fails, and 7 reruns.
const WORK: &str = "if [ $MUSTER_HOST = slow ]; then sleep 12; else sleep 1.375; false; fi";

pub fn measure(scores: &mut Scores) {
    let round = || {
        let project = Project::new();
        project.timed_config(&format!(
            "hosts = {{ quick.local = true, slow.local = true }}
            scenarios = [{{ name = 'task', run = '{WORK}', noisy = true }}]"
        ));
        let started = Instant::now();
        let round = document(&mut project.muster(&["round"]), FAILED);
        assert_eq!(round["cells"][0]["rate"]["runs"], 8);
        started.elapsed()
    };
    let busiest = || -> Duration {
        let mut shell = Project::new().command("sh");
        shell.args(["-c", WORK]).env("MUSTER_HOST", "slow").current_dir("/");
        let started = Instant::now();
        assert!(shell.status().unwrap().success());
        started.elapsed()
    };
    let [ours, floor] = race(TURNS, [&round, &busiest]);
    scores.ratio("the round, over its busiest host's work", ours, floor, 1.15);
}
