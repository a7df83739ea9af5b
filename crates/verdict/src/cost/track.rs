//! What a cell remembers of each of its measures.
//!
//! This is a stored format that every later release must read.

use std::{collections::BTreeMap, fmt::Write, mem};

use muster_protocol::{RoundNumber, measure::Measures};
use serde::{Deserialize, Serialize};

use super::gap::rounded;

/// A baseline is this many of the latest first attempts.
const WINDOW: usize = 20;
/// A reference is this many of the earliest.
pub(super) const REFERENCE: usize = 10;
/// Past this many, the measures that a cell no longer gives are forgotten.
const MAX_TRACKS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tracks(BTreeMap<String, Track>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Track {
    pub window: Points,
    /// Empty while the window still begins with it.
    #[serde(skip_serializing_if = "Points::is_empty")]
    reference: Points,
    /// The baseline from before a rise that is not yet mended.
    #[serde(skip_serializing_if = "Points::is_empty")]
    pub open: Points,
    /// The values of the latest rounds in a row that were kept out of the window.
    #[serde(skip_serializing_if = "Points::is_empty")]
    withheld: Points,
}

/// Oldest first. Every round stores them again, so they are one short text: `7:1.25 8!40`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(super) struct Points(pub Vec<Point>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Point {
    pub round: RoundNumber,
    pub passed: bool,
    pub value: f64,
}

/// What a round has shown of a measure.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lesson {
    Rose,
    Fell,
    Drifted,
    /// Its value must not join the baseline.
    Withheld,
    /// An open rise no longer shows in the window, or is no longer news.
    Closed,
    /// An open rise has been undone.
    Mended,
}

impl Tracks {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes its latest level as right. False if it is unknown.
    pub fn accept(&mut self, measure: &str) -> bool {
        let Some(Track { window, withheld, .. }) = self.0.remove(measure) else { return false };
        let mut window = if withheld.is_empty() { window } else { withheld };
        // So that these are its reference too.
        window.0.drain(..window.0.len().saturating_sub(REFERENCE));
        self.0.insert(measure.to_owned(), Track { window, ..Track::default() });
        true
    }

    /// The rounds that a control may have to go back to.
    pub fn rounds(&self) -> impl Iterator<Item = RoundNumber> {
        let lists = self.0.values().flat_map(|it| [&it.window, &it.reference, &it.open]);
        lists.flat_map(|points| &points.0).map(|point| point.round)
    }

    /// Of each measure, the values of its baseline. A rise that is not yet mended is no part of that.
    pub fn baselines(&self) -> impl Iterator<Item = (&str, Vec<f64>)> {
        self.0.iter().map(|(name, track)| {
            let points = if track.open.is_empty() { &track.window } else { &track.open };
            (&**name, points.0.iter().map(|point| point.value).collect())
        })
    }

    pub(super) fn get(&self, measure: &str) -> Option<&Track> {
        self.0.get(measure)
    }

    /// Whether it has come with every pass since it first did.
    pub(super) fn always_gave(&self, measure: &str) -> bool {
        let passes = |track: &'_ Track| {
            let passed = track.window.0.iter().filter(|point| point.passed);
            Vec::from_iter(passed.map(|point| point.round))
        };
        let own = self.get(measure).map(passes).unwrap_or_default();
        let (Some(first), Some(last)) = (own.first(), own.last()) else { return false };
        let mut others = self.0.values().flat_map(passes);
        others.all(|round| !(first..=last).contains(&&round) || own.contains(&round))
    }

    pub(super) fn learn(
        &mut self,
        measure: &str,
        round: RoundNumber,
        passed: bool,
        value: f64,
        lesson: Option<Lesson>,
    ) {
        let track = self.0.entry(measure.to_owned()).or_default();
        let (point, mut withheld) =
            (Point { round, passed, value: rounded(value) }, mem::take(&mut track.withheld));
        match lesson {
            // A busy night is left out. A second in a row is a changed host.
            Some(Lesson::Drifted) if !withheld.is_empty() => {
                *track = Track { window: withheld, ..Track::default() }
            }
            Some(Lesson::Drifted | Lesson::Withheld) => {
                withheld.0.drain(..withheld.0.len().saturating_sub(REFERENCE - 1));
                withheld.0.push(point);
                return track.withheld = withheld;
            }
            Some(Lesson::Mended) => *track = Track::default(),
            Some(Lesson::Rose) if track.open.is_empty() => track.open = track.start_anew(),
            Some(Lesson::Rose | Lesson::Fell) => _ = track.start_anew(),
            Some(Lesson::Closed) => track.open = Points::default(),
            None => {}
        }
        if track.window.0.len() == WINDOW {
            track.reference = Points(track.reference().to_vec());
            track.window.0.remove(0);
        }
        track.window.0.push(point);
    }

    pub(super) fn keep_within_bounds(&mut self, latest: &Measures) {
        if self.0.len() > MAX_TRACKS {
            self.0.retain(|name, _| latest.contains_key(name));
        }
    }
}

impl Track {
    /// What slow creep is measured against. Only a finding or a person moves it.
    pub fn reference(&self) -> &[Point] {
        let earliest = if self.reference.is_empty() { &self.window } else { &self.reference };
        earliest.0.get(..REFERENCE).unwrap_or_default()
    }

    /// Gives the level that it has left: after creep, the window has left that too.
    fn start_anew(&mut self) -> Points {
        let (window, reference) = (mem::take(&mut self.window), mem::take(&mut self.reference));
        let mut left = if reference.is_empty() { window } else { reference };
        left.0.truncate(REFERENCE);
        left
    }
}

impl Points {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl From<Points> for String {
    fn from(points: Points) -> Self {
        let mut text = Self::new();
        for Point { round, passed, value } in points.0 {
            let (gap, sign) =
                (if text.is_empty() { "" } else { " " }, if passed { ':' } else { '!' });
            write!(text, "{gap}{round}{sign}{value}").expect("a string takes any text");
        }
        text
    }
}

impl TryFrom<String> for Points {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let point = |word: &str| {
            let (round, value) = word.split_once([':', '!'])?;
            let (round, value) = (RoundNumber(round.parse().ok()?), value.parse().ok()?);
            Some(Point { round, passed: word.contains(':'), value })
        };
        let points = text.split_whitespace().map(point).collect::<Option<_>>();
        points.map(Self).ok_or_else(|| format!("{text:?} is not a list of measured rounds"))
    }
}
