//! Tells a job's logs from those that its neighbours wrote to the same folder meanwhile.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
};

use muster_protocol::{prose, template::var};
use muster_transcript::Origin;

use crate::scope::Scope;

/// A file that was written during the turn.
pub struct Candidate {
    pub path: PathBuf,
    /// None if it cannot be read as a log.
    pub origin: Option<Origin>,
    pub earlier_turns: usize,
    /// Whether it is in the `subagents` folder of another.
    pub is_beside: bool,
}

/// What marks a log as this job's.
pub struct Signs {
    /// The job's session and marker.
    names: Vec<String>,
    /// Those in which no other job works meanwhile.
    folders: Vec<PathBuf>,
    /// Where this machine's runners keep the folders of all their jobs.
    hosts: PathBuf,
    host_tree: PathBuf,
    prompt: String,
    last_log: Option<PathBuf>,
    has_neighbours: bool,
    /// The prompts of the turns that ran beside this one, and log to the same place.
    rivals: Vec<String>,
}

impl Signs {
    pub fn new(
        scope: &Scope,
        prompt: String,
        last_log: Option<PathBuf>,
        has_neighbours: bool,
    ) -> Self {
        let names =
            [var::SESSION, var::MARKER].into_iter().filter_map(|it| scope.variables.get(it));
        let folders = [&scope.workspace, &scope.scratch, &scope.tree].map(PathBuf::clone);
        Self {
            names: names.map(str::to_owned).collect(),
            folders: folders.into_iter().chain(scope.workspace.canonicalize()).collect(),
            hosts: scope.state.with_file_name(""),
            host_tree: scope.host_tree.clone(),
            prompt: words(&prompt),
            last_log,
            has_neighbours,
            rivals: Vec::new(),
        }
    }

    pub fn among(self, rivals: &[String]) -> Self {
        Self { rivals: rivals.iter().map(|prompt| words(prompt)).collect(), ..self }
    }

    /// The agent's own log and its subagents', among those `written`, which has the latest first.
    /// An error is the reason why there is none.
    pub fn choose(
        &self,
        mut written: Vec<Candidate>,
        pattern: &impl Display,
    ) -> Result<(Candidate, Vec<Candidate>), String> {
        if written.is_empty() {
            return Err(format!("no file matching {pattern} was written during the turn"));
        }
        let Some(own) = self.own(&written) else {
            return Err(format!(
                "it cannot be told which log is this job's, among {} matching {pattern} that changed during the turn; \
                 put {{{{ session }}}} in the log's name, or {{{{ marker }}}} in the prompt",
                prose::count(written.len(), "file"),
            ));
        };
        let own = written.remove(own);

        // Another log with the same prompt is a copy, or a try that the agent gave up.
        let is_its_helper = |it: &Candidate| {
            self.is_surely_ours(it)
                && it.origin.is_some()
                && (it.is_subagent() || !self.is_asked_in(it))
        };
        let mut subagents = Vec::from_iter(written.extract_if(.., |it| is_its_helper(it)));
        loop {
            let has_parent = |it: &mut Candidate| {
                subagents.iter().chain([&own]).any(|parent| it.is_child_of(parent))
            };
            let children = Vec::from_iter(written.extract_if(.., has_parent));
            if children.is_empty() {
                subagents.sort_by(|a, b| a.path.cmp(&b.path));
                return Ok((own, subagents));
            }
            subagents.extend(children);
        }
    }

    fn own(&self, written: &[Candidate]) -> Option<usize> {
        let those = |test: &dyn Fn(&Candidate) -> bool| {
            Vec::from_iter(
                (0..written.len()).filter(|&at| !written[at].is_subagent() && test(&written[at])),
            )
        };
        let sure = those(&|it| self.is_surely_ours(it));
        let rank = |&at: &usize| (written[at].origin.is_none(), !self.is_asked_in(&written[at]));
        if let Some(best) = sure.into_iter().min_by_key(rank) {
            return Some(best);
        }

        // From the best sign to the worst. With two logs that show the same, neither will do.
        let is_alone = !self.has_neighbours;
        let signs: [&dyn Fn(&Candidate) -> bool; 6] = [
            &|it| self.last_log.as_ref() == Some(&it.path),
            &|it| {
                it.prompts().iter().any(|prompt| self.is_named_in(prompt)) && self.is_asked_in(it)
            },
            &|it| it.new_prompts().any(|prompt| prompt == self.prompt),
            &|it| self.is_asked_in(it),
            &|it| is_alone && it.origin.is_some(),
            &|_| is_alone,
        ];
        let showing =
            |sign: &&dyn Fn(&Candidate) -> bool| those(&|it| !self.is_another_jobs(it) && sign(it));
        let [only] = signs.iter().map(showing).find(|found| !found.is_empty())?[..] else {
            return None;
        };
        let log = &written[only];
        // Jobs that write to one file cannot be told apart in it.
        let is_shared = self.has_neighbours && log.new_prompts().count() > 1;
        let fits_as_well = |rival: &String| rival.len() >= self.prompt.len() && log.asks(rival);
        let is_contested =
            self.last_log.as_ref() != Some(&log.path) && self.rivals.iter().any(fits_as_well);
        (!is_shared && !is_contested).then_some(only)
    }

    fn is_surely_ours(&self, log: &Candidate) -> bool {
        let is_inside = |path: &Path| self.folders.iter().any(|folder| path.starts_with(folder));
        is_inside(&log.path)
            || self.is_named_in(&log.path.to_string_lossy())
            || log.origin.as_ref().is_some_and(|Origin { id, cwd, .. }| {
                id.as_ref().is_some_and(|id| self.is_named_in(id))
                    || cwd.as_ref().is_some_and(|cwd| is_inside(cwd.as_ref()))
            })
    }

    fn is_another_jobs(&self, log: &Candidate) -> bool {
        let cwd = log.origin.as_ref().and_then(|origin| origin.cwd.as_ref()).map(Path::new);
        cwd.is_some_and(|cwd| cwd.starts_with(&self.hosts) && !cwd.starts_with(&self.host_tree))
    }

    fn is_named_in(&self, text: &str) -> bool {
        self.names.iter().any(|name| text.contains(name))
    }

    fn is_asked_in(&self, log: &Candidate) -> bool {
        log.asks(&self.prompt)
    }
}

impl Candidate {
    /// An agent may put words of its own around the prompt.
    fn asks(&self, prompt: &str) -> bool {
        self.new_prompts().any(|logged| {
            logged.match_indices(prompt).any(|(at, _)| {
                !logged[..at].ends_with(char::is_alphanumeric)
                    && !logged[at + prompt.len()..].starts_with(char::is_alphanumeric)
            })
        })
    }

    fn is_subagent(&self) -> bool {
        self.is_beside || self.origin.as_ref().is_some_and(|origin| origin.parent.is_some())
    }

    fn is_child_of(&self, other: &Self) -> bool {
        let Some(origin) = &self.origin else { return false };
        let id = other.origin.as_ref().and_then(|origin| origin.id.as_ref());
        (self.is_beside && self.path.starts_with(other.path.with_extension("")))
            || (id.is_some() && origin.parent.as_ref() == id)
    }

    fn prompts(&self) -> &[String] {
        self.origin.as_ref().map_or(&[], |origin| &origin.prompts)
    }

    fn new_prompts(&self) -> impl Iterator<Item = String> {
        self.prompts().iter().skip(self.earlier_turns).map(|prompt| words(prompt))
    }
}

/// Agents trim a prompt, and end its lines as they like.
fn words(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}
