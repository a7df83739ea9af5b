//! muster.toml: read, checked and resolved before anything runs.

mod agent;
mod chains;
mod check;
mod document;
mod github;
mod host;
mod included;
mod json_schema;
mod keys;
mod mistake;
mod order;
mod origins;
mod pilot;
mod replay;
mod schedule;
mod source;
mod templates;
#[cfg(test)]
pub mod tests;
mod timetable;
mod validate;
mod variants;
mod verdict;
mod webhook;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use indexmap::{IndexMap, IndexSet};

pub use self::{
    agent::Agent,
    chains::Placed,
    check::{Check, Visit},
    github::GitHub,
    host::{Deploy, Host},
    json_schema::json_schema,
    keys::{Project, Scenario, Suite},
    mistake::{Mistake, Mistakes},
    origins::Origins,
    pilot::{Endpoint, Pilot},
    replay::Replay,
    schedule::Schedule,
    source::Place,
    templates::host_variables,
    validate::is_name,
    variants::{is_named, runner_of, variant_of},
    verdict::{Allowance, Known},
    webhook::{Webhook, WebhookFormat},
};
use self::{
    keys::{MainFile, ScenarioFile},
    source::Source,
};

pub const FILE_NAME: &str = "muster.toml";

/// A config in which every name refers to something and nothing waits for itself.
#[derive(Debug)]
pub struct Config {
    /// The folder of the main file, which its paths are relative to.
    pub folder: PathBuf,
    pub project: Project,
    /// One that has [`variants`] stands here once for each.
    pub hosts: IndexMap<String, Host>,
    pub agents: BTreeMap<String, Agent>,
    /// Each comes after its prerequisites, and otherwise in the order written.
    pub scenarios: IndexMap<String, Placed>,
    pub suites: BTreeMap<String, Suite>,
    pub allowance: Allowance,
    pub known: Vec<Known>,
    pub pilot: Option<Pilot>,
    pub schedules: Vec<Schedule>,
    pub webhook: Option<Webhook>,
    pub github: Option<GitHub>,
    pub replay: Option<Replay>,
    /// The main file, for mistakes that only show later.
    pub place: Place,
    written: IndexMap<String, Written>,
    included: Vec<PathBuf>,
}

/// A scenario as it was written, and where.
#[derive(Debug)]
struct Written {
    scenario: Scenario,
    place: Place,
}

impl Config {
    /// The nearest muster.toml at or above `start`.
    pub fn find(start: &Path) -> Result<PathBuf, Mistake> {
        let mut candidates = start.ancestors().map(|folder| folder.join(FILE_NAME));
        candidates.find(|path| path.is_file()).ok_or_else(|| {
            Mistake::new(
                format!("no {FILE_NAME} in {} or any folder above it", start.display()),
                "write one with `muster init`, or name one with --config",
            )
        })
    }

    pub fn load(path: &Path) -> Result<Self, Mistakes> {
        let source = Source::read(path)?;
        let place = source.root();
        let mut main: MainFile = document::parse(&source)?;
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();

        let mut mistakes = Mistakes::default();
        let mut written: Vec<_> = written_in(std::mem::take(&mut main.scenarios), &place).collect();
        for file in scenario_files(&folder, &main.project, &place, &mut mistakes) {
            if !is_same_file(&file, path) {
                let source = Source::read(&file)?;
                written.extend(written_in(
                    document::parse::<ScenarioFile>(&source)?.scenarios,
                    &source.root(),
                ));
            }
        }
        let included =
            included::read(main.pilot.as_mut(), written.iter_mut(), &place, &mut mistakes);
        mistakes.none()?;

        validate::browsing(&main, &place, &mut mistakes);
        validate::fleet(&main, &place, &mut mistakes);
        validate::agents(&main, &place, &mut mistakes);
        webhook::validate(&main, &place, &mut mistakes);
        github::validate(&main, &place, &mut mistakes);
        let schedules = schedule::read(&main, &place, &mut mistakes);
        main.hosts = variants::expand(&main.hosts);
        let written = validate::scenarios(written, &main, &place, &mut mistakes);
        replay::validate(&main, &place, &mut mistakes);
        validate::known(&main, &written, &place, &mut mistakes);
        mistakes.none()?;
        let scenarios = chains::place(&written, &main)?;
        validate::in_their_chains(&scenarios, &written, &main, &mut mistakes);
        templates::check(&scenarios, &written, &main, &place, &mut mistakes);
        mistakes.none()?;

        let MainFile {
            project,
            mut hosts,
            deploy,
            agents,
            suites,
            verdict: allowance,
            known,
            pilot,
            webhook,
            github,
            replay,
            ..
        } = main;
        for host in hosts.values_mut() {
            host.deploy = host.deploy.or(&deploy);
        }
        Ok(Self {
            folder,
            project,
            hosts,
            agents,
            scenarios,
            suites,
            allowance,
            known,
            pilot,
            schedules,
            webhook,
            github,
            replay,
            place,
            written,
            included,
        })
    }

