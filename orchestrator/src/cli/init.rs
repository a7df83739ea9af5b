//! `muster init`.

use std::{
    fs::File,
    io::{self, Write},
    path::{self, Path},
};

use serde_json::json;

use super::{Global, output};
use crate::{
    config::{self, Mistake},
    error::{Error, Exit, Result},
    git::{self, git},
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

    let top = match git::output(git(folder).args(["rev-parse", "--show-toplevel"])) {
        Err(git::Error::Refused(cause)) => {
            let message = format!("{} is not in a git repository: {cause}", folder.display());
            return Err(
                Mistake::new(message, "go to the repository to test, or run `git init`").into()
            );
        }
        top => top?,
    };
    let text = starter(folder, Path::new(&top));

    File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())).map_err(
        |error| match error.kind() {
            io::ErrorKind::AlreadyExists => Mistake::new(
                format!("{} already exists", path.display()),
                "edit it, or remove it first",
            )
            .into(),
            _ => Error::io(format!("write {}", path.display()))(error),
        },
    )?;

    if global.json {
        output::print_json(&json!({ "config": path.to_string_lossy() }))?;
    } else {
        output::print(&format!("Wrote {}. Try it with `muster round`.\n", path.display()))?;
    }
    Ok(Exit::Success)
}

fn starter(folder: &Path, top: &Path) -> String {
    let ask = |arguments: &[&str]| git::output(git(folder).args(arguments)).ok();
    let quoted = |text: &str| toml::Value::from(text).to_string();

    let name = top.file_name().unwrap_or_default().to_string_lossy();
    let words: Vec<&str> =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name =
        Some(words.join("-")).filter(|name| config::is_name(name)).unwrap_or("project".into());
    let branch = ask(&["symbolic-ref", "--short", "HEAD"]).unwrap_or("main".into());

    let tests = TEST_COMMANDS.iter().find(|(file, sign, _)| {
        ask(&["show", &format!("HEAD:{file}")])
            .is_some_and(|text| format!("\n{text}").contains(sign))
    });
    let (scenario, command) = match tests {
        Some((.., command)) => ("tests", *command),
        None => ("has_files", "ls -A | grep ."),
    };

    include_str!("../../../configs/starter.toml")
        .replacen("\"my-project\"", &quoted(&name), 1)
        .replacen("\"tests\"", &quoted(scenario), 1)
        .replacen("\"make test\"", &quoted(command), 1)
        .replacen("branch = \"main\"", &format!("branch = {}", quoted(&branch)), 1)
}
