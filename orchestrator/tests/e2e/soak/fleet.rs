//! Two coordinators and six runners, and the faults that befall them.

use std::sync::{Arc, atomic::Ordering::SeqCst};

use rustix::process::{Signal, kill_process};
use tokio::runtime::Runtime;

use super::link::{Link, Network};
use crate::harness::*;

pub const HOSTS: [&str; 6] = ["h0", "h1", "h2", "h3", "h4", "h5"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    KillRunner,
    StopRunnerPastItsLease,
    KillCoordinator,
    RestartPostgres,
    CutConnections,
    SendEvidenceTwice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Running,
    Grading,
}

struct Runner {
    process: Option<Process>,
    token: String,
    link: Arc<Link>,
}

/// In the order in which they must end.
pub struct Fleet {
    runners: Vec<Runner>,
    coordinators: [Option<Server>; 2],
    pub network: Arc<Network>,
    runtime: Runtime,
    pub project: Project,
}

impl Fleet {
    pub fn start(project: Project) -> Self {
        let (runtime, network) = (Runtime::new().unwrap(), Arc::default());
        let mut fleet =
            Self { runners: Vec::new(), coordinators: [None, None], network, runtime, project };
        (0..2).for_each(|side| fleet.start_coordinator(side));
        fleet.project.hold_statements("update of outcome on attempts");
        fleet.project.release_statements();
        for (index, host) in HOSTS.iter().enumerate() {
            let link = Link::open(&fleet.runtime, &fleet.network, index % 2);
            fleet.runners.push(Runner { process: None, token: fleet.project.token(host), link });
            fleet.start_runner(index);
        }
        fleet
    }

    pub fn coordinator(&self) -> &Server {
        self.coordinators[0].as_ref().unwrap()
    }

    /// Tries until Postgres is there.
    #[track_caller]
    pub fn sql(&self, statement: &str) -> Vec<String> {
        eventually(|| self.project.try_sql(statement).ok())
    }

    pub fn open_gate(&self, round: u32, step: &str) {
        self.project.write(&format!("tmp/{round}-{step}.open"), "");
    }

    /// Makes the fault land while the host is at that step, and then lets the step pass.
    pub fn inflict(&mut self, fault: Fault, phase: Phase, round: u32, step: &str, host: usize) {
        let name = HOSTS[host];
        self.project.wait_until_held(&format!("{round}-{step}-{name}"), 1);
        let mut at_work = format!(
            "select id::text from jobs where (round, host, step, state) = ({round}, '{name}', '{step}', 'leased')"
        );
        if phase == Phase::Grading {
            self.sql("insert into held default values");
            self.open_gate(round, step);
            at_work += " and exists (select from attempts where job = jobs.id and outcome is null)
                         and exists (select from pg_stat_activity where wait_event = 'PgSleep')";
        }
        let job = eventually(|| self.sql(&at_work).pop());

        let link = Arc::clone(&self.runners[host].link);
        match fault {
            Fault::KillRunner => {
                self.runners[host].process.take().unwrap().crash();
                self.start_runner(host);
            }
            Fault::StopRunnerPastItsLease => {
                let runner = self.runners[host].process.as_ref().unwrap().id();
                kill_process(runner, Signal::STOP).unwrap();
                // Its command goes on, so that it wakes to a result that is too late.
                self.open_gate(round, step);
                eventually(|| {
                    self.sql(&format!("select state from jobs where id = {job} and state = 'lost'"))
                        .pop()
                });
                kill_process(runner, Signal::CONT).unwrap();
            }
            Fault::KillCoordinator => {
                self.coordinators[link.side].take().unwrap().process.crash();
                self.start_coordinator(link.side);
            }
            Fault::RestartPostgres => {
                let started = || self.sql("select pg_postmaster_start_time()::text");
                let before = started();
                // Every process ends at once, and the next start replays the log.
                kill_process(self.project.postmaster().unwrap(), Signal::QUIT).unwrap();
                eventually(|| (started() != before).then_some(()));
            }
            Fault::CutConnections => {
                let before = link.severed.load(SeqCst);
                link.is_cut.send_replace(true);
                self.open_gate(round, step);
                eventually(|| (link.severed.load(SeqCst) >= before + 4).then_some(()));
                link.is_cut.send_replace(false);
            }
            Fault::SendEvidenceTwice => {
                let before = link.doubled.load(SeqCst);
                link.doubles.store(true, SeqCst);
                self.open_gate(round, step);
                eventually(|| (link.doubled.load(SeqCst) > before).then_some(()));
            }
        }
        self.sql("delete from held");
        self.open_gate(round, step);
    }

    fn start_coordinator(&mut self, side: usize) {
        let server = self.project.serve();
        self.network.coordinators.lock().unwrap()[side].clone_from(&server.url);
        self.coordinators[side] = Some(server);
    }

    fn start_runner(&mut self, host: usize) {
        let Runner { process, token, link } = &mut self.runners[host];
        *process = Some(Process::start(&mut self.project.running(HOSTS[host], &link.url, token)));
    }
}