    /// The variables whose values must not be stored.
    pub fn secrets(&self) -> Vec<String> {
        let listed = self.project.secrets.iter();
        let checks = self.scenarios.values().flat_map(|placed| &placed.scenario.checks);
        let all: IndexSet<&str> =
            (listed.chain(self.agents.values().filter_map(Agent::token_env)).map(String::as_str))
                .chain(self.pilot.iter().flat_map(Pilot::secrets))
                .chain(self.own_secrets())
                .chain(checks.flat_map(Check::secrets))
                .collect();
        all.into_iter().map(Into::into).collect()
    }

    /// The variables that only the coordinator has a use for.
    pub fn own_secrets(&self) -> impl Iterator<Item = &str> {
        let webhook = self.webhook.iter().map(|webhook| &*webhook.url_env);
        webhook.chain(self.github.iter().flat_map(GitHub::secrets))
    }

    /// The files that it would be read from now.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut ignored = Mistakes::default();
        let scenarios = scenario_files(&self.folder, &self.project, &self.place, &mut ignored);
        let main = self.place.file().to_owned();
        [main].into_iter().chain(scenarios).chain(self.included.clone()).collect()
    }

    /// Each host once, whatever its variants.
    pub fn runners(&self) -> IndexMap<&str, &Host> {
        self.hosts.iter().map(|(name, host)| (runner_of(name), host)).collect()
    }

    /// Whether the scenario's failure fails a round. That of a deployment does.
    pub fn gates(&self, scenario: &str) -> bool {
        self.scenarios.get(scenario).is_none_or(|placed| placed.scenario.gate)
    }

    /// The host that has this alias.
    pub fn host_called(&self, alias: &str) -> Option<&str> {
        let mut hosts = self.hosts.iter();
        hosts
            .find(|(_, host)| host.aliases.iter().any(|known| known == alias))
            .map(|(name, _)| &**name)
    }

    /// Where a scenario is written, or else the main file.
    pub fn place_of(&self, scenario: &str) -> &Place {
        self.written.get(scenario).map_or(&self.place, |written| &written.place)
    }
}

impl Suite {
    pub fn includes(&self, scenario: &str) -> bool {
        self.scenarios.iter().any(|pattern| name_matches(pattern, scenario))
    }
}

fn name_matches(pattern: &str, name: &str) -> bool {
    pattern == name || glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(name))
}

fn written_in(scenarios: Vec<Scenario>, file: &Place) -> impl Iterator<Item = Written> + use<> {
    let list = file.key("scenarios");
    (scenarios.into_iter().enumerate())
        .map(move |(index, scenario)| Written { scenario, place: list.index(index) })
}

fn scenario_files(
    folder: &Path,
    project: &Project,
    main: &Place,
    mistakes: &mut Mistakes,
) -> IndexSet<PathBuf> {
    // Editors and macOS leave hidden files such as `._site.toml` beside the real ones.
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let base = PathBuf::from(glob::Pattern::escape(&folder.to_string_lossy()));

    let mut files = IndexSet::new();
    for (index, pattern) in project.scenarios.iter().enumerate() {
        let found: Result<Vec<PathBuf>, String> =
            glob::glob_with(&base.join(pattern).to_string_lossy(), options)
                .map_err(|error| error.msg.to_owned())
                .and_then(|paths| paths.map(|path| path.map_err(|e| e.to_string())).collect());
        let cause = match found {
            Ok(found) if found.is_empty() => "it matches no file".to_owned(),
            Ok(found) => {
                files.extend(found);
                continue;
            }
            Err(cause) => cause,
        };
        mistakes.add(|| {
            main.key("project").key("scenarios").index(index).mistake(
                format!("no scenarios can be read from `{pattern}`: {cause}"),
                "give a pattern relative to this file, such as \"scenarios/*.toml\"",
            )
        });
    }
    files
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
