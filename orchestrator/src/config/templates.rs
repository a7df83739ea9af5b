//! Makes sure that every placeholder will have a value, on every host where it is used.

use std::collections::HashSet;

use indexmap::IndexMap;
use muster_protocol::{
    requirement::Requirement,
    template::{Template, Variables, var},
};

use super::{
    Agent, Check, Host, Mistakes, Origins, Place, Placed, Scenario, Visit, Written, keys::MainFile,
    mistake::choose_from, runner_of, variant_of,
};

const EVERYWHERE: [&str; 7] =
    [var::MARKER, var::SESSION, var::COMMIT, var::ROUND, var::SCENARIO, var::ATTEMPT, var::HOST];

/// The variables that a template has besides [`EVERYWHERE`] and its host's own.
type Extra = &'static [&'static str];
const NO_FOLDERS: Extra = &[];
const FOLDERS: Extra = &[var::TREE, var::WORKSPACE];
const ARGUMENTS: Extra = &[var::TREE, var::WORKSPACE, var::PROMPT];

pub fn host_variables(name: &str, host: &Host) -> Variables {
    let labels = host.labels.iter().map(|(name, value)| (format!("{}{name}", var::LABELS), value));
    let vars = host.vars.iter().map(|(name, value)| (format!("{}{name}", var::VARS), value));
    let named = Variables::default().with(var::HOST, runner_of(name));
    let named = named.with(var::VARIANT, variant_of(name).unwrap_or_default());
    labels.chain(vars).fold(named, |all, (name, value)| all.with(name, value))
}

pub(super) fn check(
    placed: &IndexMap<String, Placed>,
    written: &IndexMap<String, Written>,
    main: &MainFile,
    file: &Place,
    mistakes: &mut Mistakes,
) {
    let mut reported = HashSet::new();
    for (name, host) in &main.hosts {
        let values = host_variables(name, host);
        let origins = &main.project.origins;
        let mut scope = Scope { host: name, values, origins, reported: &mut reported, mistakes };
        scope.host(host, main, file);
        for (scenario, one) in placed.iter().filter(|(_, one)| one.runs_on(name)) {
            scope.scenario(&one.scenario, &written[scenario].place);
            if let Some(agent) = &one.agent {
                scope.agent(&main.agents[agent], &file.key("agents").key(agent));
            }
        }
    }
}

/// The templates that are used on one host.
struct Scope<'a> {
    host: &'a str,
    values: Variables,
    origins: &'a Origins,
    /// So that a mistake is not repeated for each host and scenario.
    reported: &'a mut HashSet<String>,
    mistakes: &'a mut Mistakes,
}

