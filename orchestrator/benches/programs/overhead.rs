//! What `muster round` adds to scenarios that do nothing, beside Inspect AI and bare `xargs`.

use std::{
    env,
    process::{Command, Output},
    time::{Duration, Instant},
};

use serde_json::Value;

use crate::{
    harness::{Project, document},
    scores::{Scores, race},
};

const SLOTS: &str = "4";
const TURNS: usize = 5;

pub fn measure(scores: &mut Scores) {
    let [one, few, many] = [1, 500, 5000].map(Cases::new);

    let [ours, theirs] = race(TURNS, [&|| one.muster(), &|| one.inspect_ai()]);
    scores.ratio("1 scenario, over Inspect AI", ours, theirs, 0.25);

    let [ours, theirs, floor, tenfold] =
        race(TURNS, [&|| few.muster(), &|| few.inspect_ai(), &|| few.xargs(), &|| many.muster()]);
    scores.ratio("500 scenarios, over Inspect AI", ours, theirs, 0.25);
    scores.ratio("500 scenarios, over xargs", ours, floor, 6.0);
    scores.ratio("5,000 scenarios, over 500", tenfold, ours, 12.0);
}

struct Cases {
    count: usize,
    project: Project,
}

impl Cases {
    /// Its state folder has been used, and no server is left running on it.
    fn new(count: usize) -> Self {
        let scenario =
            |number| format!("[[scenarios]]\nname = 'case_{number}'\nrun = '/bin/echo ok'\n");
        let scenarios: String = (0..count).map(scenario).collect();
        let project = Project::new().with_private_cluster();
        project.timed_config(&format!(
            "hosts.here = {{ local = true, slots = {SLOTS} }}\n{scenarios}"
        ));
        project.write("cases.py", include_str!("inspect_cases.py"));
        document(&mut project.muster(&["round", "--scenario", "case_0"]), 0);
        Self { count, project }
    }

    fn muster(&self) -> Duration {
        round_of(&self.project, self.count)
    }

    fn inspect_ai(&self) -> Duration {
        let program =
            env::var_os("MUSTER_BENCH_INSPECT_AI").expect("`make bench` names Inspect AI");
        let inspect = || {
            let mut inspect = self.project.command(&program);
            inspect.env("XDG_DATA_HOME", self.project.path("tmp"));
            inspect
        };
        let log = tempfile::tempdir_in(self.project.path("tmp")).unwrap();
        let (time, _) = timed(
            (inspect().args(["eval", "cases.py", "--model", "none", "--display", "none"]))
                .args(["--max-samples", SLOTS, "--max-subprocesses", SLOTS])
                .args(["-T", &format!("count={}", self.count), "--log-dir"])
                .arg(log.path()),
        );

        // It exits with 0 even if every case went wrong.
        let file = log.path().read_dir().unwrap().next().unwrap().unwrap().path();
        let (_, header) = timed(inspect().args(["log", "dump", "--header-only"]).arg(file));
        let results = &serde_json::from_slice::<Value>(&header).unwrap()["results"];
        assert_eq!(results["completed_samples"], self.count);
        assert_eq!(results["scores"][0]["metrics"]["accuracy"]["value"], 1.0);
        time
    }

    fn xargs(&self) -> Duration {
        let line = format!("seq {} | xargs -P {SLOTS} -n 1 /bin/echo", self.count);
        timed(self.project.command("sh").args(["-c", &line])).0
    }
}

/// Times a round, in which so many scenarios must pass.
pub fn round_of(project: &Project, scenarios: usize) -> Duration {
    let (time, printed) = timed(&mut project.muster(&["round", "--json"]));
    let round: Value = serde_json::from_slice(&printed).unwrap();
    let passed = round["cells"].as_array().unwrap().iter().filter(|it| it["outcome"] == "passed");
    assert_eq!(passed.count(), scenarios);
    time
}

/// Gives its standard output too.
fn timed(command: &mut Command) -> (Duration, Vec<u8>) {
    let started = Instant::now();
    let Output { status, stdout, stderr } = command.output().unwrap();
    let time = started.elapsed();
    assert!(status.success(), "{command:?}: {}", String::from_utf8_lossy(&stderr));
    (time, stdout)
}
