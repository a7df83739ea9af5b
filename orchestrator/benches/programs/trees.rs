//! What it costs to give each job a tree of its own, when the tree is large.

use std::{cell::Cell, fs, time::Duration};

use crate::{
    harness::Project,
    overhead::round_of,
    scores::{Scores, race},
};

const SCENARIOS: usize = 200;
const FILES: usize = 10_000;
const TURNS: usize = 5;

const WRITES: &str =
    "mkdir -p out src/0; for n in 0 1 2 3 4; do echo new >out/$n; echo new >src/0/$n; done";

pub fn measure(scores: &mut Scores) {
    for (what, slots, run) in
        [("write nothing", 1, "true"), ("write nothing", 4, "true"), ("write 10 files", 1, WRITES)]
    {
        let [large, empty] = [FILES, 0].map(|files| Tree::new(files, slots, run));
        let [first, first_empty, next, next_empty] = race(
            TURNS,
            [&|| large.first_round(), &|| empty.first_round(), &|| large.round(), &|| {
                empty.round()
            }],
        );
        let what = format!("{SCENARIOS} scenarios that {what}, {slots} at a time");
        scores.ratio(format!("{what}, on a new runner"), first, first_empty, 2.0);
        scores.ratio(format!("{what}, on its next commit"), next, next_empty, 2.0);
    }
}

struct Tree {
    project: Project,
    commits: Cell<usize>,
}

impl Tree {
    fn new(files: usize, slots: usize, run: &str) -> Self {
        let scenario = |number| format!("[[scenarios]]\nname = 'case_{number}'\nrun = '{run}'\n");
        let scenarios = String::from_iter((0..SCENARIOS).map(scenario));
        let project = Project::new().with_private_cluster();
        project.timed_config(&format!(
            "hosts.here = {{ local = true, slots = {slots} }}\n{scenarios}"
        ));
        for file in 0..files {
            let text = format!("line of file {file}\n").repeat(50);
            project.write(&format!("repo/src/{}/{}", file / 100, file % 100), &text);
        }
        let tree = Self { project, commits: Cell::new(0) };
        tree.round();
        tree
    }

    /// As if the runner had never had a job.
    fn first_round(&self) -> Duration {
        fs::remove_dir_all(self.project.path("state/hosts")).unwrap();
        self.round()
    }

    /// On a commit that changes one file.
    fn round(&self) -> Duration {
        self.commits.update(|commits| commits + 1);
        self.project.commit(&[("version", &self.commits.get().to_string())]);
        round_of(&self.project, SCENARIOS)
    }
}
