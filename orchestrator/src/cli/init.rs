//! `muster init`.

use std::{
    fs::File,
    io::{self, Write},
    path::{self, Path},
};

use serde_json::json;

use super::{Global, exit::Exit, output};
use crate::{
    git::{self, git},
    model::config::{self, Config, Mistake},
    ops::{Error, Result},
};

/// The first of these files that the repository has gives the command for its tests. Each comes
/// with text that it must hold.
const TEST_COMMANDS: [(&str, &str, &str); 6] = [
    ("Makefile", "\ntest:", "make test"),
    ("Cargo.toml", "", "cargo test"),
    ("go.mod", "", "go test ./..."),
    ("package.json", "\"test\"", "npm install && npm test"),
    ("pytest.ini", "", "python3 -m pytest"),
    ("pyproject.toml", "pytest", "python3 -m pytest"),
];

pub(super) fn run(global: &Global) -> Result<Exit> {
    let path = global.config.as_deref().unwrap_or(Path::new(config::FILE_NAME));
    let path = path::absolute(path).map_err(Error::io("find the current folder"))?;
    let folder = path.parent().unwrap_or(&path);

    let top = match git::top_of(folder) {
        Err(git::Error::Refused(cause)) => {
            let message = format!("{} is not in a git repository: {cause}", folder.display());
            let remedy = "go to the repository to test, or run `git init`";
            return Err(Mistake::new(message, remedy).into());
        }
        top => top?,
    };
    let Starter { text, branch, tests } = Starter::new(folder, &top);
    let shadowed = folder.parent().and_then(|above| Config::find(above).ok());

    let written = File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
    if written.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists) {
        let message = format!("{} already exists", path.display());
        return Err(Mistake::new(message, "edit it, or remove it first").into());
    }
    written.map_err(Error::io(format!("write {}", path.display())))?;

    let runs = tests.map(|command| format!(", which runs `{command}`")).unwrap_or_default();
    let path = path.to_string_lossy();
    let told =
        format!("Wrote {path}{runs}, for the branch {branch}. Try it with `muster round`.\n");
    global.print(&json!({ "config": path }), &told)?;
    if tests.is_none() {
        output::warn(format_args!(
            "no tests were found at the top of {}; give the scenario's `run` your own",
            top.display()
        ));
    }
    if let Some(other) = shadowed {
        output::warn(format_args!("in this folder, it takes the place of {}", other.display()));
    }
    Ok(Exit::Success)
}

struct Starter {
    text: String,
    branch: String,
    /// The command for the repository's tests, if one was found.
    tests: Option<&'static str>,
}

impl Starter {
    fn new(folder: &Path, top: &Path) -> Self {
        let ask = |arguments: &[&str]| git::output(git(folder).args(arguments)).ok();
        let quoted = |text: &str| toml::Value::from(text).to_string();

        let name = top.file_name().unwrap_or_default().to_string_lossy();
        let words: Vec<&str> = name
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        let name =
            Some(words.join("-")).filter(|name| config::is_name(name)).unwrap_or("project".into());
        // What is checked out may be only a feature's branch.
        let exists =
            |name: &&str| ask(&["rev-parse", "--verify", &format!("refs/heads/{name}")]).is_some();
        let branch = (ask(&["symbolic-ref", "refs/remotes/origin/HEAD"]))
            .and_then(|name| name.strip_prefix("refs/remotes/origin/").map(Into::into))
            .or_else(|| ["main", "master"].into_iter().find(exists).map(Into::into))
            .or_else(|| ask(&["symbolic-ref", "--short", "HEAD"]))
            .unwrap_or("main".to_owned());

        let tests = TEST_COMMANDS.iter().find(|(file, sign, _)| {
            ask(&["show", &format!("HEAD:{file}")])
                .is_some_and(|text| format!("\n{text}").contains(sign))
        });
        let tests = tests.map(|(.., command)| *command);
        let (scenario, command) = match tests {
            Some(command) => ("tests", command),
            None => ("has_files", "ls -A | grep ."),
        };

        let text = include_str!("../../../configs/starter.toml")
            .replacen("\"my-project\"", &quoted(&name), 1)
            .replacen("\"tests\"", &quoted(scenario), 1)
            .replacen("\"make test\"", &quoted(command), 1)
            .replacen("branch = \"main\"", &format!("branch = {}", quoted(&branch)), 1);
        Self { text, branch, tests }
    }
}
