//! The keys that a `press` step can name.

use std::str::FromStr;

use super::InvalidPlan;
use crate::prose::verbatim;

/// Each key's `KeyboardEvent.key` and `keyCode`.
const NAMED: [(&str, u8); 26] = [
    ("Backspace", 8),
    ("Tab", 9),
    ("Enter", 13),
    ("Escape", 27),
    ("PageUp", 33),
    ("PageDown", 34),
    ("End", 35),
    ("Home", 36),
    ("ArrowLeft", 37),
    ("ArrowUp", 38),
    ("ArrowRight", 39),
    ("ArrowDown", 40),
    ("Insert", 45),
    ("Delete", 46),
    ("F1", 112),
    ("F2", 113),
    ("F3", 114),
    ("F4", 115),
    ("F5", 116),
    ("F6", 117),
    ("F7", 118),
    ("F8", 119),
    ("F9", 120),
    ("F10", 121),
    ("F11", 122),
    ("F12", 123),
];

const MODIFIERS: [(&str, Modifier); 4] = [
    ("Alt+", Modifier::Alt),
    ("Control+", Modifier::Control),
    ("Meta+", Modifier::Meta),
    ("Shift+", Modifier::Shift),
];

/// A key, and the modifiers held down with it: `Enter`, `a`, `Control+Shift+Tab`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chord {
    pub modifiers: Vec<Modifier>,
    pub key: Key,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modifier {
    Alt,
    Control,
    Meta,
    Shift,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Named { name: &'static str, code: u8 },
    Character(char),
}

impl FromStr for Chord {
    type Err = InvalidPlan;

    fn from_str(text: &str) -> Result<Self, InvalidPlan> {
        let (mut rest, mut modifiers) = (text, Vec::new());
        while let Some((after, modifier)) = MODIFIERS
            .into_iter()
            .filter(|(_, modifier)| !modifiers.contains(modifier))
            .find_map(|(prefix, modifier)| Some((rest.strip_prefix(prefix)?, modifier)))
        {
            modifiers.push(modifier);
            rest = after;
        }

        let key = Key::named(rest).ok_or_else(|| {
            let reason = format!(
                "is {}, and must be one character or a name such as Enter, Escape, Tab, Space or \
                 ArrowDown, after any of Alt+, Control+, Meta+ and Shift+",
                verbatim(text, 40)
            );
            InvalidPlan::at("key", reason)
        })?;
        Ok(Self { modifiers, key })
    }
}

impl Key {
    fn named(text: &str) -> Option<Self> {
        if text == "Space" {
            return Some(Self::Character(' '));
        }
        let character = text.parse().ok().filter(|c: &char| !c.is_control()).map(Self::Character);
        let named = NAMED.into_iter().find(|&(name, _)| name == text);
        character.or(named.map(|(name, code)| Self::Named { name, code }))
    }
}
