//! XML as a stream of nodes: strict about structure, and forgiving about what text holds.

use std::{
    borrow::Cow,
    io::{self, BufRead},
};

use quick_xml::{
    Reader,
    escape::unescape,
    events::{BytesStart, Event},
};

use super::{Error, MAX_DEPTH};
use crate::{
    encoding::{decode, is_padding},
    excerpt::excerpt,
};

/// An element's further attributes are passed over.
const MAX_ATTRIBUTES: usize = 256;

/// A crash loses whole disk sectors. Fewer zeros than that can be a test's own output.
const SECTOR_BYTES: usize = 512;

pub(super) enum Node<'a> {
    Open(Element),
    Close,
    Text(Cow<'a, str>),
    Comment(Cow<'a, str>),
    /// A block of zeros, which may have replaced whole elements.
    Zeros,
}

pub(super) struct Element {
    /// Without its namespace.
    pub name: String,
    attributes: Vec<(String, String)>,
}

impl Element {
    /// The attribute's value, unless it is missing or blank.
    pub fn get(&self, name: &str) -> Option<&str> {
        let (_, value) = self.attributes.iter().find(|(key, _)| key == name)?;
        Some(value.trim()).filter(|value| !value.is_empty())
    }

    fn parse(tag: &BytesStart) -> Result<Self, String> {
        let name = decode(tag.local_name().as_ref()).into_owned();
        let mut attributes = Vec::new();
        for attribute in tag.attributes().with_checks(false).take(MAX_ATTRIBUTES) {
            let attribute = attribute.map_err(|_| format!("<{name}> has a broken attribute"))?;
            let key = decode(attribute.key.as_ref()).into_owned();
            // This is what a lost quote looks like, and it may have swallowed a failure.
            if attribute.value.contains(&b'<') {
                return Err(format!("the attribute {key} of <{name}> holds a bare \"<\""));
            }
            attributes.push((key, resolve(&decode(&attribute.value))));
        }
        Ok(Self { name, attributes })
    }
}

/// Hands each node inside a root to `visit`. Documents may follow one another.
pub(super) fn for_each(
    text: impl BufRead,
    mut visit: impl FnMut(Node) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut reader = Reader::from_reader(text);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let mut buffer = Vec::new();
    let (mut line, mut depth) = (1, 0);

    loop {
        let invalid = |cause: &str| Error::InvalidXml { line, cause: excerpt(cause) };
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(_)) if depth == MAX_DEPTH => return Err(Error::TooDeep),
            Ok(Event::Start(tag)) => {
                depth += 1;
                visit(Node::Open(Element::parse(&tag).map_err(|cause| invalid(&cause))?))?;
            }
            Ok(Event::End(_)) => {
                depth -= 1;
                visit(Node::Close)?;
            }
            Ok(Event::Text(text)) if depth == 0 => {
                let stray = decode(&text);
                let stray = stray.trim_matches(is_padding);
                if !stray.is_empty() {
                    let line =
                        line + line_ends(&text[..text.len() - text.trim_ascii_start().len()]);
                    let cause = excerpt(&format!("there is text outside the root: {stray}"));
                    return Err(Error::InvalidXml { line, cause });
                }
            }
            Ok(Event::Text(text)) => visit(Node::Text(decode(&text)))?,
            Ok(Event::CData(text)) => visit(Node::Text(decode(&text)))?,
            Ok(Event::GeneralRef(name)) => {
                visit(Node::Text(resolve(&format!("&{};", decode(&name))).into()))?;
            }
            Ok(Event::Comment(text)) => visit(Node::Comment(decode(&text)))?,
            Ok(Event::Eof) if depth == 0 => return Ok(()),
            Ok(Event::Eof) => return Err(invalid("it ends before its root is closed")),
            Ok(Event::Decl(_) | Event::PI(_) | Event::DocType(_) | Event::Empty(_)) => {}
            Err(quick_xml::Error::Io(error)) => {
                return Err(io::Error::new(error.kind(), error).into());
            }
            Err(quick_xml::Error::Syntax(error)) => return Err(invalid(&error.to_string())),
            Err(quick_xml::Error::IllFormed(error)) => return Err(invalid(&error.to_string())),
            Err(error) => return Err(invalid(&error.to_string())),
        }
        if depth > 0 && has_zeroed_sector(&buffer) {
            visit(Node::Zeros)?;
        }
        line += line_ends(&buffer);
        buffer.clear();
    }
}

fn has_zeroed_sector(bytes: &[u8]) -> bool {
    bytes.contains(&0) && bytes.split(|byte| *byte != 0).any(|zeros| zeros.len() >= SECTOR_BYTES)
}

fn line_ends(bytes: &[u8]) -> u64 {
    let is_end = |at: &usize| match bytes[*at] {
        b'\r' => bytes.get(at + 1) != Some(&b'\n'),
        byte => byte == b'\n',
    };
    (0..bytes.len()).filter(is_end).count() as u64
}

/// Resolves XML's own five entities and references to characters. Any other stays as written, so
/// nothing that a document defines is ever expanded or fetched.
fn resolve(text: &str) -> String {
    let mut pieces = text.split('&');
    let mut resolved = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let written = format!("&{piece}");
        resolved.push_str(unescape(&written).as_deref().unwrap_or(&written));
    }
    resolved
}
