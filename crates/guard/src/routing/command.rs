//! What routing reads in a shell line. It is guidance for a model, and no sandbox.

use regex::regex;

/// Whether a command may run before the project has a folder.
pub(super) fn only_looks(line: &str) -> bool {
    let line = line.trim();
    let is_compound =
        line.contains([';', '&', '|', '<', '>', '`', '\n', '\r']) || line.contains("$(");
    let words: Vec<&str> = line.split_whitespace().take(3).collect();
    !is_compound
        && match words[..] {
            ["pwd" | "ls" | "dir" | "rg", ..]
            | ["git", "status", ..]
            | ["node" | "python" | "python3" | "npm" | "git", "--version" | "-v"] => true,
            [cmdlet, ..] => {
                ["Get-ChildItem", "Get-Location"].iter().any(|it| it.eq_ignore_ascii_case(cmdlet))
            }
            [] => false,
        }
}

/// Whether a command has a relative path that begins at the playground.
pub(super) fn names_playground(line: &str) -> bool {
    regex!(r#"(?:^|[\s"'=])(?:\.[/\\])?Playground(?:[/\\\s"';&]|$)"#).is_match(line)
}
