//! What a bisection found. This is a stored format: add fields with defaults.

use muster_protocol::{Commit, prose};
use muster_verdict::bisect::SURE;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Bisection {
    pub scenario: String,
    /// Set if the search was for where this got worse, and not for a fall of the pass rate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub measure: Option<String>,
    /// How many it has, if it is a task set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cases: Option<usize>,
    pub good: Commit,
    pub bad: Commit,
    pub culprit: Option<Commit>,
    pub probability: f64,
    /// Those made for this search, and not the stored ones that it drew on.
    pub runs: usize,
    pub reused: usize,
    pub candidates: Vec<Candidate>,
    /// Whether every host gave out before the search was over.
    pub cut_short: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Candidate {
    pub commit: Commit,
    pub subject: String,
    pub probability: f64,
    /// False if it would not deploy, or the scenario's prerequisites fail on it.
    pub testable: bool,
}

impl Candidate {
    pub fn percent(&self) -> f64 {
        percent(self.probability)
    }

    /// Its short hash and its subject.
    pub fn describe(&self) -> String {
        format!("{} {}", self.commit.short(), prose::excerpt(&self.subject, 72))
    }
}

impl Bisection {
    /// The candidate that is the culprit.
    pub fn at_fault(&self) -> Option<&Candidate> {
        self.candidates.iter().find(|it| Some(&it.commit) == self.culprit.as_ref())
    }

    pub fn sentence(&self) -> String {
        let scenario = &self.scenario;
        let (what, [fall, fell, fallen]) = match (&self.measure, self.cases) {
            (Some(measure), _) => (&**measure, ["worsening", "got worse", "got worse"]),
            (None, Some(_)) => ("score", ["fall", "fell", "fallen"]),
            (None, None) => ("pass rate", ["fall", "fell", "fallen"]),
        };
        let runs = format!("{} and {} stored", prose::count(self.runs, "run"), self.reused);
        let sure = format!("{}% sure", percent(self.probability));
        match (&self.culprit, self.candidates.len()) {
            (Some(culprit), _) => {
                format!("The {what} of {scenario} {fell} at {}, after {runs}.", culprit.short())
            }
            (None, _) if self.cut_short => {
                format!("No host could go on running {scenario}, after {runs}.")
            }
            (None, 0) => {
                format!("No {fall} in the {what} of {scenario} was found ({sure}), after {runs}.")
            }
            (None, number) => format!(
                "The {what} of {scenario} {} within {} ({sure}), after {runs}.",
                if self.probability < SURE {
                    format!("may have {fallen}")
                } else {
                    fell.to_owned()
                },
                prose::count(number, "commit")
            ),
        }
    }

    pub fn to_text(&self) -> String {
        let mut text = self.sentence() + "\n";
        for candidate in &self.candidates {
            let untested = if candidate.testable { "" } else { " (cannot be tested)" };
            let (sure, commit) = (candidate.percent(), candidate.describe());
            text += &format!("  {sure:3}%  {commit}{untested}\n");
        }
        text
    }
}

/// Rounded down, so as to promise no more than is known.
fn percent(probability: f64) -> f64 {
    (probability * 100.0).floor()
}
