//! A guard file: a policy, or the command that starts an outside guard.

use std::time::Duration;

use muster_guard::{InvalidPolicy, Policy};
use muster_protocol::template::{Template, UnknownVariable};
use serde::Deserialize;
use toml::Spanned;

use crate::outside::ADAPTER_VARIABLE;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_TIMEOUT: Duration = Duration::from_hours(1);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GuardFile {
    Policy(Box<Policy>),
    Program {
        /// Never empty.
        command: Vec<Template>,
        /// For each answer.
        timeout: Duration,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ProgramFile {
    command: Spanned<Vec<Template>>,
    timeout: Option<Spanned<humantime_serde::Serde<Duration>>>,
}

impl GuardFile {
    pub const MAX_BYTES: u64 = 1 << 20;

    pub fn parse(toml: &str) -> Result<Self, InvalidPolicy> {
        if !toml.parse::<toml::Table>().is_ok_and(|table| table.contains_key("command")) {
            return Policy::parse(toml).map(Box::new).map(Self::Policy);
        }

        let invalid = |span, cause: &str, remedy| InvalidPolicy::new(toml, span, cause, remedy);
        let ProgramFile { command, timeout } = toml::from_str(toml).map_err(|error| {
            let remedy = "a file that names a program has only `command`, a list of words, and \
                          `timeout`, such as \"30s\"";
            invalid(error.span().unwrap_or_default(), error.message(), remedy)
        })?;

        let (at, command) = (command.span(), command.into_inner());
        if command.first().is_none_or(|program| program.as_str().is_empty()) {
            return Err(invalid(at, "the command is empty", "name a program and its arguments"));
        }
        let unknown =
            command.iter().flat_map(Template::variables).find(|&name| name != ADAPTER_VARIABLE);
        if let Some(name) = unknown {
            let cause = UnknownVariable(name.to_owned()).to_string();
            return Err(invalid(at, &cause, "the only variable is {{ adapter }}"));
        }

        let timeout = match timeout.map(|given| (given.span(), *given.into_inner())) {
            Some((at, given)) if given.is_zero() || given > MAX_TIMEOUT => {
                return Err(invalid(at, "the timeout is out of range", "give from 1ms to 1h"));
            }
            Some((_, given)) => given,
            None => DEFAULT_TIMEOUT,
        };
        Ok(Self::Program { command, timeout })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_without_a_command_is_a_policy() {
        assert_eq!(GuardFile::parse(""), Ok(GuardFile::Policy(Box::default())));
        let program = GuardFile::parse("command = ['node', '{{ adapter }}']\ntimeout = '2s'");
        assert!(
            matches!(program, Ok(GuardFile::Program { timeout, .. }) if timeout.as_secs() == 2)
        );
    }

    #[test]
    fn a_mistake_is_given_with_its_line() {
        for (toml, line, words) in [
            ("[budget]\ntotl = 3", 2, "unknown field `totl`"),
            ("\ncommand = 'node guard.js'", 2, "a list of words"),
            ("command = []", 1, "the command is empty"),
            ("command = ['x', '{{ tree }}']", 1, "{{ tree }} has no value"),
            ("command = ['x']\ntimeout = '0s'", 2, "from 1ms to 1h"),
            ("command = ['x']\ntimeout = 5", 2, "such as \"30s\""),
            ("command = ['x']\n\n[budget]", 3, "unknown field `budget`"),
            ("command = ['x']\n\"\\u001b[2J\" = 1", 2, "unknown field ` [2J`"),
        ] {
            let error = GuardFile::parse(toml).unwrap_err();
            assert!(error.line == line && error.to_string().contains(words), "{toml}: {error}");
        }
    }
}
