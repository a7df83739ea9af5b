//! The one sentence that explains a round's verdict.

use indexmap::IndexSet;
use muster_protocol::{Class, Outcome, Verdict, prose};
use muster_verdict::{Basis, Finding};

use super::{Cell, Report};
use crate::model::comparison::Comparison;

impl Report {
    pub fn sentence(&self) -> String {
        let of_class = |classes: &[Class]| {
            let mut findings =
                self.findings.iter().filter(|it| it.cost.is_none() || it.gate == Some(true));
            findings.find(|it| classes.contains(&it.class)).map(|finding| self.summary_of(finding))
        };
        let telling = match self.round.verdict {
            _ if self.round.is_experiment() => None,
            Some(Verdict::Failed) => {
                of_class(&[Class::Regression, Class::Failing, Class::Costlier])
            }
            Some(Verdict::Inconclusive) => (self.comparison.as_ref().and_then(Comparison::doubt))
                .or_else(|| self.unsettled())
                .or_else(|| self.blocked_by_the_base())
                .or_else(|| of_class(&[Class::Host])),
            Some(Verdict::Qualified) => Some(self.passed() + &self.costlier()),
            None => None,
        };
        telling.unwrap_or_else(|| format!("{}.", self.tally()))
    }

    fn passed(&self) -> String {
        let is_clean = |cell: &Cell| {
            cell.case.is_none() && cell.is_clean() || cell.outcome == Some(Outcome::Skipped)
        };
        let own = [Class::Regression, Class::Failing, Class::Undecided];
        let breaks_some = self
            .findings
            .iter()
            .any(|finding| finding.cost.is_none() && own.contains(&finding.class));
        let (inherited, hosts) = (self.inherited(), prose::count(self.machines(), "host"));
        if self.cells.iter().all(is_clean) {
            format!("{} passed on {hosts}.", prose::count(self.rows().len(), "scenario"))
        } else if !inherited.is_empty() {
            let verb = if inherited.len() == 1 { "fails" } else { "fail" };
            let nothing = if breaks_some { "nothing that gates it" } else { "nothing" };
            let has_pass = self.cells.iter().any(|cell| cell.outcome == Some(Outcome::Passed));
            let end = if has_pass { "" } else { ", and nothing passed" };
            let inherited = named(&inherited);
            format!("The change breaks {nothing}, but {inherited} {verb} as on the base{end}.")
        } else if self.findings.iter().all(|finding| finding.class == Class::Flaky) {
            format!("No fall was found on {hosts}: {}.", self.tally())
        } else {
            format!("{}; none of it holds the verdict.", self.tally())
        }
    }

    /// A rise that holds no verdict must not go unseen by those who read no further.
    fn costlier(&self) -> String {
        let risen = self.findings.iter().filter(|finding| finding.class == Class::Costlier);
        let measures: IndexSet<_> =
            risen.filter_map(|it| Some(&it.cost.as_ref()?.measure)).collect();
        if measures.is_empty() {
            String::new()
        } else {
            format!(" It is costlier in {}.", prose::list(measures))
        }
    }

    /// The findings that hold the verdict come before those that do not.
    fn unsettled(&self) -> Option<String> {
        let is_required =
            |name: &String| self.hosts.iter().any(|host| host.name == *name && host.required);
        let finding = self.findings.iter().find(|finding| match finding.class {
            _ if finding.cost.is_some() => finding.gate == Some(true),
            Class::Host | Class::Drift => finding.hosts.iter().any(is_required),
            Class::Inherited => finding.basis == Basis::Score,
            class => class == Class::Undecided,
        });
        finding.map(|finding| finding.summary.clone())
    }

    fn blocked_by_the_base(&self) -> Option<String> {
        let inherited = self.inherited();
        let is_blocked = |root: &String| inherited.contains(&&**root);
        let blocked =
            self.cells.iter().filter(|cell| cell.cascade_of.as_ref().is_some_and(is_blocked));
        let blocked = blocked.count();
        let (inherited, cells) = (named(&inherited), prose::count(blocked, "cell"));
        (blocked > 0)
            .then(|| format!("What fails on the base too ({inherited}) leaves {cells} unproven."))
    }

    fn inherited(&self) -> Vec<&str> {
        let inherited = self.findings.iter().filter(|finding| finding.class == Class::Inherited);
        inherited.flat_map(Finding::subjects).collect()
    }
}

fn named(scenarios: &[&str]) -> String {
    if scenarios.len() > 3 {
        prose::count(scenarios.len(), "scenario")
    } else {
        prose::list(scenarios)
    }
}
