//! Cuts the steps out of an ATIF document, one at a time.
//!
//! A JSON parser would hold a string of any length, and give up at the first damage.

use std::io::BufRead;

use crate::{
    ReadError,
    damage::{Damage, Line},
    lines,
    nesting::Nesting,
};

/// The depths inside the document, its list of steps, and a step.
const DOCUMENT: usize = 1;
const LIST: usize = 2;
const STEP: usize = 3;

const LIST_KEY: &[u8] = br#""steps":"#;
const STEP_OPENING: &[u8] = br#"{"step_id""#;

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Outside,
    List,
    Step,
    /// After damage, which may have taken any brackets and quotes with it.
    Lost,
}

#[derive(Default)]
struct Splitter {
    place: Place,
    nesting: Nesting,
    /// The step so far, or what may turn out to be [`LIST_KEY`] or [`STEP_OPENING`].
    held: Vec<u8>,
}

pub(super) fn for_each(
    document: impl BufRead,
    mut parse: impl FnMut(&str) -> Result<Line, ReadError>,
) -> Result<Damage, ReadError> {
    let mut damage = Damage::default();
    let mut splitter = Splitter::default();

    lines::for_each_chunk(document, |chunk| {
        for &byte in chunk {
            if splitter.is_broken_by(byte) {
                damage.note();
                splitter.enter(Place::Lost, b"");
            } else if splitter.completes_step(byte) {
                damage.salvage(&splitter.held, &mut parse)?;
                damage.end_line();
            }
        }
        Ok(())
    })?;

    if splitter.nesting.depth() > 0 {
        damage.salvage(splitter.unfinished_step(), &mut |_| Ok(Line::Sound))?;
        damage.note();
    }
    damage.end_line();
    Ok(damage)
}

impl Splitter {
    fn is_broken_by(&self, byte: u8) -> bool {
        byte == 0 || byte == b'\n' && self.nesting.in_string() && self.place != Place::Lost
    }

    fn completes_step(&mut self, byte: u8) -> bool {
        let before = self.nesting.depth();
        self.nesting.advance(byte);

        match (self.place, before, self.nesting.depth()) {
            (Place::Lost, ..) if byte == b'{' => self.enter(Place::Lost, b"{"),
            (Place::Lost, ..) => {
                self.spell(byte, STEP_OPENING);
                if self.held == STEP_OPENING {
                    (self.place, self.nesting) = (Place::Step, Nesting::at(STEP));
                }
            }
            (Place::Outside, DOCUMENT, LIST) if self.held == LIST_KEY => self.place = Place::List,
            (Place::Outside, DOCUMENT, DOCUMENT) if byte == b',' => self.held.clear(),
            (Place::Outside, DOCUMENT, DOCUMENT) => self.spell(byte, LIST_KEY),
            (Place::List, LIST, DOCUMENT) => self.enter(Place::Outside, b""),
            (Place::List, LIST, STEP) => self.enter(Place::Step, &[byte]),
            (Place::Outside | Place::List, ..) => {}
            (Place::Step, _, depth) => {
                lines::extend(&mut self.held, &[byte]);
                if depth == LIST {
                    self.place = Place::List;
                    return true;
                }
            }
        }
        false
    }

    fn unfinished_step(&self) -> &[u8] {
        if self.place == Place::Step { &self.held } else { b"" }
    }

    fn enter(&mut self, place: Place, held: &[u8]) {
        self.place = place;
        self.held.clear();
        self.held.extend_from_slice(held);
    }

    /// Holds no more than it takes to compare with `word`.
    fn spell(&mut self, byte: u8, word: &[u8]) {
        if !byte.is_ascii_whitespace() && self.held.len() <= word.len() {
            self.held.push(byte);
        }
    }
}