impl Scope<'_> {
    fn host(&mut self, host: &Host, main: &MainFile, file: &Place) {
        let place = file.key("hosts").key(runner_of(self.host));
        let variant = variant_of(self.host).map(|name| place.key("variants").key(name));
        self.each(&host.activate, FOLDERS, variant.as_ref().unwrap_or(&place), "activate");
        self.each(&host.health, FOLDERS, &place, "health");
        self.each(&host.lock_file, NO_FOLDERS, &place, "lock_file");
        for (key, own, shared) in [
            ("run", &host.deploy.run, &main.deploy.run),
            ("verify", &host.deploy.verify, &main.deploy.verify),
            ("teardown", &host.deploy.teardown, &main.deploy.teardown),
        ] {
            let (template, table) = if own.is_some() { (own, &place) } else { (shared, file) };
            self.each(template, FOLDERS, &table.key("deploy"), key);
        }
    }

    fn agent(&mut self, agent: &Agent, place: &Place) {
        self.each(agent.workspace(), &[var::TREE], place, "workspace");
        self.each(agent.restart(), FOLDERS, place, "restart");
        match agent {
            Agent::Openclaw { url, state_dir, .. } => {
                self.url(url, place, "give the gateway's address, such as http://127.0.0.1:18789");
                self.each([state_dir], FOLDERS, place, "state_dir");
            }
            Agent::OdsPortal { url, state_dir, .. } => {
                self.url(url, place, "give the dashboard's API, such as http://127.0.0.1:3002");
                self.each([state_dir], FOLDERS, place, "state_dir");
            }
            Agent::Command { command, resume, logs, .. } => {
                self.each(command, ARGUMENTS, place, "command");
                self.each(resume.iter().flatten(), ARGUMENTS, place, "resume");
                self.each(logs, FOLDERS, place, "logs");
            }
            Agent::Model { url, model, instructions, guard, .. } => {
                self.url(url, place, "give the server's address, such as http://127.0.0.1:8080/v1");
                self.each([model], NO_FOLDERS, place, "model");
                self.each(instructions, NO_FOLDERS, place, "instructions");
                self.each(guard, NO_FOLDERS, place, "guard");
            }
        }
    }

    fn url(&mut self, url: &Template, table: &Place, remedy: &str) {
        self.each([url], NO_FOLDERS, table, "url");
        if let Ok(url) = url.render(&self.values)
            && !["http://", "https://"].iter().any(|scheme| url.starts_with(scheme))
        {
            self.report(table, "url", format!("`{url}` is not an HTTP URL"), remedy.into());
        }
    }

    fn scenario(&mut self, scenario: &Scenario, place: &Place) {
        self.each(&scenario.run, FOLDERS, place, "run");
        self.each(&scenario.prompt, FOLDERS, place, "prompt");
        self.each(&scenario.report, FOLDERS, place, "report");
        self.each(&scenario.workspace_from, NO_FOLDERS, place, "workspace_from");
        for (index, check) in scenario.checks.iter().enumerate() {
            self.check(check, &place.key("checks").index(index));
        }
    }

    fn check(&mut self, check: &Check, place: &Place) {
        match check {
            Check::Browser { steps, requirement, .. } => {
                for (index, step) in steps.iter().enumerate() {
                    self.texts(step.clone().texts_mut(), &place.key("steps").index(index), "step");
                }
                if let Some(Requirement { item, control, .. }) = requirement {
                    self.texts([item, control], place, "requirement");
                }
            }
            Check::Journey { goal, .. } => self.each([goal], NO_FOLDERS, place, "goal"),
            Check::Reply { contains, excludes, matches }
            | Check::File { contains, excludes, matches, .. } => {
                self.each(contains, NO_FOLDERS, place, "contains");
                self.each(excludes, NO_FOLDERS, place, "excludes");
                self.each(matches, NO_FOLDERS, place, "matches");
            }
            Check::Command { run } => self.each([run], FOLDERS, place, "run"),
            Check::Guard { .. } | Check::Tools { .. } => {}
        }
        if let Check::File { path, .. } = check {
            self.each([path], NO_FOLDERS, place, "path");
        }
        if let Some(visit) = check.visit() {
            self.visit(visit, place);
        }
    }

    fn visit(&mut self, Visit { site, url, setup, .. }: Visit, place: &Place) {
        self.each(site, NO_FOLDERS, place, "site");
        self.each(url, NO_FOLDERS, place, "url");
        // One that depends on the job can be checked only when the job is graded.
        let url = url.and_then(|url| url.render(&self.values).ok());
        if let Some(Err((message, remedy))) = url.map(|url| self.origins.admit(&url)) {
            self.report(place, "url", message, remedy);
        }
        for step in setup {
            self.texts(step.clone().texts_mut(), place, "setup");
        }
    }

    /// For templates that are held as plain strings.
    fn texts(&mut self, texts: impl IntoIterator<Item: AsRef<str>>, table: &Place, key: &str) {
        let templates: Vec<Template> = texts.into_iter().map(|text| text.as_ref().into()).collect();
        self.each(&templates, NO_FOLDERS, table, key);
    }

    fn each<'t>(
        &mut self,
        templates: impl IntoIterator<Item = &'t Template>,
        extra: Extra,
        table: &Place,
        key: &str,
    ) {
        let templates: Vec<&Template> = templates.into_iter().collect();
        for name in templates.iter().filter_map(|template| template.malformed_placeholder()) {
            let message = format!("the placeholder for `{name}` is not well formed");
            self.report(table, key, message, format!("write just `{{{{ {name} }}}}`"));
        }
        for name in templates.into_iter().flat_map(Template::variables) {
            let known = EVERYWHERE.iter().chain(extra).copied();
            if self.values.get(name).is_some() || known.clone().any(|known| known == name) {
                continue;
            }
            let host = self.host;
            let of_host = [("labels", var::LABELS), ("vars", var::VARS)]
                .into_iter()
                .find_map(|(table, prefix)| Some((table, name.strip_prefix(prefix)?)));
            let (message, remedy) = match of_host {
                Some((table, entry)) => (
                    format!("`{{{{ {name} }}}}` has no value on `{host}`"),
                    format!("add `{entry}` to `hosts.{}.{table}`", host.replace('/', ".variants.")),
                ),
                None => (
                    format!("`{{{{ {name} }}}}` is not a variable of `{key}`"),
                    choose_from(name, known.chain(self.values.names()))
                        + " (for the braces themselves, write {{ \"{{\" }})",
                ),
            };
            self.report(table, key, message, remedy);
        }
    }

    fn report(&mut self, table: &Place, key: &str, message: String, remedy: String) {
        if self.reported.insert(message.clone()) {
            self.mistakes.add(|| table.key(key).mistake(message, remedy));
        }
    }
}
