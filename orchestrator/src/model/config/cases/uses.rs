//! Where a set's templates use a case's fields, and what that asks of their values.

use std::collections::BTreeSet;

use muster_pilot::Journey;
use muster_protocol::{
    job::PortalTurn,
    template::{Template, Variables, var},
};

use super::{
    Case,
    row::{Origin, Row, field_name},
};
use crate::model::config::{Agent, Mistake, Placed, validate::stays_inside};

const MAX_FIELD_BYTES: usize = 1 << 20;
/// Linux allows 128 KiB for one variable or argument.
const MAX_ARGUMENT_BYTES: usize = 120 << 10;

/// The templates of one set that have a placeholder for a case, each with its key.
pub(in crate::model::config) struct Uses {
    templates: BTreeSet<(&'static str, Template)>,
    prompt: PromptLimit,
    /// Its agent is a server with a folder of its own, which the config does not name.
    works_elsewhere: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum PromptLimit {
    None,
    Argument,
    Portal,
}

/// What becomes of a template's text.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Prompt,
    ShellLine,
    Argument,
    Path,
    /// What a reply or a file is searched for, or judged by.
    Expected,
    Goal,
    Browsing,
}

impl Role {
    fn of(key: &str) -> Self {
        match key {
            "prompt" => Self::Prompt,
            "run" => Self::ShellLine,
            "command" | "resume" | "env" | "scratch" => Self::Argument,
            "path" | "site" | "report" | "logs" | "workspace_from" => Self::Path,
            "contains" | "excludes" | "matches" | "criteria" => Self::Expected,
            "goal" => Self::Goal,
            _ => Self::Browsing,
        }
    }

    fn is_on_host(self) -> bool {
        !matches!(self, Self::Expected | Self::Goal | Self::Browsing)
    }
}

impl Uses {
    /// For a set whose prompts go to `agent`.
    pub fn new(agent: Option<&Agent>) -> Self {
        let is_prompt = |word: &Template| word.variables().any(|name| name == var::PROMPT);
        let prompt = match agent {
            Some(Agent::OdsPortal { .. }) => PromptLimit::Portal,
            Some(Agent::Command { command, resume, .. })
                if command.iter().chain(resume.iter().flatten()).any(is_prompt) =>
            {
                PromptLimit::Argument
            }
            _ => PromptLimit::None,
        };
        let works_elsewhere = matches!(
            agent,
            Some(
                Agent::Openclaw { workspace: None, .. } | Agent::OdsPortal { workspace: None, .. }
            )
        );
        Self { templates: BTreeSet::new(), prompt, works_elsewhere }
    }

    pub fn note(&mut self, key: &'static str, template: &Template) {
        self.templates.insert((key, template.clone()));
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = String> {
        let names = self.templates.iter().flat_map(|(_, template)| template.variables());
        names.filter_map(|name| name.strip_prefix(var::CASE)).map(field_name)
    }

    /// `row` must have all of [`Self::fields`].
    pub(super) fn case(&self, set: &Placed, row: &Row) -> Result<Case, Mistake> {
        let mut case = Case {
            set: set.scenario.name.clone(),
            id: row.id.clone(),
            sent: Variables::default().with(var::CASE_ID, &row.id),
            withheld: Variables::default(),
            workspace: row.workspace.filter(|_| set.scenario.continues.is_none()),
            folder: if let Origin::Folder(folder, _) = &row.origin {
                Some(folder.clone())
            } else {
                None
            },
        };
        if row.workspace.is_some() && self.works_elsewhere && leaves_agent_untold(set) {
            let message = format!("the agent of `{}` would not find this `workspace/`", case.set);
            let remedy = "give the agent its `workspace`, or name `{{ workspace }}` in the prompt";
            return Err(row.mistake(message, remedy));
        }
        for (key, template) in &self.templates {
            let role = Role::of(key);
            let refusal = |subject: &str, (cause, remedy): Objection| {
                let message = format!("in the case `{}`, {subject} {cause}", row.id);
                row.mistake(message, remedy)
            };
            // Other variables have no value until there is a job.
            let mut sample = Variables::default();
            for name in template.variables() {
                let field = name.strip_prefix(var::CASE).map(field_name);
                let Some(value) = field.and_then(|field| row.field(&field)) else {
                    sample.set(name, "x");
                    continue;
                };
                admit_value(value, role).map_err(|objection| {
                    refusal(&format!("the `{{{{ {name} }}}}` of `{key}`"), objection)
                })?;
                sample.set(name, value);
                if role.is_on_host() { &mut case.sent } else { &mut case.withheld }
                    .set(name, value);
            }
            let text = template.render(&sample).unwrap_or_default();
            self.admit_text(&text, template, role)
                .map_err(|objection| refusal(&format!("`{key}`"), objection))?;
        }
        Ok(case)
    }

    fn admit_text(&self, text: &str, template: &Template, role: Role) -> Result<(), Objection> {
        let limit = if role == Role::Prompt { self.prompt } else { PromptLimit::None };
        if role == Role::Prompt && text.trim().is_empty() {
            Err(("is empty".into(), FILL_IN))
        } else if role == Role::Goal
            && let Err(invalid) = Journey::check_goal(text)
        {
            Err((format!("cannot be used: {invalid}"), "correct the case"))
        } else if role == Role::Path && stays_inside(template.as_str()) && !stays_inside(text) {
            Err(("leads out of its folder".into(), "give a relative path, with no `..`"))
        } else if (role == Role::Argument || limit == PromptLimit::Argument)
            && text.len() > MAX_ARGUMENT_BYTES
        {
            Err(too_long_for("an argument", MAX_ARGUMENT_BYTES))
        } else if limit == PromptLimit::Portal
            && text.chars().count() > PortalTurn::MAX_PROMPT_CHARS
        {
            let most = PortalTurn::MAX_PROMPT_CHARS;
            Err((format!("has more than the {most} characters that the Portal takes"), SHORTEN))
        } else {
            Ok(())
        }
    }
}

/// Whether it begins a conversation without saying where the workspace is.
fn leaves_agent_untold(Placed { scenario, .. }: &Placed) -> bool {
    let is_silent = |prompt: &Template| prompt.variables().all(|name| name != var::WORKSPACE);
    scenario.continues.is_none() && scenario.prompt.as_ref().is_some_and(is_silent)
}

/// A cause and a remedy.
type Objection = (String, &'static str);

const FILL_IN: &str = "fill the field in, or remove the case";
const SHORTEN: &str = "shorten it, or make it a file in the `workspace/` of a case's folder";

fn admit_value(value: &str, role: Role) -> Result<(), Objection> {
    if value.contains('\0') {
        Err(("has a NUL character".into(), "remove it, and save the file as UTF-8"))
    } else if value.len() > MAX_FIELD_BYTES {
        Err(too_long_for("a field", MAX_FIELD_BYTES))
    } else if role == Role::ShellLine && value.len() > MAX_ARGUMENT_BYTES {
        Err(too_long_for("an environment variable", MAX_ARGUMENT_BYTES))
    } else if matches!(role, Role::Expected | Role::Path) && value.trim().is_empty() {
        // Every reply contains the empty text, so the case would pass whatever the agent did.
        Err(("is empty".into(), FILL_IN))
    } else {
        Ok(())
    }
}

fn too_long_for(what: &str, limit: usize) -> Objection {
    (format!("is longer than the {} KiB that {what} may hold", limit >> 10), SHORTEN)
}
