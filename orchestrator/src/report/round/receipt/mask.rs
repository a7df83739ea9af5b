//! Public names for hosts, and short texts with nothing in them that names a machine.

use std::{collections::HashMap, sync::LazyLock};

use indexmap::IndexSet;
use muster_verdict::Labels;
use regex::Regex;

use crate::{model::config::runner_of, report::round::Report};

/// The labels that describe a machine and not whose or where it is, in the order of a name.
const HARDWARE: [&str; 12] = [
    "os", "arch", "cpu", "chip", "gpu", "ram", "memory", "vram", "size", "hardware", "backend",
    "model",
];

/// A word that is or holds a path, a URL, a login, an IP address or a machine's name.
static PRIVATE: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        r"[/\\@]",
        r"\d+\.\d+\.\d+\.\d+",
        r"[0-9a-f]*:[0-9a-f]*:[0-9a-f]*:|\b[0-9a-f]{4}::[0-9a-f]{1,4}\b",
        r"\w\.(local|lan|home|internal|ts\.net|com|net|org)\b",
        r"\.[a-z]+:\d+",
    ]
    .join("|");
    Regex::new(&format!(r"(?i)\S*(?:{shapes})\S*")).expect("a valid pattern")
});

pub(super) struct Mask {
    /// In lower case.
    runners: Vec<String>,
    names: HashMap<String, String>,
    /// What stands for each case's id that is not fit to publish.
    cases: HashMap<String, String>,
}

impl Mask {
    pub fn of(report: &Report) -> Self {
        let left_out = report.left_out.hosts.iter().map(|(name, labels)| (name, labels));
        let hosts = report.hosts.iter().map(|host| (&host.name, &host.labels));
        let mask = Self::new(hosts.chain(left_out).collect());
        let ids: IndexSet<&String> = report.cells.iter().flat_map(|cell| &cell.case).collect();
        let private = ids.into_iter().zip(1..).filter(|(id, _)| mask.text(id) != **id);
        let cases = private.map(|(id, number)| (id.clone(), format!("…{number}"))).collect();
        Self { cases, ..mask }
    }

    fn new(hosts: Vec<(&String, &Labels)>) -> Self {
        let runners = hosts.iter().map(|(name, _)| runner_of(name).to_lowercase()).collect();
        let mut mask = Self { runners, names: HashMap::new(), cases: HashMap::new() };
        let described: Vec<String> =
            hosts.iter().map(|(_, labels)| mask.describe(labels)).collect();
        for (index, ((name, _), public)) in hosts.into_iter().zip(&described).enumerate() {
            let alike = |others: &[String]| others.iter().filter(|other| *other == public).count();
            let public = match alike(&described) {
                1 => public.clone(),
                _ => format!("{public} ({})", alike(&described[..=index])),
            };
            mask.names.insert(name.clone(), public);
        }
        mask
    }

    pub fn name(&self, host: &str) -> String {
        self.names.get(host).cloned().unwrap_or_else(|| "host".into())
    }

    pub fn names(&self, hosts: &[String]) -> Vec<String> {
        hosts.iter().map(|host| self.name(host)).collect()
    }

    pub fn case(&self, id: String) -> String {
        self.cases.get(&id).cloned().unwrap_or(id)
    }

    pub fn cases(&self, ids: Vec<String>) -> Vec<String> {
        ids.into_iter().map(|id| self.case(id)).collect()
    }

    pub fn labels(&self, labels: &Labels) -> Labels {
        // A model's name often has a slash in it, and a path to one starts with it.
        let public = |value: &str| {
            let value = if value.starts_with(['/', '~']) {
                value.into()
            } else {
                value.replacen('/', "-", 1)
            };
            (self.text(&value) == value).then_some(value)
        };
        let hardware = labels.iter().filter(|(label, _)| HARDWARE.contains(&label.as_str()));
        hardware.filter_map(|(label, value)| Some((label.clone(), public(value)?))).collect()
    }

    pub fn texts(&self, texts: &[String]) -> Vec<String> {
        texts.iter().map(|text| self.text(text)).collect()
    }

    fn text(&self, text: &str) -> String {
        let names_host = |word: &str| {
            let word = word.to_lowercase();
            let is_edge = |c: Option<char>| !c.is_some_and(char::is_alphanumeric);
            self.runners.iter().flat_map(|name| word.match_indices(name.as_str())).any(
                |(at, name)| {
                    is_edge(word[..at].chars().next_back())
                        && is_edge(word[at + name.len()..].chars().next())
                },
            )
        };
        let text = PRIVATE.replace_all(text, "…");
        text.split(' ')
            .map(|word| if names_host(word) { "…" } else { word })
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn describe(&self, labels: &Labels) -> String {
        let labels = self.labels(labels);
        let values: Vec<&str> =
            HARDWARE.iter().filter_map(|label| Some(&**labels.get(*label)?)).collect();
        if values.is_empty() { "host".into() } else { values.join(" ") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mask(hosts: &[(&str, &[(&str, &str)])]) -> Mask {
        let labels =
            |pairs: &[(&str, &str)]| pairs.iter().map(|&(k, v)| (k.into(), v.into())).collect();
        let hosts: Vec<(String, Labels)> =
            hosts.iter().map(|(name, pairs)| ((*name).into(), labels(pairs))).collect();
        Mask::new(hosts.iter().map(|(name, labels)| (name, labels)).collect())
    }

    #[test]
    fn a_host_is_called_by_its_hardware_and_never_by_a_label_that_gives_it_away() {
        let mask = mask(&[
            ("den", &[("os", "linux"), ("owner", "ann"), ("model", "qwen/9b")]),
            (
                "attic/big",
                &[("os", "linux"), ("hardware", "Attic-PC"), ("model", "/home/ann/a.gguf")],
            ),
            ("shed", &[("os", "linux"), ("gpu", "10.0.0.7")]),
            ("bare", &[]),
        ]);
        let names = ["den", "attic/big", "shed", "bare"].map(|host| mask.name(host));
        assert_eq!(names, ["linux qwen-9b", "linux (1)", "linux (2)", "host"]);
    }

    #[test]
    fn a_tests_name_loses_its_paths_addresses_and_hosts() {
        let text = r"garden on den: C:\Users\ann ann@den fe80::1:2 nas.local 10.0.0.7:80 fd00::7 pc.ann.org a::b";
        assert_eq!(mask(&[("den", &[])]).text(text), "garden on … … … … … … … … a::b");
    }
}
