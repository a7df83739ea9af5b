//! The checks that read text: `reply` and `file`.

use muster_protocol::{
    prose,
    template::{Template, Variables},
};
use muster_runner::{MAX_OUTPUT_BYTES, lacks_its_middle};
use regex::Regex;

use super::{Checked, Grader, Objection};

const QUOTED_CHARS: usize = 80;

pub(super) struct Expectations {
    contains: Vec<String>,
    excludes: Vec<String>,
    matches: Option<Regex>,
}

impl Expectations {
    pub(super) fn new(
        contains: &[Template],
        excludes: &[Template],
        matches: Option<&Template>,
        values: &Variables,
    ) -> Checked<Self> {
        let render = |texts: &[Template]| {
            texts.iter().map(|text| text.render(values)).collect::<Result<_, _>>()
        };
        let pattern =
            matches.map(|pattern| pattern.render_escaped(values, regex::escape)).transpose()?;
        let matches = pattern.as_deref().map(Regex::new).transpose();
        Ok(Self {
            contains: render(contains)?,
            excludes: render(excludes)?,
            matches: matches.map_err(Objection::error)?,
        })
    }

    fn asks_for_content(&self) -> bool {
        !self.contains.is_empty() || self.matches.is_some()
    }

    /// What a runner left out of a long output could hold anything.
    pub(super) fn met_by(&self, subject: &str, output: &[u8]) -> Checked {
        let text = String::from_utf8_lossy(output);
        let (present, absent) = (self.present_in(subject, &text), self.absent_from(subject, &text));
        if !lacks_its_middle(output) {
            return present.and(absent);
        }
        absent?;
        if present.is_ok() && self.excludes.is_empty() {
            return Ok(());
        }
        Err(Objection::Error(format!(
            "{subject} is longer than {} MiB, so its middle could not be examined",
            MAX_OUTPUT_BYTES >> 20
        )))
    }

    fn present_in(&self, subject: &str, text: &str) -> Checked {
        let lack = if let Some(wanted) = self.contains.iter().find(|wanted| !text.contains(*wanted))
        {
            format!("lacks {wanted:?}")
        } else if let Some(pattern) =
            self.matches.as_ref().filter(|pattern| !pattern.is_match(text))
        {
            format!("does not match `{pattern}`")
        } else {
            return Ok(());
        };
        let found = match prose::excerpt(text, QUOTED_CHARS) {
            start if start.is_empty() => "it is empty".to_owned(),
            start => format!("it reads \"{start}\""),
        };
        Err(Objection::Failed(format!("{subject} {lack} ({found})")))
    }

    fn absent_from(&self, subject: &str, text: &str) -> Checked {
        match self.excludes.iter().find(|unwanted| text.contains(*unwanted)) {
            Some(unwanted) => Err(Objection::Failed(format!("{subject} contains {unwanted:?}"))),
            None => Ok(()),
        }
    }
}

/// A reason without what it quotes of the text, which an agent words anew each time.
pub(super) fn without_quotation(reason: &str) -> String {
    reason.split(" (it reads ").next().unwrap_or(reason).to_owned()
}

impl Grader<'_> {
    /// Some matching file must have all that is asked for, and none may have what is excluded.
    pub(super) async fn files(&self, path: &Template, expected: &Expectations) -> Checked {
        let files =
            self.evidence.files.get(path).ok_or_else(|| Objection::uncollected(path.as_str()))?;
        let pattern = path.render(&self.variables)?;
        let mut found = Err(Objection::Failed(format!(
            "this job wrote no file matching {pattern} in its workspace"
        )));
        let mut unseen = None;

        for file in files {
            if file.content.is_none() {
                unseen = Some(&file.path);
                continue;
            }
            let text = self.text(file.content).await?;
            expected.absent_from(&file.path, &text)?;
            found = found.or_else(|_| expected.present_in(&file.path, &text));
        }

        let Some(unseen) = unseen else { return found };
        if expected.excludes.is_empty() && (found.is_ok() || !expected.asks_for_content()) {
            return Ok(());
        }
        Err(Objection::Error(format!(
            "{unseen} could not be examined: it is too large, or one of too many matches for {pattern}"
        )))
    }
}
