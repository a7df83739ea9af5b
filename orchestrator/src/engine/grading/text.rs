//! The checks that read text: `reply` and `file`.

use std::borrow::Cow;

use muster_protocol::{
    prose,
    template::{Template, Variables},
};
use muster_runner::{MAX_OUTPUT_BYTES, lacks_its_middle};
use muster_transcript::{has_reasoning_tag, terminal, text_of, without_reasoning};
use regex::{Regex, regex};

use super::{Checked, Grader, Objection};

const QUOTED_CHARS: usize = 80;

pub(super) struct Expectations {
    contains: Vec<String>,
    excludes: Vec<String>,
    matches: Option<Regex>,
}

/// A text as it was written, and as a person would see it.
struct Text<'a> {
    raw: Cow<'a, str>,
    shown: String,
    /// Of a reply, what is shown with its reasoning.
    whole: String,
    /// A program may read a file as well, so what only its bytes have counts too.
    is_file: bool,
}

impl<'a> Text<'a> {
    fn printed(bytes: &'a [u8]) -> Self {
        let shown = terminal::shown(&text_of(bytes)).into_owned();
        Self { raw: String::from_utf8_lossy(bytes), shown, whole: String::new(), is_file: false }
    }

    fn without_reasoning(self) -> Self {
        let [raw, shown] =
            [&*self.raw, &self.shown].map(|text| without_reasoning(text).into_owned());
        Self { raw: raw.into(), shown, whole: self.shown, ..self }
    }

    /// In a file, a carriage return ends a line and writes over nothing.
    fn of_file(bytes: &'a [u8]) -> Self {
        let lines = text_of(bytes).replace("\r\n", "\n").replace('\r', "\n");
        let shown = terminal::shown(&lines).into_owned();
        Self { raw: String::from_utf8_lossy(bytes), shown, whole: String::new(), is_file: true }
    }

    /// A check that names a control code is asking about the bytes, and one that names a tag of
    /// reasoning about that.
    fn contains(&self, wanted: &str) -> bool {
        let is_raw = self.is_file || wanted.contains(|c| terminal::is_obeyed(c) || c == '\u{feff}');
        self.shown.contains(wanted)
            || (has_reasoning_tag(wanted) && self.whole.contains(wanted))
            || (is_raw && self.raw.contains(wanted))
    }

    fn matches(&self, pattern: &Regex) -> bool {
        let names_a_code =
            regex!(r"(?i)[\x00-\x08\r\x1b]|\\r|\\[xu]\{?0*(?:1b|d|8)\b|\\x1b|\\u001b");
        let is_raw = self.is_file || names_a_code.is_match(pattern.as_str());
        let names_a_tag = has_reasoning_tag(pattern.as_str());
        pattern.is_match(&self.shown)
            || (names_a_tag && pattern.is_match(&self.whole))
            || (is_raw && pattern.is_match(&self.raw))
    }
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

    pub(super) fn met_by_output(&self, output: &[u8]) -> Checked {
        self.met_by("the output", output, Text::printed(output))
    }

    pub(super) fn met_by_reply(&self, reply: &[u8]) -> Checked {
        self.met_by("the reply", reply, Text::printed(reply).without_reasoning())
    }

    /// What a runner left out of a long output could hold anything.
    fn met_by(&self, subject: &str, output: &[u8], text: Text) -> Checked {
        let (present, absent) = (self.present_in(subject, &text), self.absent_from(subject, &text));
        if !lacks_its_middle(output) {
            return present.and(absent);
        }
        absent?;
        if present.is_ok() && self.excludes.is_empty() {
            return Ok(());
        }
        is_whole(subject, output)
    }

    fn present_in(&self, subject: &str, text: &Text) -> Checked {
        let lack = if let Some(wanted) = self.contains.iter().find(|wanted| !text.contains(wanted))
        {
            format!("lacks {wanted:?}")
        } else if let Some(pattern) = self.matches.as_ref().filter(|pattern| !text.matches(pattern))
        {
            format!("does not match `{pattern}`")
        } else {
            return Ok(());
        };
        let found = match prose::excerpt(&text.shown, QUOTED_CHARS) {
            start if start.is_empty() => "it is empty".to_owned(),
            start => format!("it reads \"{start}\""),
        };
        Err(Objection::Failed(format!("{subject} {lack} ({found})")))
    }

    fn absent_from(&self, subject: &str, text: &Text) -> Checked {
        match self.excludes.iter().find(|unwanted| text.contains(unwanted)) {
            Some(unwanted) => Err(Objection::Failed(format!("{subject} contains {unwanted:?}"))),
            None => Ok(()),
        }
    }
}

pub(super) fn is_whole(subject: &str, output: &[u8]) -> Checked {
    if !lacks_its_middle(output) {
        return Ok(());
    }
    Err(Objection::Error(format!(
        "{subject} is longer than {} MiB, so its middle could not be examined",
        MAX_OUTPUT_BYTES >> 20
    )))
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
            let bytes = self.bytes(file.content).await?;
            let text = Text::of_file(&bytes);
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
