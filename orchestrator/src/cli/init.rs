//! `muster init`.

use std::{
    fs::File,
    io::{self, Write},
    path::{self, Path},
};

use clap::{Args, ValueEnum};
use reqwest::Url;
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

#[derive(Args)]
pub(super) struct Init {
    /// Write the recipe for this agent program, in place of one for the repository's tests
    #[arg(long, value_name = "NAME")]
    agent: Option<Recipe>,
    /// The agent's model server [default: Ollama's address]
    #[arg(long, value_name = "URL", requires = "agent")]
    model_url: Option<Url>,
    /// The model's name on that server
    #[arg(long, value_name = "NAME", requires = "agent")]
    model: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Recipe {
    Pi,
    Codex,
    #[value(alias = "claude")]
    ClaudeCode,
}

impl Recipe {
    /// The program that it starts, and its text.
    fn parts(self) -> (&'static str, &'static str) {
        match self {
            Self::Pi => ("pi", include_str!("../../../configs/agents/pi.toml")),
            Self::Codex => ("codex", include_str!("../../../configs/agents/codex.toml")),
            Self::ClaudeCode => {
                ("claude", include_str!("../../../configs/agents/claude-code.toml"))
            }
        }
    }
}

pub(super) fn run(init: &Init, global: &Global) -> Result<Exit> {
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
    let Starter { text, branch, runs } = Starter::new(init, folder, &top);
    let shadowed = folder.parent().and_then(|above| Config::find(above).ok());

    let written = File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
    if written.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists) {
        let message = format!("{} already exists", path.display());
        return Err(Mistake::new(message, "edit it, or remove it first").into());
    }
    written.map_err(Error::io(format!("write {}", path.display())))?;

    let which = runs.map(|command| format!(", which runs `{command}`")).unwrap_or_default();
    let next = match init.agent.is_some() && init.model.is_none() {
        true => "Set `vars.model` in it to a model that your server has, and try",
        false => "Try",
    };
    let path = path.to_string_lossy();
    let told =
        format!("Wrote {path}{which}, for the branch {branch}. {next} it with `muster round`.\n");
    global.print(&json!({ "config": path }), &told)?;
    if runs.is_none() {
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
    /// The agent's program, or the command for the repository's tests if one was found.
    runs: Option<&'static str>,
}

impl Starter {
    fn new(init: &Init, folder: &Path, top: &Path) -> Self {
        let ask = |arguments: &[&str]| git::output(git(folder).args(arguments)).ok();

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

        let has = |(file, sign, _): &&(&str, &str, &str)| {
            ask(&["show", &format!("HEAD:{file}")])
                .is_some_and(|text| format!("\n{text}").contains(sign))
        };
        let (runs, mut text) = match init.agent.map(Recipe::parts) {
            Some((program, recipe)) => (Some(program), recipe.to_owned()),
            None => {
                let tests = TEST_COMMANDS.iter().find(has).map(|(.., command)| *command);
                (tests, for_tests(tests))
            }
        };

        // The recipes add `/v1` where their agent wants it.
        let url = init.model_url.as_ref().map(|url| url.as_str().trim_end_matches('/'));
        let url = url.map(|url| url.strip_suffix("/v1").unwrap_or(url));
        set(&mut text, "name", &name);
        set(&mut text, "branch", &branch);
        for (key, value) in [("vars.url", url), ("vars.model", init.model.as_deref())] {
            value.inspect(|value| set(&mut text, key, value));
        }
        Self { text, branch, runs }
    }
}

fn for_tests(command: Option<&str>) -> String {
    let mut text = include_str!("../../../configs/starter.toml").to_owned();
    if command.is_none() {
        text = text.replacen("\"tests\"", "\"has_files\"", 1);
    }
    set(&mut text, "run", command.unwrap_or("ls -A | grep ."));
    text
}

/// Changes the first line that sets `key`, and leaves the comments as they are.
fn set(text: &mut String, key: &str, value: &str) {
    let opening = format!("\n{key} = ");
    if let Some((before, rest)) = text.split_once(&opening)
        && let Some((_, after)) = rest.split_once('\n')
    {
        *text = format!("{before}{opening}{}\n{after}", toml::Value::from(value));
    }
}
