//! Text with `{{ name }}` placeholders, and the values that fill them.

mod shell;

use std::{collections::BTreeMap, fmt};

use regex::regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The names of the variables.
pub mod var {
    pub const ATTEMPT: &str = "attempt";
    /// Followed by the name of one of the case's fields.
    pub const CASE: &str = "case.";
    pub const CASE_ID: &str = "case.id";
    pub const COMMIT: &str = "commit";
    pub const HOST: &str = "host.name";
    pub const MARKER: &str = "marker";
    pub const ROUND: &str = "round";
    pub const SCENARIO: &str = "scenario";
    pub const SESSION: &str = "session";
    /// Empty on a host that has no variants.
    pub const VARIANT: &str = "variant";
    /// Followed by the name of one of the host's labels.
    pub const LABELS: &str = "host.labels.";
    /// Followed by the name of one of the host's vars.
    pub const VARS: &str = "host.vars.";
    /// The folder of the commit's tree. Only the runner knows it.
    pub const TREE: &str = "tree";
    /// The folder that the job works in. Only the runner knows it.
    pub const WORKSPACE: &str = "workspace";
    /// A folder of the job's beside its workspace, for a command agent's own files.
    pub const SCRATCH: &str = "scratch";
    /// The agent's `upstream`, with the tap's host and port. Only the runner knows it.
    pub const MODEL_URL: &str = "model_url";
    /// The rendered prompt, in the arguments of a command agent.
    pub const PROMPT: &str = "prompt";
    /// The attempt's span, in a round that is traced. No template may use it.
    pub const TRACEPARENT: &str = "traceparent";
}

#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[schemars(inline)]
pub struct Template(String);

