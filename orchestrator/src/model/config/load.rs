//! Finds the config's files, and takes them through each stage of reading and checking.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::{
    Config, FILE_NAME, Mistake, Mistakes, Place, Project, Scenario, Written, cases, chains,
    check_files, document, github, included, is_same_file,
    keys::{MainFile, ScenarioFile},
    local_copies,
    patterns::paths_matching,
    replay, schedule,
    source::Source,
    templates, validate, variants, webhook,
};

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
        let mut mistakes = Mistakes::default();
        let mut written: Vec<_> = written_in(std::mem::take(&mut main.scenarios), &place).collect();
        for file in scenario_files(&main.project, &place, &mut mistakes) {
            if !is_same_file(&file, path) {
                let source = Source::read(&file)?;
                let ScenarioFile { scenarios } = document::parse(&source)?;
                written.extend(written_in(scenarios, &source.root()));
            }
        }
        let mut included = included::read(&mut main, written.iter_mut(), &place, &mut mistakes);
        let local_copies =
            local_copies::read(&main.project.local_copies, &place, &mut included, &mut mistakes);
        mistakes.none()?;

        validate::browsing(&main, &place, &mut mistakes);
        validate::fleet(&main, &place, &mut mistakes);
        validate::agents(&main, &place, &mut mistakes);
        validate::measures(&main, &place, &mut mistakes);
        webhook::validate(&main, &place, &mut mistakes);
        github::validate(&main, &place, &mut mistakes);
        let schedules = schedule::read(&main, &place, &mut mistakes);
        main.hosts = variants::expand(&main.hosts);
        let written = validate::scenarios(written, &main, &place, &mut mistakes);
        replay::validate(&main, &place, &mut mistakes);
        validate::known(&main, &written, &place, &mut mistakes);
        mistakes.none()?;
        let placed = chains::place(&written, &main)?;
        validate::in_their_chains(&placed, &written, &main, &mut mistakes);
        validate::sets(&placed, &written, &mut mistakes);
        validate::proof(&placed, &written, &main, &place, &mut mistakes);
        let uses = templates::check(&placed, &written, &main, &place, &mut mistakes);
        mistakes.none()?;
        let (mut scenarios, mut case_files) = cases::expand(&placed, &written, &uses)?;
        let repository = place.beside(&main.project.repo);
        check_files::find(&mut scenarios, &written, &repository, &mut case_files)?;

        for host in main.hosts.values_mut() {
            host.deploy = host.deploy.or(&main.deploy);
        }
        Ok(Self {
            folder: path.parent().unwrap_or(Path::new("")).to_owned(),
            project: main.project,
            hosts: main.hosts,
            agents: main.agents,
            scenarios,
            suites: main.suites,
            allowance: main.verdict,
            measures: main.measures,
            known: main.known,
            grader: main.grader.or(main.pilot.as_ref().map(Into::into)),
            pilot: main.pilot,
            local_copies,
            schedules,
            webhook: main.webhook,
            github: main.github,
            replay: main.replay,
            place,
            written,
            included,
            case_files,
        })
    }

    /// The files that it would be read from now.
    pub fn files(&self) -> Vec<PathBuf> {
        let scenarios = scenario_files(&self.project, &self.place, &mut Mistakes::default());
        let main = self.place.file().to_owned();
        let named = self.included.iter().cloned().chain(self.case_files.now());
        [main].into_iter().chain(scenarios).chain(named).collect()
    }
}

fn written_in(scenarios: Vec<Scenario>, file: &Place) -> impl Iterator<Item = Written> + use<> {
    let list = file.key("scenarios");
    (scenarios.into_iter().enumerate())
        .map(move |(index, scenario)| Written { scenario, place: list.index(index) })
}

fn scenario_files(project: &Project, main: &Place, mistakes: &mut Mistakes) -> IndexSet<PathBuf> {
    let mut files = IndexSet::new();
    for (index, pattern) in project.scenarios.iter().enumerate() {
        let cause = match paths_matching(&main.pattern_beside(pattern)) {
            Ok(found) if found.is_empty() => "it matches no file".to_owned(),
            Ok(found) => {
                files.extend(found);
                continue;
            }
            Err(cause) => cause,
        };
        mistakes.add_at(
            &main.key("project").key("scenarios").index(index),
            format!("no scenarios can be read from `{pattern}`: {cause}"),
            "give a pattern relative to this file, such as \"scenarios/*.toml\"",
        );
    }
    files
}
