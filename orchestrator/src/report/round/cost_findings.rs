//! A finding about a measure, as people read it.

use muster_protocol::{Class, prose};
use muster_verdict::{Cost, Finding};

use super::{
    Account, Report,
    findings::{changes, last_good, some_of},
};

impl Report {
    pub(super) fn account_of_cost<'a>(&self, finding: &'a Finding, cost: &Cost) -> Account<'a> {
        let typical = cost.typical.map(|levels| levels.map(prose::number));
        let controls =
            format!("{} of {}", prose::count(cost.controls, "run"), self.control_in_words());
        let lines = [
            ("ratio", cost.ratio_in_words()),
            ("typically", typical.map(|[before, now]| format!("{before} before, and {now} now"))),
            ("cases", Some(some_of(&finding.cases))),
            ("scenarios", Some(some_of(&finding.scenarios))),
            ("requests", cost.divergence.as_ref().map(ToString::to_string)),
            ("control", (cost.controls > 0).then_some(controls)),
            ("last good", last_good(finding)),
            ("changed", changes(finding)),
            ("meaning", self.meaning_of_cost(finding, cost)),
        ];
        let lines = lines.into_iter().filter_map(|(label, text)| Some((label, text?)));
        let lines = lines.filter(|(_, text)| !text.is_empty()).collect();
        Account { finding, headline: finding.headline(), lines, examples: Vec::new() }
    }

    fn meaning_of_cost(
        &self,
        finding: &Finding,
        Cost { measure, ratio, .. }: &Cost,
    ) -> Option<String> {
        let accept = format!("`muster accept --measure {measure}` takes it as it is now");
        Some(match (finding.class, finding.gate == Some(true)) {
            _ if ratio.is_none() => "a gated measure that is not given proves nothing".to_owned(),
            (Class::Drift, _) if self.change.is_some() => {
                "the base has moved as far, so it is not the change's doing".to_owned()
            }
            (Class::Drift, is_gated) => {
                let cause =
                    "the last good commit has moved as far, so the host is busy or has changed";
                if is_gated { format!("{cause}; {accept}") } else { cause.to_owned() }
            }
            (Class::Cheaper, _) => return None,
            (_, false) => "it does not gate the verdict".to_owned(),
            (Class::Costlier, true) if self.change.is_none() => {
                format!("it gates the verdict; {accept}")
            }
            (_, true) => "it gates the verdict".to_owned(),
        })
    }
}
