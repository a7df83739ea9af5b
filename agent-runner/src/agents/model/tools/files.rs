//! `write`, `read` and `edit`.

use std::ops::Range;

use muster_protocol::prose;
use serde::Deserialize;

use super::{Done, Outcome, ToolError};
use crate::agents::model::folder::{Content, Folder};

/// About 8,000 tokens, which is much of a small model's context.
const MAX_READ_BYTES: usize = 32 << 10;
const MAX_NAMES: usize = 200;
const MAX_EDITS: usize = 64;

#[derive(Deserialize)]
pub struct Write {
    path: String,
    content: String,
}

#[derive(Deserialize)]
pub struct Read {
    path: String,
    offset: Option<usize>,
}

/// One replacement, or a list of them as OpenClaw's tool takes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Edit {
    path: String,
    #[serde(default)]
    edits: Vec<Replacement>,
    old_text: Option<String>,
    new_text: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Replacement {
    old_text: String,
    new_text: String,
}

impl Write {
    pub fn run(self, folder: &Folder) -> Done {
        let failed = ToolError::at(&self.path);
        let place = folder.place(&self.path).map_err(&failed)?;
        folder.write(&place, self.content.as_bytes()).map_err(&failed)?;
        let size = prose::count(self.content.len(), "byte");
        Ok(Outcome::success(format!("Wrote {size} to {place}.")))
    }
}

impl Read {
    pub fn run(self, folder: &Folder) -> Done {
        let content = folder.place(&self.path).and_then(|place| folder.read(&place, MAX_NAMES + 1));
        Ok(Outcome::success(match content.map_err(ToolError::at(&self.path))? {
            Content::File(bytes) => self.part_of(&text(bytes, &self.path)?)?,
            Content::Names(names) if names.is_empty() => "The folder is empty.".to_owned(),
            Content::Names(names) if names.len() <= MAX_NAMES => names.join("\n"),
            Content::Names(names) => {
                format!(
                    "{}\n[A listing stops at {MAX_NAMES} names.]",
                    names[..MAX_NAMES].join("\n")
                )
            }
        }))
    }

    fn part_of(&self, text: &str) -> Result<String, ToolError> {
        let (offset, size) = (self.offset.unwrap_or(0), text.len());
        if offset > size {
            return Err(format!("the offset is past the end of the file's {size} bytes").into());
        }
        let start = text.floor_char_boundary(offset);
        let end = text.floor_char_boundary(start + MAX_READ_BYTES);
        Ok(match &text[start..end] {
            "" => "There is no text here.".to_owned(),
            part if end == size => part.to_owned(),
            part => format!(
                "{part}\n[A read stops at {} KiB. The file has {size} bytes; read on with \"offset\": {end}.]",
                MAX_READ_BYTES >> 10
            ),
        })
    }
}

impl Edit {
    pub fn run(self, folder: &Folder) -> Done {
        let Self { path, mut edits, old_text, new_text } = self;
        match (old_text, new_text) {
            (Some(old_text), Some(new_text)) => edits.push(Replacement { old_text, new_text }),
            (None, None) if !edits.is_empty() => {}
            _ => return Err(ToolError::Arguments("it needs both oldText and newText".to_owned())),
        }
        if edits.len() > MAX_EDITS {
            return Err(format!("one call makes at most {MAX_EDITS} edits").into());
        }

        let failed = ToolError::at(&path);
        let place = folder.place(&path).map_err(&failed)?;
        let Content::File(bytes) = folder.read(&place, 0).map_err(&failed)? else {
            return Err(format!("{place} is a folder").into());
        };
        let edited = replace(&text(bytes, &path)?, &edits)?;
        folder.write(&place, edited.as_bytes()).map_err(&failed)?;
        Ok(Outcome::success(format!("Made {} in {place}.", prose::count(edits.len(), "edit"))))
    }
}

/// Each replacement is looked for in the text as it was, and all are made or none.
fn replace(text: &str, edits: &[Replacement]) -> Result<String, String> {
    let found = edits.iter().map(|edit| Ok((edit.find_in(text)?, &edit.new_text)));
    let mut found = found.collect::<Result<Vec<_>, String>>()?;
    found.sort_by_key(|(range, _)| range.start);

    let (mut edited, mut done) = (String::new(), 0);
    for (range, new_text) in found {
        let between = text.get(done..range.start).ok_or("two edits overlap; make them one")?;
        edited.extend([between, new_text]);
        done = range.end;
    }
    edited += &text[done..];
    if edited == text { Err("newText is the same as oldText".to_owned()) } else { Ok(edited) }
}

impl Replacement {
    fn find_in(&self, text: &str) -> Result<Range<usize>, String> {
        let (old, quoted) = (self.old_text.as_str(), prose::excerpt(&self.old_text, 60));
        match (text.find(old), text.rfind(old)) {
            _ if old.is_empty() => Err("oldText is empty; use write for a whole file".to_owned()),
            (Some(first), Some(last)) if first == last => Ok(first..first + old.len()),
            (Some(_), _) => {
                Err(format!("`{quoted}` occurs more than once; put more around it in oldText"))
            }
            (None, _) => Err(format!("the file has no `{quoted}`; read it, and copy the text")),
        }
    }
}

fn text(bytes: Vec<u8>, path: &str) -> Result<String, String> {
    String::from_utf8(bytes).map_err(|_| format!("{path} is not a text file"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str, edits: &[(&str, &str)]) -> Result<String, String> {
        let edit = |&(old, new): &(&str, &str)| Replacement {
            old_text: old.to_owned(),
            new_text: new.to_owned(),
        };
        replace(text, &edits.iter().map(edit).collect::<Vec<_>>())
    }

    #[test]
    fn replacements_do_not_see_each_other() {
        assert_eq!(edited("é one two", &[("two", "one"), ("one", "two")]).unwrap(), "é two one");
    }

    #[test]
    fn an_edit_that_is_not_plain_in_its_meaning_is_refused() {
        for (edits, reason) in [
            (&[("aa", "b")][..], "occurs more than once"),
            (&[("aaa", "b"), ("z", "b")], "has no `z`"),
            (&[("aaa ", "b"), (" x", "b")], "overlap"),
            (&[("", "b")], "is empty"),
            (&[("x", "x")], "the same"),
        ] {
            let refusal = edited("aaa x", edits).unwrap_err();
            assert!(refusal.contains(reason), "{refusal}");
        }
    }
}
