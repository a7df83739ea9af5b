//! Makes sure that every placeholder will have a value, on every host where it is used.

mod agent;

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use muster_protocol::{
    requirement::Requirement,
    template::{Template, Variables, var},
};

use super::{
    Agent, Check, Host, Mistakes, Origins, Place, Placed, Scenario, Visit, Written, cases::Uses,
    keys::MainFile, mistake::choose_from, runner_of, variant_of,
};

const EVERYWHERE: [&str; 7] =
    [var::MARKER, var::SESSION, var::COMMIT, var::ROUND, var::SCENARIO, var::ATTEMPT, var::HOST];

/// The variables that a template has besides [`EVERYWHERE`] and its host's own.
type Extra = &'static [&'static str];
const NO_FOLDERS: Extra = &[];
const FOLDERS: Extra = &[var::TREE, var::WORKSPACE];
const ON_RUNNER: Extra = &[var::TREE, var::WORKSPACE, var::MODEL_URL];
const WITH_SCRATCH: Extra = &[var::TREE, var::WORKSPACE, var::MODEL_URL, var::SCRATCH];
const ARGUMENTS: Extra = &[var::TREE, var::WORKSPACE, var::MODEL_URL, var::SCRATCH, var::PROMPT];

pub fn host_variables(name: &str, host: &Host) -> Variables {
    let labels = host.labels.iter().map(|(name, value)| (format!("{}{name}", var::LABELS), value));
    let vars = host.vars.iter().map(|(name, value)| (format!("{}{name}", var::VARS), value));
    let named = Variables::default().with(var::HOST, runner_of(name));
    let named = named.with(var::VARIANT, variant_of(name).unwrap_or_default());
    labels.chain(vars).fold(named, |all, (name, value)| all.with(name, value))
}

/// Gives what each task set does with its cases.
pub(super) fn check<'a>(
    placed: &'a IndexMap<String, Placed>,
    written: &IndexMap<String, Written>,
    main: &MainFile,
    file: &Place,
    mistakes: &mut Mistakes,
) -> HashMap<&'a str, Uses> {
    let agent_of = |one: &Placed| one.agent.as_ref().map(|name| &main.agents[name]);
    let sets = placed.iter().filter(|(_, one)| one.scenario.cases.is_some());
    let mut uses: HashMap<_, _> =
        sets.map(|(name, one)| (&**name, Uses::new(agent_of(one)))).collect();
    let tapped = placed.values().filter(|one| agent_of(one).and_then(Agent::tap).is_some());
    let tapped: HashSet<&String> = tapped.map(|one| &one.chain).collect();
    let mut reported = HashSet::new();
    for (name, host) in &main.hosts {
        let values = host_variables(name, host);
        let origins = &main.project.origins;
        let mut scope = Scope {
            host: name,
            values,
            origins,
            has_tap: false,
            uses: None,
            reported: &mut reported,
            mistakes,
        };
        scope.host(host, main, file);
        for (scenario, one) in placed.iter().filter(|(_, one)| one.runs_on(name)) {
            let agent =
                one.agent.as_ref().map(|name| (&main.agents[name], file.key("agents").key(name)));
            scope.has_tap = tapped.contains(&one.chain);
            scope.uses = uses.remove(&**scenario);
            scope.scenario(&one.scenario, &written[scenario].place);
            if let Some((agent, place)) = &agent {
                scope.command(agent, place);
            }
            uses.extend(scope.uses.take().map(|noted| (&**scenario, noted)));
            if let Some((agent, place)) = &agent {
                scope.agent(agent, place);
            }
        }
    }
    uses
}

/// The templates that are used on one host.
struct Scope<'a> {
    host: &'a str,
    values: Variables,
    origins: &'a Origins,
    /// Whether the templates are those of a chain whose agent has an `upstream`.
    has_tap: bool,
    /// Set while the templates are those of a task set.
    uses: Option<Uses>,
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

    fn scenario(&mut self, scenario: &Scenario, place: &Place) {
        self.each(&scenario.run, ON_RUNNER, place, "run");
        self.each(&scenario.prompt, ON_RUNNER, place, "prompt");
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
            Check::Command { run, report, .. } => {
                self.each([run], ON_RUNNER, place, "run");
                self.each(report, FOLDERS, place, "report");
            }
            Check::Rubric { criteria, .. } => self.each(criteria, NO_FOLDERS, place, "criteria"),
            Check::Guard { .. } | Check::Tools { .. } | Check::Measure { .. } => {}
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
        let url = url.as_ref().and_then(|url| url.render(&self.values).ok());
        if let Some(Err((message, remedy))) = url.map(|url| self.origins.admit(&url)) {
            self.report(place, "url", message, remedy);
        }
        for step in setup {
            self.texts(step.clone().texts_mut(), place, "setup");
        }
    }

    /// For templates that are held as plain strings.
    fn texts(
        &mut self,
        texts: impl IntoIterator<Item: AsRef<str>>,
        table: &Place,
        key: &'static str,
    ) {
        let templates: Vec<Template> = texts.into_iter().map(|text| text.as_ref().into()).collect();
        self.each(&templates, NO_FOLDERS, table, key);
    }

    fn each<'t>(
        &mut self,
        templates: impl IntoIterator<Item = &'t Template>,
        extra: Extra,
        table: &Place,
        key: &'static str,
    ) {
        let templates: Vec<&Template> = templates.into_iter().collect();
        for name in templates.iter().filter_map(|template| template.malformed_placeholder()) {
            let message = format!("the placeholder for `{name}` is not well formed");
            self.report(table, key, message, format!("write just `{{{{ {name} }}}}`"));
        }
        for template in &templates {
            self.case(template, table, key);
        }
        let names = templates.into_iter().flat_map(Template::variables);
        for name in names.filter(|name| !name.starts_with(var::CASE)) {
            let has_tap = self.has_tap;
            let known = EVERYWHERE.iter().chain(extra).copied();
            let known = known.filter(|&name| has_tap || name != var::MODEL_URL);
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
                None if name == var::MODEL_URL && extra.contains(&name) => (
                    format!("`{key}` needs a model server, and no `upstream` names one"),
                    if key == "url" {
                        "give the agent a `url` or an `upstream`"
                    } else {
                        "give the agent of its chain an `upstream`"
                    }
                    .into(),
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

    fn case(&mut self, template: &Template, table: &Place, key: &'static str) {
        let is_of_case = |name: &&str| name.starts_with(var::CASE);
        let Some(name) = template.variables().find(is_of_case) else { return };
        let Some(uses) = &mut self.uses else {
            let message = format!("`{{{{ {name} }}}}` has no value in this `{key}`");
            let remedy = "use it in a scenario that has `cases`, or in the `command` of an agent \
                          that only such scenarios have";
            return self.report(table, key, message, remedy.into());
        };
        uses.note(key, template);
        // Bash evaluates a variable there as an expression, which can run commands.
        let sums =
            template.as_str().split("$((").skip(1).filter_map(|rest| rest.split("))").next());
        if key == "run"
            && sums.map(Template::from).any(|sum| sum.variables().any(|it| is_of_case(&it)))
        {
            let message = "inside `$(( ))`, a shell may run a case's text".to_owned();
            let remedy = "use `expr`, as in `expr {{ case.a }} + {{ case.b }}`";
            self.report(table, key, message, remedy.into());
        }
    }

    fn report(&mut self, table: &Place, key: &str, message: String, remedy: String) {
        if self.reported.insert(message.clone()) {
            self.mistakes.add_at(&table.key(key), message, remedy);
        }
    }
}
