//! How soon a new job reaches an idle runner, among many simulated ones on two coordinators.

use std::{
    collections::{HashMap, HashSet},
    thread::sleep,
    time::{Duration, SystemTime},
};

use serde_json::json;

use crate::{
    harness::{Project, Server, Simulated, eventually},
    scores::{Scores, percentile},
};

const RUNNERS: usize = 500;
const FEW_RUNNERS: usize = 20;
const MOST_MILLISECONDS: f64 = 250.0;

const JOB_TIME: Duration = Duration::from_millis(500);
/// Long enough that each of the few runners is idle again when its turn comes.
const BETWEEN_SINGLE_ROUNDS: Duration = Duration::from_millis(50);
const SINGLE_ROUNDS: usize = 500;
const WHOLE_ROUNDS: usize = 10;

pub fn measure(scores: &mut Scores) {
    let [baseline, fleet] = [FEW_RUNNERS, RUNNERS].map(|runners| {
        let mut fleet = Fleet::start(runners);
        (fleet.one_host_at_a_time(), fleet.all_hosts_at_once(), fleet.jobs_given_twice())
    });
    for (rounds, waits, baseline) in
        [("one host each", fleet.0, baseline.0), ("every host at once", fleet.1, baseline.1)]
    {
        let [median, slow, baseline] =
            [(50, waits.clone()), (99, waits), (99, baseline)].map(|(at, of)| percentile(at, of));
        let what = format_args!(
            "{RUNNERS} runners, rounds for {rounds}, median {median:.1?}; ms at the 99th \
             percentile, where {FEW_RUNNERS} runners have {baseline:.1?}"
        );
        scores.at_most(what, slow.as_secs_f64() * 1000.0, MOST_MILLISECONDS);
    }
    scores.at_most("jobs given twice", (fleet.2 + baseline.2) as f64, 0.0);
}

/// In the order in which they must stop.
struct Fleet {
    runners: Simulated,
    servers: [Server; 2],
    project: Project,
    hosts: Vec<String>,
    /// How many deliveries have been reported on.
    reported: usize,
}

impl Fleet {
    fn start(size: usize) -> Self {
        let hosts = Vec::from_iter((0..size).map(|number| format!("host-{number}")));
        let config: String = hosts.iter().map(|host| format!("hosts.{host} = {{}}\n")).collect();
        let project = Project::new().with_private_cluster();
        project.timed_config(&(config + "scenarios = [{ name = 'nothing', run = 'true' }]"));
        let servers = [project.serve(), project.serve()];
        let runners = Simulated::start(&project, &hosts, &servers, JOB_TIME);
        eventually(|| (project.sql("select name from hosts").len() == size).then_some(()));
        Self { runners, servers, project, hosts, reported: 0 }
    }

    fn one_host_at_a_time(&mut self) -> Vec<Duration> {
        let turns = self.hosts.iter().cycle().zip(self.servers.iter().cycle());
        for (host, server) in turns.take(SINGLE_ROUNDS) {
            server.queue(&json!({ "hosts": [host] }));
            sleep(BETWEEN_SINGLE_ROUNDS);
        }
        self.new_waits(SINGLE_ROUNDS)
    }

    fn all_hosts_at_once(&mut self) -> Vec<Duration> {
        for server in self.servers.iter().cycle().take(WHOLE_ROUNDS) {
            server.queue(&json!({}));
            // No looking before the jobs are out, which would take the machine from them.
            sleep(2 * JOB_TIME);
            self.wait_until_idle();
        }
        self.new_waits(WHOLE_ROUNDS * self.hosts.len())
    }

    /// From the start of the transaction that queued each job until a runner had read all of it.
    fn new_waits(&mut self, expected: usize) -> Vec<Duration> {
        self.wait_until_idle();
        let queued =
            self.project.sql("select id || ' ' || extract(epoch from queued_at) from jobs");
        let queued: HashMap<i64, SystemTime> = (queued.iter())
            .map(|row| row.split_once(' ').unwrap())
            .map(|(id, at)| (id.parse().unwrap(), Duration::from_secs_f64(at.parse().unwrap())))
            .map(|(id, at)| (id, SystemTime::UNIX_EPOCH + at))
            .collect();
        let new = self.runners.deliveries().split_off(self.reported);
        assert!(new.len() >= expected, "only {} of {expected} jobs arrived", new.len());
        self.reported += new.len();
        new.iter()
            .map(|(job, _, arrived)| arrived.duration_since(queued[&job.0]).unwrap())
            .collect()
    }

    fn wait_until_idle(&self) {
        let unqualified = "select state from rounds where verdict is distinct from 'qualified'";
        eventually(|| self.project.sql(unqualified).is_empty().then_some(()));
    }

    fn jobs_given_twice(&self) -> usize {
        let deliveries = self.runners.deliveries();
        deliveries.len() - deliveries.iter().map(|(job, ..)| job).collect::<HashSet<_>>().len()
    }
}
