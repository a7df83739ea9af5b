//! TAP up to version 14: points, plans and the subtests that indentation makes of them.

mod line;
mod yaml;

use std::{collections::HashSet, io::BufRead, mem};

use muster_protocol::{Outcome, prose::count};

use self::line::{Line, Point};
use super::{
    Case, Error, MAX_CASES, MAX_DEPTH,
    cases::{Cases, extend, label, nest},
};
use crate::encoding::{decode, is_padding, uncoloured};

/// With more lines than this before it, TAP is part of a log. A few are what `npm test` prints.
const MAX_PREAMBLE_LINES: usize = 5;

pub(super) fn sniff(start: &str) -> bool {
    let start = uncoloured(start);
    let texts = start.lines().flat_map(|text| text.split('\r'));
    let lines: Vec<Line> = texts
        .map(|text| text.trim_matches(is_padding))
        .filter(|text| !text.is_empty())
        .map(Line::parse)
        .filter(|line| !matches!(line, Line::Comment(_) | Line::Subtest(_)))
        .collect();

    let preamble = lines.iter().take_while(|line| matches!(line, Line::Other)).count();
    let has_plan = lines.iter().any(|line| matches!(line, Line::Plan(_)));
    let is_all_tap = !lines.iter().any(|line| matches!(line, Line::Other));
    let has_point = |number| {
        lines.iter().any(|line| matches!(line, Line::Point(point) if point.number == Some(number)))
    };
    preamble <= MAX_PREAMBLE_LINES
        && match &lines[preamble..] {
            [Line::Version, ..] => true,
            [Line::Plan(_)] => preamble == 0,
            [Line::Plan(_), rest @ ..] => {
                rest.iter().any(|line| matches!(line, Line::Point(_) | Line::BailOut(_)))
            }
            // Many programs print "ok", so that alone is not enough.
            [Line::Point(point)] => preamble == 0 && point.number == Some(1),
            [Line::Point(_), ..] => has_plan || (is_all_tap && has_point(1) && has_point(2)),
            _ => false,
        }
}

pub(super) fn read(text: impl BufRead) -> Result<Vec<Case>, Error> {
    let mut reader = Reader::default();
    for bytes in text.split(b'\n') {
        for line in uncoloured(&decode(&bytes?)).split(['\r', '\0']) {
            let text = line.trim_matches(is_padding);
            if !text.is_empty() {
                reader.line(line.len() - line.trim_start_matches([' ', '\t']).len(), text)?;
            }
        }
    }
    reader.finish()
}

/// The stream itself, or one subtest.
#[derive(Default)]
struct Level {
    indent: usize,
    first_case: usize,
    plans: usize,
    planned: usize,
    points: usize,
    numbers: HashSet<usize>,
    has_repeated_number: bool,
    /// The name announced for the subtest that is running.
    running: String,
}

impl Level {
    /// Why its points are not what its plan promised. Streams that were joined add up.
    fn broken_plan(&self) -> Option<String> {
        let reported = count(self.points, "test");
        let is_misnumbered =
            self.has_repeated_number || self.numbers.iter().any(|number| *number > self.planned);
        if self.plans == 0 {
            Some(format!("the report stops after {reported}, with no plan such as 1..N"))
        } else if self.points != self.planned {
            Some(format!("{reported} reported, but {} planned", self.planned))
        } else if self.plans == 1 && is_misnumbered {
            Some("a planned test is missing, and another has its place".to_owned())
        } else {
            None
        }
    }
}

#[derive(Default)]
struct Reader {
    stream: Level,
    subtests: Vec<Level>,
    /// The last point and its indent, held back because the lines below it may describe it.
    held: Option<(usize, Point)>,
    block: Option<yaml::Block>,
    cases: Cases,
    is_tap: bool,
}

impl Reader {
    fn line(&mut self, indent: usize, text: &str) -> Result<(), Error> {
        if self.describes_held_point(indent, text) {
            return Ok(());
        }
        let line = Line::parse(text);
        if !matches!(line, Line::Comment(_) | Line::Other) {
            self.is_tap = true;
            self.release()?;
        }
        match line {
            Line::Point(point) => self.held = Some((indent, point)),
            Line::Plan(planned) => {
                let level = self.enter(indent)?;
                level.plans += 1;
                level.planned = level.planned.saturating_add(planned);
            }
            Line::Subtest(name) => self.enter(indent)?.running = label(&line::unescape(name)),
            Line::BailOut("") => self.cases.doubt("the run bailed out"),
            Line::BailOut(reason) => self.cases.doubt(format!("the run bailed out: {reason}")),
            Line::Comment(comment) => {
                if let Some((_, point)) = &mut self.held
                    && point.outcome == Outcome::Failed
                {
                    extend(&mut point.message, &format!(" {comment}"));
                }
            }
            Line::Version | Line::Other => {}
        }
        Ok(())
    }

