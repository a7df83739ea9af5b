//! Every page, and the judging of a round, with a million attempts stored and with a tenth of that.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::{
    harness::{Project, Server, eventually, project, word},
    scores::{Scores, race},
};

const HOSTS: usize = 5;
const COMMANDS: usize = 16;
const PROMPTS: usize = 4;
const ATTEMPTS_PER_ROUND: usize = HOSTS * (COMMANDS + PROMPTS);

const JUDGED_ROUNDS: usize = 15;
const REQUESTS: usize = 31;
const MOST: f64 = 2.0;

/// In braces are parts of the latest round. The searches for `nothing` are those that must look the
/// furthest.
const PAGES: [&str; 22] = [
    "/",
    "/rounds",
    "/rounds?cursor=500",
    "/rounds/{round}",
    "/rounds/500",
    "/rounds/{round}/differences?with=1",
    "/attempts/{attempt}",
    "/scenarios/prompt_0",
    "/scenarios/command_0",
    "/hosts",
    "/hosts/host-0",
    "/jobs/1",
    "/pull-requests",
    "/sessions",
    "/sessions?tool=write&host=host-0",
    "/sessions?tool=nothing",
    "/sessions?error=nothing",
    "/sessions?host=nothing",
    "/sessions?stop=length",
    "/sessions/{session}",
    "/api/v1/rounds?only=off_branch",
    "/metrics",
];

pub fn measure(scores: &mut Scores) {
    let [small, large] = [100_000, 1_000_000].map(History::with);

    let [time, baseline] = race(JUDGED_ROUNDS, [&|| large.judge(), &|| small.judge()]);
    scores.ratio("judging a round", time, baseline, MOST);
    for page in PAGES {
        let [in_large, in_small] = [&large, &small].map(|history| history.address(page));
        let [time, baseline] = race(REQUESTS, [&|| large.get(&in_large), &|| small.get(&in_small)]);
        scores.ratio(page, time, baseline, MOST);
    }
}

/// In the order in which they must stop.
pub struct History {
    pub server: Server,
    pub project: Project,
}

impl History {
    /// It is `prompt_0` that regresses.
    pub fn with(attempts: usize) -> Self {
        let history = Self::of(project(&config()), attempts / ATTEMPTS_PER_ROUND);
        let stored = history.project.sql("select count(*)::text from attempts");
        assert!(stored[0].parse::<usize>().unwrap() >= attempts);
        history
    }

    /// A real round that qualifies, one that the file `broken` fails, and copies of the two.
    pub fn of(project: Project, rounds: usize) -> Self {
        let project = project.with_private_cluster();
        let server = project.serve();
        assert_eq!(server.ended(server.queue(&json!({})))["verdict"], "qualified");
        project.commit(&[("broken", "")]);
        assert_eq!(server.ended(server.queue(&json!({})))["verdict"], "failed");

        project.sql(&include_str!("history.sql").replace("$ROUNDS", &rounds.to_string()));
        // As autovacuum would have, by the time that a fleet had run so many.
        project.sql("vacuum analyze");
        project.sql("checkpoint");
        Self { server, project }
    }

    /// Runs a round that fails, and gives the time from the end of its last job to its verdict.
    fn judge(&self) -> Duration {
        self.project.commit(&[]);
        let round = self.server.queue(&json!({}));
        // Not through the API, whose look at an open round is itself a judgement.
        let judged = format!(
            "select extract(epoch from ended_at - (select max(ended_at) from jobs where round = number))::text
             from rounds where number = {round} and verdict = 'failed'"
        );
        let seconds = eventually(|| self.project.sql(&judged).pop());
        Duration::from_secs_f64(seconds.parse().unwrap())
    }

    fn address(&self, page: &str) -> String {
        let latest = self.project.sql("select max(number)::text from rounds").remove(0);
        let round: Value = self.server.get(&format!("/api/v1/rounds/{latest}")).json();
        let failed = round["cells"].as_array().unwrap().iter().find(|it| it["outcome"] == "failed");
        let attempt = &failed.unwrap()["attempts"][0];
        (page.replace("{round}", &latest))
            .replace("{attempt}", &attempt["id"].to_string())
            .replace("{session}", word(&attempt["session"]))
    }

    pub fn get(&self, address: &str) -> Duration {
        let started = Instant::now();
        self.server.get(address).text();
        started.elapsed()
    }
}

fn config() -> String {
    let hosts = (0..HOSTS).map(|number| format!("hosts.host-{number}.local = true\n"));
    let commands = (0..COMMANDS)
        .map(|number| format!("[[scenarios]]\nname = 'command_{number}'\nrun = 'echo ok'\n"));
    let prompts = (0..PROMPTS).map(|number| {
        // The marker gives each attempt a log of its own.
        let calls = "call read; call write failed; call edit-{{ marker }}";
        let ending = if number == 0 { "; test -e {{ tree }}/broken && exit 1" } else { "" };
        format!(
            "[[scenarios]]\nname = 'prompt_{number}'\nagent = 'actor'\nprompt = '{calls}{ending}'
            checks = [{{ kind = 'reply', contains = 'Done' }}]\n"
        )
    });
    hosts.chain(commands).chain(prompts).chain(["$ACTOR".into()]).collect()
}
