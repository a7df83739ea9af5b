//! The statuses and comments that tell of a pull request's head.

use muster_protocol::{Commit, RoundNumber, Verdict, prose};

use crate::{
    model::{
        config::{Config, GitHub},
        conflicts::Conflicts,
        plan::round_url,
    },
    report::{Report, round::markdown},
    store::outbox::{Status, Write},
};

/// GitHub's limit is said to be 65,536 characters, and by others as many bytes. The rest is for the marker.
const MAX_COMMENT_BYTES: usize = 65_000;
const MAX_DESCRIPTION_CHARS: usize = 140;
const MAX_CONFLICTS: usize = 10;

const COMMANDS: &str =
    "The commands are `/muster run [SUITE]`, `/muster cancel` and `/muster approve COMMIT`.";

pub(super) struct Messages<'a> {
    pub config: &'a Config,
    pub settings: &'a GitHub,
    pub head: &'a Commit,
}

impl Messages<'_> {
    pub fn held(&self) -> Vec<Write> {
        let text = format!(
            "It comes from a fork, or from someone without write access, and would run on the fleet's own \
             machines. A maintainer who has read it can allow exactly this commit by commenting:\n\n\
             ```\n/muster approve {}\n```",
            self.head
        );
        vec![
            self.status("pending", "Waiting for a maintainer's approval", None),
            self.comment("waits for approval", &text),
        ]
    }

    pub fn running(&self, round: RoundNumber, work: &str) -> Vec<Write> {
        let text = format!("Round {round} runs {work}");
        vec![
            self.status("pending", &text, Some(round)),
            self.comment("is being qualified", &format!("{text}.")),
        ]
    }

    pub fn cancelled(&self, why: &str) -> Vec<Write> {
        let text = format!("{why}. Comment `/muster run` to run it.");
        vec![self.status("error", why, None), self.comment("has no verdict", &text)]
    }

    /// Its comment is seen only if there is nothing to say of the new head.
    pub fn superseded(&self, by: &Commit) -> Vec<Write> {
        let why = match by == self.head {
            true => "Given another base before it had a verdict".to_owned(),
            false => format!("Superseded by {} before it had a verdict", by.short()),
        };
        vec![self.status("error", &why, None), self.comment("has no verdict", &format!("{why}."))]
    }

    pub fn conflicting(&self, conflicts: &Conflicts) -> Vec<Write> {
        let files: Vec<&String> =
            conflicts.conflicts.iter().flat_map(|conflict| &conflict.files).collect();
        let (description, list) = match self.settings.sanitize {
            true => (
                format!("Conflicts with the base in {}", prose::count(files.len(), "file")),
                String::new(),
            ),
            false => (
                format!("Conflicts with the base in {}", prose::list(files)),
                conflicts.bullets(MAX_CONFLICTS),
            ),
        };
        let text = format!("Nothing was run. Merge the base or rebase, and push.\n\n{list}");
        vec![
            self.status("failure", &description, None),
            self.comment("conflicts with its base", &text),
        ]
    }

    pub fn unaffected(&self) -> Vec<Write> {
        let text = "Not run: it changes no file that is watched";
        vec![
            self.status("success", text, None),
            self.comment("was not run", "It changes no file that is watched."),
        ]
    }

    pub fn refused(&self, cause: &str) -> Vec<Write> {
        let cause = if self.settings.sanitize { "see the coordinator's log" } else { cause };
        let text = format!("Cannot be run: {cause}");
        vec![
            self.status("error", &text, None),
            self.comment("cannot be run", &markdown::line(&text)),
        ]
    }

    /// The status first. `rivals` are its conflicts with other pull requests, if those could be found.
    pub fn judged(
        &self,
        round: RoundNumber,
        report: Report,
        rivals: Option<&Conflicts>,
    ) -> Vec<Write> {
        let report = if self.settings.sanitize { report.into_receipt() } else { report };
        let state = match report.round.verdict {
            Some(Verdict::Qualified) => "success",
            Some(Verdict::Failed) => "failure",
            Some(Verdict::Inconclusive) | None => "error",
        };
        let description =
            format!("Round {round}, {}: {}", report.round.status(), report.sentence());
        let rivals = match rivals {
            Some(rivals) if rivals.conflicts.is_empty() => String::new(),
            Some(rivals) => format!("\n### Other pull requests\n\n{}\n", self.rivals(rivals)),
            None => "\nConflicts with other pull requests could not be looked for.\n".to_owned(),
        };
        let body = report.to_markdown_within(MAX_COMMENT_BYTES - rivals.len()) + &rivals;
        vec![self.status(state, &description, Some(round)), Write::Report { body }]
    }

    pub fn mistake(mistake: &str) -> Write {
        Write::Reply { body: format!("{} {COMMANDS}", markdown::line(mistake)) }
    }

    /// Each conflict's last ref is the other pull request, as `#7`, which is meant to become a link.
    fn rivals(&self, Conflicts { conflicts }: &Conflicts) -> String {
        let items = conflicts.iter().map(|conflict| {
            let files = match self.settings.sanitize {
                true => prose::count(conflict.files.len(), "file"),
                false => markdown::escape(&prose::excerpt(&prose::list(&conflict.files), 300)),
            };
            format!(
                "It would conflict with {} in {files}",
                conflict.refs.last().map_or("", String::as_str)
            )
        });
        markdown::bullets("", items.collect(), MAX_CONFLICTS)
    }

    fn comment(&self, predicate: &str, text: &str) -> Write {
        Write::Report {
            body: format!("## {} {predicate}\n\n{}\n", self.head.short(), text.trim_end()),
        }
    }

    fn status(&self, state: &str, description: &str, round: Option<RoundNumber>) -> Write {
        // GitHub refuses a character of four bytes.
        let description: String =
            description.chars().map(|c| if c.len_utf8() > 3 { '?' } else { c }).collect();
        let dashboard =
            self.config.project.dashboard_url.as_ref().filter(|_| !self.settings.sanitize);
        let status = Status {
            state: state.to_owned(),
            context: self.settings.context.clone(),
            description: Some(prose::excerpt(&description, MAX_DESCRIPTION_CHARS)),
            target_url: dashboard.zip(round).map(|(url, round)| round_url(url, round)),
        };
        Write::Status { commit: self.head.clone(), status }
    }
}