    /// Takes the line if it belongs to a YAML block.
    fn describes_held_point(&mut self, indent: usize, text: &str) -> bool {
        let Some((point_indent, point)) = &mut self.held else { return false };
        match &mut self.block {
            None if text == "---" && indent > *point_indent => {
                self.block = Some(yaml::Block::new(indent));
            }
            Some(block) if text == "..." && indent <= block.indent => self.block = None,
            Some(block) if indent >= block.indent => block.read(indent, text, point),
            // A block that is never closed must not swallow the points after it.
            _ => {
                self.block = None;
                return false;
            }
        }
        true
    }

    /// Counts the held point. One that closes a subtest is a suite, and becomes a case only to
    /// say what its own cases do not.
    fn release(&mut self) -> Result<(), Error> {
        let Some((indent, point)) = self.held.take() else { return Ok(()) };
        let first_inner = self.leave(indent);
        let level = self.enter(indent)?;
        level.first_case = level.first_case.min(first_inner.unwrap_or(usize::MAX));
        level.running.clear();
        level.points += 1;
        if level.points > MAX_CASES {
            return Err(Error::TooManyCases);
        }
        if let Some(number) = point.number {
            level.has_repeated_number |= !level.numbers.insert(number);
        }
        let name = match point.name.as_str() {
            "" => format!("test {}", point.number.unwrap_or(level.points)),
            name => label(name),
        };

        let inner = self.cases.since(first_inner.unwrap_or(self.cases.len()));
        for case in inner.iter_mut() {
            case.suite = nest(&name, &case.suite);
            if point.is_todo && case.outcome == Outcome::Failed {
                case.outcome = Outcome::Skipped;
            }
        }
        let is_case = match point.outcome {
            Outcome::Failed => inner.iter().all(|case| case.outcome != Outcome::Failed),
            Outcome::Skipped => inner.is_empty(),
            _ => first_inner.is_none() && !point.is_suite,
        };
        if is_case {
            let Point { outcome, message, seconds, .. } = point;
            let suite = String::new();
            self.cases.push(Case { suite, name, outcome, message: Some(message), seconds })?;
        }
        Ok(())
    }

    /// The level that a line with this indent belongs to, which is new if the line is deeper.
    fn enter(&mut self, indent: usize) -> Result<&mut Level, Error> {
        if indent == 0 {
            return Ok(&mut self.stream);
        }
        let outer = self.subtests.partition_point(|level| level.indent < indent);
        if self.subtests.get(outer).is_none_or(|level| level.indent != indent) {
            if self.subtests.len() == MAX_DEPTH {
                return Err(Error::TooDeep);
            }
            let first_case = self.subtests.get(outer).map_or(self.cases.len(), |l| l.first_case);
            self.subtests.insert(outer, Level { indent, first_case, ..Level::default() });
        }
        Ok(&mut self.subtests[outer])
    }

    /// Ends the subtests that are deeper than `indent`. If they held TAP, returns where their
    /// cases start.
    fn leave(&mut self, indent: usize) -> Option<usize> {
        let kept = self.subtests.partition_point(|level| level.indent <= indent);
        let mut ended = self.subtests.split_off(kept);
        ended.retain(|level| level.points + level.plans > 0);
        if let Some(reason) = ended.iter().find_map(Level::broken_plan) {
            self.cases.doubt(format!("in a subtest, {reason}"));
        }
        ended.first().map(|level| level.first_case)
    }

    fn finish(mut self) -> Result<Vec<Case>, Error> {
        if !self.is_tap {
            return Err(Error::UnknownFormat);
        }
        self.release()?;
        let stream = mem::take(&mut self.stream);
        if (stream.planned > 0 || self.cases.len() > 0)
            && let Some(reason) = stream.broken_plan()
        {
            self.cases.doubt(reason);
        }
        if !stream.running.is_empty() {
            self.cases.doubt(format!("the report stops inside the test {}", stream.running));
        }
        // The points that would have named these subtests never came.
        while let Some(level) = self.subtests.pop() {
            let name = &self.subtests.last().unwrap_or(&stream).running;
            for case in self.cases.since(level.first_case) {
                case.suite = nest(name, &case.suite);
            }
            if level.points + level.plans > 0 {
                self.cases.doubt("the report stops inside a subtest");
            }
        }
        self.cases.finish()
    }
}
