//! What the judge makes of a round, by the names of its scenarios and hosts.

use muster_protocol::{Outcome, Verdict};
use muster_verdict::{Finding, History, Mend, Rates, Score};

pub struct Judged {
    pub cells: Vec<JudgedCell>,
    pub findings: Vec<Finding>,
    pub mends: Vec<Mend>,
    pub scores: Vec<Score>,
    pub rates: Vec<Rates>,
    pub verdict: Option<Verdict>,
    /// Those that have changed, by scenario.
    pub histories: Vec<(String, History)>,
}

pub struct JudgedCell {
    /// For a case, `SET[ID]`.
    pub scenario: String,
    pub case: Option<String>,
    pub host: String,
    /// None while it has yet to run.
    pub outcome: Option<Outcome>,
    pub cascade_of: Option<String>,
    pub reason: Option<String>,
}
