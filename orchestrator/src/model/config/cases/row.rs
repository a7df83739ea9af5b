//! A case as it was read, whatever from.

use std::{
    collections::{BTreeSet, HashMap},
    fmt,
    path::PathBuf,
    sync::Arc,
};

use muster_protocol::{Digest, prose};
use muster_transcript::is_blank;

use crate::model::config::{Mistake, Mistakes, Place, mistake::choose_from, source::Source};

pub(super) const ID: &str = "id";
const MAX_ID_BYTES: usize = 200;

pub(super) struct Row {
    pub id: String,
    /// By [`field_name`], which may come twice.
    pub fields: Vec<(String, String)>,
    pub workspace: Option<Digest>,
    pub origin: Origin,
}

pub(super) enum Origin {
    /// With the offset at which the row starts.
    File(Arc<Source>, usize),
    /// With the `cases` that matched it.
    Folder(PathBuf, Place),
}

/// A field's name without what people spell in several ways. Names that would share an
/// environment variable are therefore one name.
pub(super) fn field_name(written: &str) -> String {
    let name = written.trim_matches(is_blank).to_lowercase();
    name.replace(|c: char| c.is_whitespace() || c == '-' || c == '.', "_")
}

/// A data frame writes the id 7 as `7.0`.
pub(super) fn without_point(number: &str) -> &str {
    number.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok()).unwrap_or(number)
}

impl Row {
    /// A row of a file, named by its `id` or else by its content.
    pub fn new(fields: Vec<(String, String)>, origin: Origin) -> Self {
        let given = fields.iter().find(|(name, _)| name == ID);
        let id = match given.map(|(_, id)| id.trim_matches(is_blank)) {
            Some(id) if !id.is_empty() => id.to_owned(),
            _ => digest(&fields),
        };
        Self { id, fields, workspace: None, origin }
    }

    pub fn field(&self, name: &str) -> Option<&str> {
        if name == ID { Some(&self.id) } else { self.values(name).next() }
    }

    fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.fields.iter().filter(move |(other, _)| other == name).map(|(_, value)| &**value)
    }

    pub fn mistake(&self, message: impl Into<String>, remedy: impl Into<String>) -> Mistake {
        self.origin.mistake(message, remedy)
    }
}

/// Empty fields are left out, since a table cannot tell them from absent ones.
fn digest(fields: &[(String, String)]) -> String {
    let given = fields.iter().filter(|(name, value)| name != ID && !value.trim().is_empty());
    let sorted = BTreeSet::from_iter(given.map(|(name, value)| (name, value.trim())));
    format!("{:.12}", Digest::of(serde_json::json!(sorted).to_string()))
}

impl Origin {
    pub fn mistake(&self, message: impl Into<String>, remedy: impl Into<String>) -> Mistake {
        match self {
            Self::File(source, at) => Mistake::new(message, remedy).at(source, *at..*at),
            Self::Folder(_, cases) => cases.mistake(format!("{self}: {}", message.into()), remedy),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(source, at) => {
                write!(f, "line {}", source.text[..*at].matches('\n').count() + 1)
            }
            Self::Folder(path, _) => path.display().fmt(f),
        }
    }
}

/// Makes sure that each row has an id of its own, and each of the `wanted` fields once.
pub(super) fn check_all(rows: &[Row], wanted: &[String], mistakes: &mut Mistakes) {
    let mut seen: HashMap<&str, &Row> = HashMap::new();
    for row in rows {
        if row.id.len() > MAX_ID_BYTES || row.id.contains(char::is_control) {
            let remedy = format!("give one on one line, of at most {MAX_ID_BYTES} bytes");
            mistakes.add(|| row.mistake("this cannot be a case's id", remedy));
        } else if let Some(first) = seen.insert(&row.id, row) {
            mistakes.add(|| repeated(row, first));
        }
    }
    for name in BTreeSet::from_iter(wanted.iter().map(String::as_str).chain([ID])) {
        if let Some(row) = rows.iter().find(|row| row.values(name).count() > 1) {
            mistakes.add(|| {
                row.mistake(
                    format!("two fields of this case are both `{name}`"),
                    "rename one; capitals, spaces, `-`, `.`, `_` and a file's extension do not \
                     tell names apart",
                )
            });
        }
        let lacking = Vec::from_iter(rows.iter().filter(|row| row.field(name).is_none()));
        // A misspelt placeholder is one mistake, not one for each case.
        let is_everywhere = lacking.len() == rows.len();
        for row in lacking.into_iter().take(if is_everywhere { 1 } else { usize::MAX }) {
            mistakes.add(|| missing(row, name, is_everywhere));
        }
    }
}

fn repeated(row: &Row, first: &Row) -> Mistake {
    if row.id == digest(&row.fields) {
        let message = format!("this case repeats that of {}", first.origin);
        return row.mistake(message, "remove one, or give each an `id` of its own");
    }
    let message = format!("the id `{}` is repeated from {}", row.id, first.origin);
    row.mistake(message, "give each case an id of its own")
}

fn missing(row: &Row, name: &str, is_everywhere: bool) -> Mistake {
    let remedy = match row.origin {
        Origin::File(..) if is_everywhere && !row.fields.is_empty() => format!(
            "add it to every case (a table's first line is its header), or change the \
             placeholder: {}",
            choose_from(name, row.fields.iter().map(|(name, _)| &**name))
        ),
        Origin::File(..) => "add it, or remove the case".to_owned(),
        Origin::Folder(..) => format!("add a file such as `{name}.md` to that folder"),
    };
    let id = prose::plain(&row.id);
    row.mistake(
        format!("the case `{id}` has no field `{name}`, which a placeholder asks for"),
        remedy,
    )
}
