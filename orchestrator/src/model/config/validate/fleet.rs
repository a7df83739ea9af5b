//! Mistakes in the project and its hosts.

use std::{collections::HashSet, ops::RangeInclusive, time::Duration};

use muster_protocol::template::{environment_name, var};

use super::DURATIONS;
use crate::model::config::{Deploy, Host, Mistakes, Place, keys::MainFile};

const LEASES: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_hours(24);

pub(in crate::model::config) fn fleet(main: &MainFile, file: &Place, mistakes: &mut Mistakes) {
    mistakes.require_name(&main.project.name, &file.key("project").key("name"));
    for (index, name) in main.project.secrets.iter().enumerate() {
        mistakes.require_variable(name, &file.key("project").key("secrets").index(index));
    }
    let mut names: HashSet<String> = main.hosts.keys().cloned().collect();
    deploy(&main.deploy, &file.key("deploy"), mistakes);
    for (name, one) in &main.hosts {
        let place = file.key("hosts").key(name);
        mistakes.require_name(name, &place);
        mistakes.require_within(&LEASES, one.lease, &place.key("lease"));
        mistakes.require_cache(&one.cache, &place);
        mistakes.require_within(&DURATIONS, one.max_wait(), &place.key("max_wait"));
        deploy(&one.deploy, &place.key("deploy"), mistakes);
        own_names(one, &mut names, &place, mistakes);

        let merged = one.deploy.or(&main.deploy);
        for (key, own, any) in [
            ("verify", &one.deploy.verify, &merged.verify),
            ("teardown", &one.deploy.teardown, &merged.teardown),
        ] {
            mistakes.require(
                merged.run.is_some() || any.is_none(),
                &if own.is_some() { place.key("deploy") } else { file.key("deploy") },
                &format!("`{name}` has a `deploy.{key}` but no `deploy.run`"),
                "add the command that installs the commit as `run`",
            );
        }

        mistakes.require(
            one.variants.is_empty() || one.aliases.is_empty(),
            &place.key("aliases"),
            &format!("`{name}` has variants, and ingested history belongs to one of them"),
            "move `aliases` to that variant",
        );
        for (name, variant) in &one.variants {
            let place = place.key("variants").key(name);
            mistakes.require_name(name, &place);
            own_names(&variant.of(one), &mut names, &place, mistakes);
        }
    }
}

/// The aliases, labels and vars of a host or variant. `hosts` are the names taken so far.
fn own_names(host: &Host, hosts: &mut HashSet<String>, place: &Place, mistakes: &mut Mistakes) {
    for (index, alias) in host.aliases.iter().enumerate() {
        let (place, message) =
            (place.key("aliases").index(index), format!("`{alias}` already names a host"));
        mistakes.require(hosts.insert(alias.clone()), &place, &message, "remove it");
    }
    for (key, prefix, values) in
        [("labels", var::LABELS, &host.labels), ("vars", var::VARS, &host.vars)]
    {
        let mut taken = HashSet::new();
        for name in values.keys() {
            let place = place.key(key).key(name);
            let variable = environment_name(&format!("{prefix}{name}"));
            let message = format!("`{name}` and another name here would both become {variable}");
            mistakes.require_name(name, &place);
            mistakes.require(taken.insert(variable), &place, &message, "rename one of them");
        }
    }
}

fn deploy(deploy: &Deploy, place: &Place, mistakes: &mut Mistakes) {
    if let Some(timeout) = deploy.timeout {
        mistakes.require_within(&DURATIONS, timeout, &place.key("timeout"));
    }
}