enum Piece<'a> {
    Text(&'a str),
    Variable(&'a str),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{{{{ {0} }}}} has no value here")]
pub struct UnknownVariable(pub String);

impl Template {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The names in its placeholders.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.pieces().into_iter().filter_map(|piece| match piece {
            Piece::Variable(name) => Some(name),
            Piece::Text(_) => None,
        })
    }

    /// The variable in something like `{{ marker }` or `{{ marker | upper }}`, which was meant as
    /// a placeholder but is only text.
    pub fn malformed_placeholder(&self) -> Option<&str> {
        let texts = self.pieces().into_iter().filter_map(|piece| match piece {
            Piece::Text(text) => Some(text),
            Piece::Variable(_) => None,
        });
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        (texts.flat_map(|text| text.split("{{").skip(1)))
            .filter_map(|rest| rest.trim_start().split(|c| !is_in_name(c)).next())
            .find(|name| {
                [var::MARKER, var::SESSION, var::COMMIT, var::PROMPT].contains(name)
                    || name.starts_with("host.")
                    || name.starts_with(var::CASE)
            })
    }

    /// Fills the placeholders in one pass, so a value is never itself read as a template.
    pub fn render(&self, values: &Variables) -> Result<String, UnknownVariable> {
        self.render_escaped(values, str::to_owned)
    }

    /// Renders a pattern, in which the values must stand for themselves.
    pub fn render_escaped(
        &self,
        values: &Variables,
        escape: impl Fn(&str) -> String,
    ) -> Result<String, UnknownVariable> {
        let render = |piece| match piece {
            Piece::Text(text) => Ok(text.to_owned()),
            Piece::Variable(name) => {
                values.get(name).map(&escape).ok_or_else(|| UnknownVariable(name.to_owned()))
            }
        };
        self.pieces().into_iter().map(render).collect()
    }

    /// A line for `sh -c` in which each placeholder refers to a variable of its environment. No
    /// value is part of the line, so none can become a command.
    pub fn shell_line(&self) -> String {
        let mut line = shell::Line::default();
        for piece in self.pieces() {
            match piece {
                Piece::Text(text) => line.push_text(text),
                Piece::Variable(name) => line.push_variable(&environment_name(name)),
            }
        }
        line.finish()
    }

    fn pieces(&self) -> Vec<Piece<'_>> {
        // Most templates have no placeholder, and then need not pay for compiling the pattern.
        if !self.0.contains("{{") {
            return vec![Piece::Text(&self.0)];
        }
        // A name in braces, or `{{ "{{" }}` for the braces themselves. Anything else, such as the
        // `{{.State}}` of a Docker format, is ordinary text.
        let placeholders = regex!(r#"\{\{ *(?:([A-Za-z_][A-Za-z0-9_.-]*)|"\{\{") *\}\}"#);
        let (mut pieces, mut end) = (Vec::new(), 0);
        for placeholder in placeholders.captures_iter(&self.0) {
            let whole = placeholder.get_match();
            let name = placeholder.get(1).map(|name| name.as_str());
            pieces.push(Piece::Text(&self.0[end..whole.start()]));
            pieces.push(name.map_or(Piece::Text("{{"), Piece::Variable));
            end = whole.end();
        }
        pieces.push(Piece::Text(&self.0[end..]));
        pieces
    }
}

impl From<&str> for Template {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Values by the names that templates use.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variables(BTreeMap<String, String>);

impl Variables {
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.set(name, value);
        self
    }

    /// With the values of `other` too, which win.
    #[must_use]
    pub fn and(mut self, other: &Self) -> Self {
        self.0.extend(other.0.clone());
        self
    }

    /// Without the fields of a case. Its id stays.
    #[must_use]
    pub fn without_fields(mut self) -> Self {
        self.0.retain(|name, _| !is_field(name));
        self
    }

    pub fn set(&mut self, name: impl Into<String>, value: impl ToString) {
        self.0.insert(name.into(), value.to_string());
    }

    /// The length of all values together.
    pub fn bytes(&self) -> usize {
        self.0.values().map(String::len).sum()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The values that every command gets. A case's fields, which may hold its answer, are not.
    pub fn environment(&self) -> impl Iterator<Item = (String, &str)> {
        let shared = self.0.iter().filter(|(name, _)| !is_field(name));
        shared.map(|(name, value)| (environment_name(name), value.as_str()))
    }

    /// The fields that `line` asks for, as an environment for it alone.
    pub fn fields_for(&self, line: &Template) -> impl Iterator<Item = (String, &str)> {
        let fields = line.variables().filter(|name| is_field(name));
        fields.filter_map(|name| Some((environment_name(name), self.get(name)?)))
    }
}

fn is_field(name: &str) -> bool {
    name.starts_with(var::CASE) && name != var::CASE_ID
}

/// The environment variable that carries the variable `name` to commands.
pub fn environment_name(name: &str) -> String {
    let name = match name {
        // The name under which OpenTelemetry looks for it.
        var::TRACEPARENT => return "TRACEPARENT".to_owned(),
        var::HOST => "host".to_owned(),
        var::CASE_ID => "case".to_owned(),
        _ if is_field(name) => name.to_owned(),
        _ => name.replacen(var::LABELS, "label_", 1).replacen(var::VARS, "var_", 1),
    };
    format!("MUSTER_{}", name.to_ascii_uppercase().replace(['-', '.'], "_"))
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn values_are_never_read_as_templates() {
        let values = Variables::default().with("prompt", "say {{ marker }}").with("marker", "m1");
        let rendered = Template::from("{{prompt}} / {{ marker }}").render(&values);
        assert_eq!(rendered.unwrap(), "say {{ marker }} / m1");
    }

    #[test]
    fn other_braces_are_text() {
        let template = Template::from(r#"{{.State}} {{ "{{" }} title }} {{"#);
        assert_eq!(template.variables().count(), 0);
        assert_eq!(template.render(&Variables::default()).unwrap(), "{{.State}} {{ title }} {{");
    }

    #[test]
    fn a_missing_value_is_named() {
        let error = Template::from("{{ markr }}").render(&Variables::default()).unwrap_err();
        assert_eq!(error.to_string(), "{{ markr }} has no value here");
    }

    #[test]
    fn a_value_reaches_a_shell_whole_however_it_is_quoted() {
        let value = r#"a  b'; echo "$(echo run)" * \"#;
        let values = Variables::default().with("host.vars.odd-one", value);
        for (line, before) in [
            ("printf %s {{ host.vars.odd-one }}", ""),
            ("printf %s \"it's {{ host.vars.odd-one }}\"", "it's "),
            ("printf %s '\"{{ host.vars.odd-one }}'", "\""),
            ("printf %s \\'{{ host.vars.odd-one }}", "'"),
            ("printf %s \"$(printf %s '{{ host.vars.odd-one }}')\"", ""),
            ("printf %s \"$( (true) )-{{ host.vars.odd-one }}\"", "-"),
            ("# it's a comment\nprintf %s a#{{ host.vars.odd-one }}", "a#"),
        ] {
            let output = Command::new("sh")
                .args(["-c", &Template::from(line).shell_line()])
                .envs(values.environment())
                .output()
                .unwrap();
            assert_eq!(
                String::from_utf8(output.stdout).unwrap(),
                format!("{before}{value}"),
                "{line}"
            );
        }
    }
}
