//! The one sentence that explains a round's verdict.

use muster_protocol::{Class, Outcome, Verdict, prose};

use super::Report;

impl Report {
    pub fn sentence(&self) -> String {
        let of_class = |classes: &[Class]| {
            let mut findings = self.findings.iter();
            findings.find(|it| classes.contains(&it.class)).map(|finding| finding.summary.clone())
        };
        let telling = match self.round.verdict {
            Some(Verdict::Failed) => of_class(&[Class::Regression, Class::Failing]),
            Some(Verdict::Inconclusive) => (self.failed_proof())
                .or_else(|| of_class(&[Class::Undecided]))
                .or_else(|| self.blocked_by_the_base())
                .or_else(|| of_class(&[Class::Host])),
            Some(Verdict::Qualified) => self.passed(),
            None => None,
        };
        telling.unwrap_or_else(|| format!("{}.", self.tally()))
    }

    fn passed(&self) -> Option<String> {
        let those =
            |outcome| self.cells.iter().filter(|cell| cell.outcome == Some(outcome)).count();
        let inherited = self.inherited();
        if those(Outcome::Passed) + those(Outcome::Skipped) == self.cells.len() {
            let scenarios = prose::count(self.rows().len(), "scenario");
            let flaky = self.findings.iter().filter(|it| it.class == Class::Flaky).count();
            let flaky = if flaky > 0 { format!(", {flaky} of them flaky") } else { String::new() };
            Some(format!(
                "{scenarios} passed on {}{flaky}.",
                prose::count(self.hosts.len(), "host")
            ))
        } else {
            let verb = if inherited.len() == 1 { "fails" } else { "fail" };
            (!inherited.is_empty()).then(|| {
                format!(
                    "The change breaks nothing, but {} {verb} as on the base.",
                    named(&inherited)
                )
            })
        }
    }

    fn failed_proof(&self) -> Option<String> {
        let proof = self.comparison.as_ref()?.proof.as_ref()?;
        (!proof.holds).then(|| "The change's tests were not shown to fail without it.".to_owned())
    }

    fn blocked_by_the_base(&self) -> Option<String> {
        let inherited = self.inherited();
        let is_blocked = |root: &String| inherited.contains(&&**root);
        let blocked =
            self.cells.iter().filter(|cell| cell.cascade_of.as_ref().is_some_and(is_blocked));
        let blocked = blocked.count();
        (blocked > 0).then(|| {
            format!(
                "What fails on the base too ({}) leaves {} unproven.",
                named(&inherited),
                prose::count(blocked, "cell")
            )
        })
    }

    fn inherited(&self) -> Vec<&str> {
        let inherited = self.findings.iter().filter(|finding| finding.class == Class::Inherited);
        inherited.filter_map(|finding| finding.scenario.as_deref()).collect()
    }
}

fn named(scenarios: &[&str]) -> String {
    if scenarios.len() > 3 {
        prose::count(scenarios.len(), "scenario")
    } else {
        prose::list(scenarios)
    }
}
