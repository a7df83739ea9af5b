//! The simulated workspace as real files, for a guard that looks at the disk.
//!
//! It stands at the logged path below a temporary folder. That folder is put before the logged path
//! in what the guard is told, and taken out of what it says, so two guards' words can be compared.

use std::{fs, io, path::PathBuf};

use muster_guard::{Listing, Role};
use muster_protocol::prose::for_each_text;
use muster_transcript::without_lone_surrogates;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Program, protocol::CallResult};
use crate::{
    fixture::edit,
    play::Receipt,
    recording::{Entry, Logged, Recording, Shape},
    workspace::{Simulated, made_files},
};

/// Stands in for a logged path that this machine cannot have.
const FALLBACK_ROOT: &str = "/workspace";

const MAX_ROOT_BYTES: usize = 200;

pub(super) struct Scratch {
    folder: TempDir,
    /// The workspace's path in the log. Empty if there is none.
    logged: String,
    workspace: String,
    /// Only to resolve paths.
    paths: Listing,
    /// Paths that differ from run to run, and what stands for each.
    stand_ins: Vec<(String, String)>,
}

impl Scratch {
    pub fn new(recording: &Recording, program: &Program) -> io::Result<Self> {
        let folder = TempDir::with_prefix("muster-guard-")?;
        let real = |path: &std::path::Path| path.canonicalize().map(|it| it.display().to_string());
        let top = real(folder.path())?;

        let logged = recording.root().trim_end_matches(['/', '\\']);
        let is_plain =
            |part: &str| !matches!(part, "" | "." | "..") && !part.contains(['\0', '\\']);
        let is_usable = logged.len() <= MAX_ROOT_BYTES
            && logged.strip_prefix('/').is_some_and(|below| below.split('/').all(is_plain));
        let root = if is_usable { logged } else { FALLBACK_ROOT };
        let workspace = format!("{top}/root{root}");
        fs::create_dir_all(&workspace)?;
        fs::create_dir(folder.path().join("tmp"))?;

        let mut stand_ins = vec![
            (format!("{top}/root"), String::new()),
            (format!("{top}/tmp"), "$TMPDIR".into()),
            (real(program.own.path())?, "$ADAPTERS".into()),
        ];
        if let Some(tree) = &program.tree {
            stand_ins.push((tree.path().display().to_string(), "$TREE".into()));
        }
        let logged = if is_usable { logged.to_owned() } else { String::new() };
        let paths = Listing::new(recording.root());
        let scratch = Self { folder, logged, workspace, paths, stand_ins };
        scratch.add(&recording.found);
        Ok(scratch)
    }

    pub fn workspace(&self) -> &str {
        &self.workspace
    }

    pub fn temporary(&self) -> PathBuf {
        self.folder.path().join("tmp")
    }

    /// A text of the log's, for the guard.
    pub fn relocate(&self, text: &str) -> String {
        if self.logged.is_empty() {
            return text.to_owned();
        }
        let is_in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
        let (mut moved, mut done) = (String::new(), 0);
        for (start, path) in text.match_indices(&self.logged) {
            let end = start + path.len();
            if !text[..start].ends_with(is_in_name) && !text[end..].starts_with(is_in_name) {
                moved.extend([&text[done..start], &self.workspace]);
                done = end;
            }
        }
        moved + &text[done..]
    }

    pub fn relocate_all(&self, value: &mut Value) {
        for_each_text(value, &mut |text| *text = self.relocate(text));
    }

    /// A text of the guard's, for a report.
    pub fn conceal(&self, text: &str) -> String {
        self.stand_ins.iter().fold(text.to_owned(), |text, (path, name)| text.replace(path, name))
    }

    /// Leaves the files as the call does, and gives what the guard is told of it, if it has a result.
    pub fn run(&self, call: &Logged, arguments: &Value, receipt: Receipt) -> Option<CallResult> {
        let outcome = receipt.result(call)?;
        if outcome == "succeeded" {
            self.change(call.role, arguments);
        }
        if !matches!(receipt, Receipt::Refused(_)) {
            self.add(&call.leaves);
        }

        let error = |text: String| {
            (text.clone(), json!({"status": "error", "tool": call.whole.call.tool, "error": text}))
        };
        let mut is_error = matches!(outcome, "failed" | "refused");
        let (text, mut details) = match receipt {
            Receipt::Logged => {
                let result = call.whole.returned();
                is_error = result.is_error;
                let details = without_lone_surrogates(&result.details).parse();
                (result.text(), details.unwrap_or_default())
            }
            Receipt::Refused(reason) => (reason.to_owned(), json!({"status": "blocked"})),
            Receipt::Simulated(Simulated::Done(place)) => self.success(call.role, arguments, place),
            Receipt::Simulated(Simulated::Missing(path)) => {
                error(format!("ENOENT: no such file or directory: {path}"))
            }
            Receipt::Simulated(Simulated::Outside(path)) => {
                error(format!("Path escapes sandbox root: {path}"))
            }
            Receipt::Simulated(Simulated::Unknown) => (String::new(), Value::Null),
        };
        self.relocate_all(&mut details);
        let simulated = matches!(receipt, Receipt::Simulated(_));
        Some(CallResult { outcome, text: self.relocate(&text), details, is_error, simulated })
    }

    fn success(&self, role: Role, arguments: &Value, place: &str) -> (String, Value) {
        match role {
            Role::Write => {
                let bytes = arguments["content"].as_str().unwrap_or_default().len();
                (format!("Successfully wrote {bytes} bytes to {place}"), Value::Null)
            }
            Role::Read => (self.contents(place), Value::Null),
            Role::Exec => (self.contents(place), json!({"status": "completed", "exitCode": 0})),
            Role::Preview => {
                let details = json!({"status": "succeeded", "relativeDirectory": place});
                (format!("Published {place}"), details)
            }
            _ => (format!("Changed {place}"), Value::Null),
        }
    }

    /// A file's text, or a folder's names.
    fn contents(&self, place: &str) -> String {
        let Some(path) = self.path(place) else { return String::new() };
        fs::read_to_string(&path).unwrap_or_else(|_| {
            let entries = fs::read_dir(&path).into_iter().flatten().flatten();
            let mut names: Vec<_> =
                entries.map(|it| it.file_name().display().to_string()).collect();
            names.sort();
            names.join("\n")
        })
    }

    fn change(&self, role: Role, arguments: &Value) {
        for path in made_files(role, arguments) {
            self.write(path, arguments["content"].as_str().unwrap_or_default());
        }
        if let (Role::Edit, Some((_, path))) = (role, role.place(arguments)) {
            let text = self.contents(path);
            self.write(path, &edit::apply(&text, arguments).unwrap_or(text));
        }
    }

    fn add(&self, entries: &[Entry]) {
        for Entry { path, shape } in entries {
            let Some(absent) = self.path(path).filter(|path| !path.exists()) else { continue };
            match shape {
                Shape::Folder => drop(fs::create_dir_all(absent)),
                Shape::File => self.write(path, ""),
                Shape::Text(text) => self.write(path, text),
                Shape::Read(call) => self.write(path, &call.returned().text()),
            }
        }
    }

    /// A log can name what no disk takes, such as a file below a file. The guard then finds nothing.
    fn write(&self, path: &str, content: &str) {
        let Some(path) = self.path(path) else { return };
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).ok();
        }
        fs::write(path, content).ok();
    }

    /// Never outside the workspace, whatever the log says.
    fn path(&self, spelled: &str) -> Option<PathBuf> {
        Some(format!("{}/{}", self.workspace, self.paths.relative(spelled)?).into())
    }
}
