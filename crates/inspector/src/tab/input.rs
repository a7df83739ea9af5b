//! Real mouse and key input, which goes to whatever is on top or has the focus.

use muster_protocol::browser::{Chord, Key, Modifier};
use serde::Deserialize;

use super::Tab;
use crate::devtools::{
    Command, Error,
    input::{DispatchKeyEvent, KeyEvent, click, insert_text},
};

/// Of a longer text, only the end is typed key by key. The rest arrives at once, as if dictated.
const MAX_TYPED_CHARS: usize = 100;

const SHIFT: u8 = 8;

/// The keys of a US keyboard other than letters and digits: their characters, `code` and `keyCode`.
const PUNCTUATION: [(&str, &str, u8); 12] = [
    (" ", "Space", 32),
    (";:", "Semicolon", 186),
    ("=+", "Equal", 187),
    (",<", "Comma", 188),
    ("-_", "Minus", 189),
    (".>", "Period", 190),
    ("/?", "Slash", 191),
    ("`~", "Backquote", 192),
    ("[{", "BracketLeft", 219),
    ("\\|", "Backslash", 220),
    ("]}", "BracketRight", 221),
    ("'\"", "Quote", 222),
];

/// In CSS pixels from the viewport's top left corner.
#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Point {
    x: f64,
    y: f64,
}

impl Tab {
    pub async fn click(&self, Point { x, y }: Point) -> Result<(), Error> {
        let [moved, pressed, released] = click(x, y).map(|event| self.input(event));
        // Sent together, since a lone move would wait for the next frame.
        tokio::try_join!(biased; moved, pressed, released).map(drop)
    }

    pub async fn press(&self, Chord { modifiers, key }: &Chord) -> Result<(), Error> {
        let mut held = 0;
        for &modifier in modifiers {
            let (bit, key) = modifier_key(modifier);
            held |= bit;
            self.input(key_event(KeyEvent::RawDown, key, held)).await?;
        }
        self.stroke(*key, held).await?;
        for &modifier in modifiers.iter().rev() {
            let (bit, key) = modifier_key(modifier);
            held &= !bit;
            self.input(key_event(KeyEvent::Up, key, held)).await?;
        }
        Ok(())
    }

    /// Replaces the selection.
    pub async fn type_text(&self, text: &str) -> Result<(), Error> {
        if text.is_empty() {
            return self.stroke(Key::Named { name: "Delete", code: 46 }, 0).await;
        }
        // As keys, Enter could send a form and Tab would leave the field.
        let typed = text.char_indices().rev().take(MAX_TYPED_CHARS);
        let start = typed.take_while(|&(_, c)| !c.is_control()).last();
        let (inserted, typed) = text.split_at(start.map_or(text.len(), |(at, _)| at));
        if !inserted.is_empty() {
            self.input(insert_text(inserted)).await?;
        }
        for character in typed.chars() {
            self.stroke(Key::Character(character), 0).await?;
        }
        Ok(())
    }

    async fn stroke(&self, key: Key, held: u8) -> Result<(), Error> {
        let key = match key {
            Key::Character(c) if held & SHIFT != 0 => Key::Character(c.to_ascii_uppercase()),
            key => key,
        };
        let is_shortcut = held & !SHIFT != 0;
        let text = match key {
            _ if is_shortcut => None,
            Key::Character(character) => Some(character.to_string()),
            Key::Named { name, .. } => (name == "Enter").then(|| "\r".to_owned()),
        };
        // On macOS this is the work of a menu, which a headless browser lacks.
        let selects_all = cfg!(target_os = "macos") && is_shortcut && key == Key::Character('a');
        let down = DispatchKeyEvent {
            text,
            commands: selects_all.then_some(&["selectAll"]),
            ..key_event(KeyEvent::Down, key, held)
        };
        self.input(down).await?;
        self.input(key_event(KeyEvent::Up, key, held)).await
    }

    async fn input(&self, event: impl Into<Command>) -> Result<(), Error> {
        match self.session.ask(event.into()).await {
            // Input that makes the page navigate may be answered with a refusal.
            Err(error) if !error.is_document_gone() => Err(error),
            _ => Ok(()),
        }
    }
}

/// Its bit in an event's `modifiers`, and its own key.
fn modifier_key(modifier: Modifier) -> (u8, Key) {
    let (bit, name, code) = match modifier {
        Modifier::Alt => (1, "Alt", 18),
        Modifier::Control => (2, "Control", 17),
        Modifier::Meta => (4, "Meta", 91),
        Modifier::Shift => (SHIFT, "Shift", 16),
    };
    (bit, Key::Named { name, code })
}

fn key_event(kind: KeyEvent, key: Key, held: u8) -> DispatchKeyEvent {
    let (key, (place, code)) = match key {
        Key::Named { name: name @ ("Alt" | "Control" | "Meta" | "Shift"), code } => {
            (name.to_owned(), (format!("{name}Left"), code))
        }
        Key::Named { name, code } => (name.to_owned(), (name.to_owned(), code)),
        Key::Character(character) => (character.to_string(), place_of(character)),
    };
    DispatchKeyEvent {
        kind,
        key,
        code: place,
        windows_virtual_key_code: code,
        modifiers: held,
        text: None,
        commands: None,
    }
}

/// The `code` and `keyCode` of the key that has this character.
fn place_of(character: char) -> (String, u8) {
    match u8::try_from(character.to_ascii_uppercase()) {
        Ok(letter @ b'A'..=b'Z') => (format!("Key{}", char::from(letter)), letter),
        Ok(digit @ b'0'..=b'9') => (format!("Digit{character}"), digit),
        _ => (PUNCTUATION.into_iter().find(|(characters, ..)| characters.contains(character)))
            .map(|(_, place, code)| (place.to_owned(), code))
            .unwrap_or_default(),
    }
}
