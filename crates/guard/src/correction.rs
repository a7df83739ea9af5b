//! Slips that the guard points out before they run, at first for free.

use muster_transcript::WRAPPER;
use regex::regex;
use serde::{Deserialize, Serialize};

use crate::Policy;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Correction {
    /// `process`, when no command has been left running.
    IdleProcess,
    /// A test command whose output goes to a file.
    RedirectedTest,
    /// A write of what the file already holds.
    RetypedFile,
    /// `tool_search`, `tool_describe` or `tool_call` as the id of a `tool_call`.
    WrappedControl,
}

impl Correction {
    pub(crate) const ALL: [Self; 4] =
        [Self::IdleProcess, Self::RedirectedTest, Self::RetypedFile, Self::WrappedControl];

    pub(crate) fn is_made_under(self, policy: &Policy) -> bool {
        policy.budget.free_corrections.is_some_and(|free| free > 0)
            && policy.budget.corrections.contains(&self)
    }

    pub(crate) fn text(self) -> &'static str {
        match self {
            Self::IdleProcess => {
                "No process has been started, so there is none to ask about. Use exec to run a \
                 command."
            }
            Self::RedirectedTest => {
                "Redirecting a test's output hides its result. Run the same command without the \
                 redirection."
            }
            Self::RetypedFile => {
                "The file already holds exactly this text. Go on to the next step, or use edit to \
                 change it."
            }
            Self::WrappedControl => {
                "That tool cannot be reached through tool_call. Give tool_call the id of the tool \
                 that does the work, and its arguments as args."
            }
        }
    }
}

pub(crate) fn is_control_tool(tool: &str) -> bool {
    matches!(tool, "tool_search" | "tool_describe" | WRAPPER)
}

pub(crate) fn redirects_a_test(command: &str) -> bool {
    // Quoted text redirects nothing, and moving standard error leaves the result in sight.
    let harmless = regex!(r#"'[^']*'|"[^"]*"|\d?>&\d|\b2>>?"#);
    let redirected = regex!(
        r"(?x) (?: ^ | [;&|\n] ) \s*
        (?: (?: python3? \s+ -m \s+ )? pytest | python3? \s+ -m \s+ unittest | node \s+ --test
          | (?: npm | pnpm | yarn ) \s+ (?: run \s+ )? test | (?: cargo | go | make ) \s+ test )
        \b [^;&|\n]* &? >"
    );
    redirected.is_match(&harmless.replace_all(command, ""))
}
