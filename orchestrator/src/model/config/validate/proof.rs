//! Refuses a gating prompt whose pass would prove nothing.

use std::collections::HashSet;

use indexmap::IndexMap;
use muster_protocol::measure;

use crate::model::config::{Check, Mistakes, Place, Placed, Scenario, Written, keys::MainFile};

pub(in crate::model::config) fn proof(
    placed: &IndexMap<String, Placed>,
    written: &IndexMap<String, Written>,
    main: &MainFile,
    file: &Place,
    mistakes: &mut Mistakes,
) {
    // A host that is not required makes no round green, so a check on any other host will do for it.
    let is_required = |host: &str| main.hosts.get(host).is_some_and(|host| host.required);
    let everywhere = unproven(placed.values(), is_required);
    for name in &everywhere {
        mistakes.add_at(
            &written[*name].place.key("prompt"),
            format!("`{name}` would pass whatever the agent did: no check looks at its work, and a guard that does not trip proves nothing"),
            "add a check such as `reply`, `file` or `command`, here or to a later turn that runs on the same hosts; or set `gate = false`",
        );
    }
    for (suite_name, suite) in &main.suites {
        let mut included = HashSet::new();
        for (name, Placed { scenario, .. }) in placed.iter().rev() {
            if suite.includes(name) || included.contains(&**name) {
                included.insert(&**name);
                included.extend(scenario.prerequisites("").map(|(needed, _)| needed));
            }
        }
        let in_suite =
            unproven(placed.values().filter(|it| included.contains(it.name())), is_required);
        for name in in_suite.into_iter().filter(|name| !everywhere.contains(name)) {
            mistakes.add_at(
                &file.key("suites").key(suite_name).key("scenarios"),
                format!("in the suite `{suite_name}`, `{name}` would pass whatever the agent did: the later turn that checks its work is left out"),
                format!("add that turn to the suite, or give `{name}` a check of its own"),
            );
        }
    }
}

/// The gating prompts that neither have a check nor come before a checked step of their chain: on
/// any of their hosts, or on one that `matters`. `scenarios` are in the order in which they run.
pub fn unproven<'a>(
    scenarios: impl DoubleEndedIterator<Item = &'a Placed>,
    matters: impl Fn(&str) -> bool,
) -> Vec<&'a str> {
    let (mut checked, mut unproven) = (HashSet::new(), Vec::new());
    for placed in scenarios.rev().filter(|placed| placed.scenario.gate) {
        let jobs = placed.hosts.iter().map(|host| (&placed.chain, host));
        if is_checked(&placed.scenario) {
            checked.extend(jobs);
            continue;
        }
        let (proven, open): (Vec<_>, Vec<_>) = jobs.partition(|job| checked.contains(job));
        let is_unproven = open.iter().any(|(_, host)| proven.is_empty() || matters(host));
        if is_unproven && !unproven.contains(&placed.name()) {
            unproven.push(placed.name());
        }
    }
    unproven.reverse();
    unproven
}

fn is_checked(Scenario { run, report, checks, .. }: &Scenario) -> bool {
    // An agent that does nothing trips no guard, and passes no limit.
    let is_silent = |check: &Check| match check {
        Check::Measure { name, min, .. } => min.is_none() && measure::BUILT_IN.contains(&&**name),
        check => matches!(check, Check::Guard { .. }),
    };
    run.is_some() || report.is_some() || checks.iter().any(|it| !is_silent(it))
}
