//! What maintainers tell Muster in comments.

use muster_protocol::Commit;

use super::{
    github::{Client, Failure},
    pull::{Comment, Pull},
};
use crate::model::config::Config;

const PREFIX: &str = "/muster";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Instruction {
    Run { suite: Option<String> },
    Cancel,
}

#[derive(Debug, PartialEq)]
enum Command {
    Instruction(Instruction),
    Approve(Commit),
}

/// What the new comments of a pull request come to.
#[derive(Default)]
pub(super) struct NewComments {
    /// The last, since each undoes the one before.
    pub instruction: Option<Instruction>,
    /// Who has approved the head.
    pub approver: Option<String>,
    pub mistakes: Vec<String>,
    pub read_through: i64,
}

pub(super) async fn read(
    client: &Client,
    config: &Config,
    pull: &Pull,
    read_through: i64,
) -> Result<NewComments, Failure> {
    let comments = client.comments(pull.number).await?;
    let mut new = NewComments { read_through, ..NewComments::default() };
    // Strangers cannot make it ask more than once for each of them.
    let mut strangers = Vec::new();
    for Comment { id, author, body, .. } in comments.into_iter().filter(|it| it.id > read_through) {
        new.read_through = new.read_through.max(id);
        let Some(author) = author.filter(|it| is_addressed(&body) && !strangers.contains(it))
        else {
            continue;
        };
        if !client.may_write(&author).await? {
            strangers.push(author);
            continue;
        }
        match parse(&body, |suite| config.suites.contains_key(suite)) {
            Ok(Command::Instruction(instruction)) => new.instruction = Some(instruction),
            Ok(Command::Approve(commit)) if commit == pull.head.commit => {
                new.approver = Some(author);
            }
            // A forged comment could offer, for copying, the hash of a commit that is yet to be pushed.
            Ok(Command::Approve(commit)) => {
                new.mistakes
                    .push(format!("{} is not the head, so it is not approved.", commit.short()));
            }
            Err(mistake) => new.mistakes.push(mistake),
        }
    }
    Ok(new)
}

/// Only at the very start, so that neither a quotation nor Muster's own advice is a command.
pub(super) fn is_addressed(body: &str) -> bool {
    body.split_whitespace().next() == Some(PREFIX)
}

fn parse(body: &str, is_suite: impl Fn(&str) -> bool) -> Result<Command, String> {
    let line = body.trim_start().lines().next().unwrap_or_default();
    match line.split_whitespace().skip(1).collect::<Vec<_>>()[..] {
        ["run"] => Ok(Command::Instruction(Instruction::Run { suite: None })),
        ["run", suite] if is_suite(suite) => {
            Ok(Command::Instruction(Instruction::Run { suite: Some(suite.into()) }))
        }
        ["run", suite] => Err(format!("There is no suite {suite}.")),
        ["cancel"] => Ok(Command::Instruction(Instruction::Cancel)),
        // Another commit can be made to match a short hash.
        ["approve", hash] if let Ok(commit) = hash.parse() => Ok(Command::Approve(commit)),
        ["approve", ..] => {
            Err("An approval needs the whole hash of the commit that you have read.".to_owned())
        }
        _ => Err("That is no command.".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_comment_that_starts_with_the_word_is_addressed() {
        assert!(is_addressed(" /muster run\r\nplease"));
        for body in
            ["> /muster run", "try /muster run", "/musterrun", "<!-- muster -->\n/muster run", ""]
        {
            assert!(!is_addressed(body), "{body}");
        }
    }

    #[test]
    fn a_command_is_its_first_line_and_an_approval_needs_the_whole_hash() {
        let parse = |body: &str| parse(body, |suite| suite == "smoke");
        let hash = "a".repeat(40);

        assert_eq!(
            parse("/muster run\r\nsmoke"),
            Ok(Command::Instruction(Instruction::Run { suite: None }))
        );
        assert_eq!(
            parse(&format!("/muster approve {hash}")),
            Ok(Command::Approve(hash.parse().unwrap()))
        );
        for body in ["/muster approve", "/muster approve aaaaaaa", "/muster run smok", "/muster"] {
            assert!(parse(body).is_err(), "{body}");
        }
    }
}
