//! Task sets: a scenario with `cases` stands for one scenario for each of them.

mod archive;
mod csv;
mod folders;
mod json_lines;
mod row;
#[cfg(test)]
mod tests;
mod uses;

use std::{collections::HashMap, path::PathBuf, sync::Arc};

use indexmap::IndexMap;
use muster_protocol::{Digest, prose, template::Variables};
use muster_transcript::TextError;
use serde::{Deserialize, Serialize};

use self::row::Row;
use super::{Mistake, Mistakes, Place, Placed, Written, source::Source};

pub use self::archive::archive as archive_folder;
pub(super) use self::{archive::add as add_archive, uses::Uses};

const MAX_CASES: usize = 20_000;
/// Of a case file, and of all the fields that are read from a set's folders.
const MAX_TEXT_BYTES: u64 = 64 << 20;
/// A round's plan holds every case with its scenario, and Postgres takes twice this.
const MAX_EXPANDED_BYTES: usize = 128 << 20;

/// One case of a set, with only the fields that the set uses.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Case {
    /// The name of the scenario as it was written.
    pub set: String,
    pub id: String,
    /// The id, and the fields that the runner needs.
    pub sent: Variables,
    /// The fields that only the coordinator's checks need.
    pub withheld: Variables,
    /// The blob of its folder's `workspace/`, on the first scenario of a chain.
    pub workspace: Option<Digest>,
    /// If it is one. A round does not keep this.
    #[serde(skip)]
    pub(super) folder: Option<PathBuf>,
}

impl Case {
    /// The name of the scenario that the case `id` of `set` becomes.
    pub fn scenario_name(set: &str, id: &str) -> String {
        format!("{set}[{id}]")
    }

    /// The reverse: a set and an id, or a plain scenario's name. A written name has no bracket.
    pub fn split_name(scenario: &str) -> (&str, Option<&str>) {
        let parts = scenario.strip_suffix(']').and_then(|start| start.split_once('['));
        parts.map_or((scenario, None), |(set, id)| (set, Some(id)))
    }

    pub fn variables(&self) -> Variables {
        self.sent.clone().and(&self.withheld)
    }
}

/// What a config's cases and its checks' files were read from.
#[derive(Debug, Default)]
pub(super) struct Files {
    /// With the folders, whose times change when a file is added.
    read: Vec<PathBuf>,
    patterns: Vec<PathBuf>,
    pub archives: HashMap<Digest, PathBuf>,
    archived_bytes: u64,
    archived_entries: usize,
}

impl Files {
    /// Those that were read, and any case folder that has appeared since.
    pub fn now(&self) -> impl Iterator<Item = PathBuf> {
        let found = self.patterns.iter().flat_map(|pattern| folders::matching(pattern)).flatten();
        self.read.iter().cloned().chain(found)
    }
}

/// Puts each set's cases in its place. `uses` has an entry for each set, followers included.
pub(super) fn expand(
    placed: &IndexMap<String, Placed>,
    written: &IndexMap<String, Written>,
    uses: &HashMap<&str, Uses>,
) -> Result<(IndexMap<String, Placed>, Files), Mistakes> {
    let (mut mistakes, mut files) = (Mistakes::default(), Files::default());
    let mut rows_by_chain = HashMap::new();
    for (name, Written { scenario, place }) in written {
        let Some(path) = &scenario.cases else { continue };
        let members = placed.iter().filter(|(_, member)| member.chain == *name);
        let wanted = Vec::from_iter(members.flat_map(|(member, _)| uses[&**member].fields()));
        match read(path, &wanted, &place.key("cases"), &mut files) {
            Ok(rows) => {
                row::check_all(&rows, &wanted, &mut mistakes);
                rows_by_chain.insert(name, rows);
            }
            Err(mistake) => mistakes.add(|| mistake),
        }
    }
    mistakes.none()?;

    let (mut expanded, mut bytes) = (IndexMap::new(), 0);
    for (name, set) in placed {
        let Some(rows) = rows_by_chain.get(&set.chain) else {
            expanded.insert(name.clone(), set.clone());
            continue;
        };
        let own_bytes = serde_json::to_vec(set).map_or(0, |json| json.len());
        for row in rows {
            let case = match uses[&**name].case(set, row) {
                Ok(case) => case,
                Err(mistake) => {
                    mistakes.add(|| mistake);
                    continue;
                }
            };
            bytes += own_bytes + case.sent.bytes() + case.withheld.bytes();
            if bytes > MAX_EXPANDED_BYTES {
                let limit = MAX_EXPANDED_BYTES >> 20;
                let message =
                    format!("with this set, the config's cases pass the limit of {limit} MiB");
                let remedy = "use fewer cases, or move their bulk to each case's `workspace/`";
                return Err(written[name].place.key("name").mistake(message, remedy).into());
            }
            let one = instance(set, case, placed);
            let key = one.scenario.name.clone();
            if placed.contains_key(&key) || expanded.contains_key(&key) {
                let message =
                    format!("this case of `{name}` and another scenario are both `{key}`");
                mistakes.add(|| row.mistake(message, "rename the case or the scenario"));
            }
            expanded.insert(key, one);
        }
    }
    mistakes.none().map(|()| (expanded, files))
}

/// The scenario that one case of `set` becomes. Within its chain, it refers to the same case.
fn instance(set: &Placed, case: Case, placed: &IndexMap<String, Placed>) -> Placed {
    let mut one = set.clone();
    let scenario = &mut one.scenario;
    let needs = scenario.needs.iter_mut().map(|need| &mut need.scenario);
    let names = [&mut one.chain, &mut scenario.name].into_iter();
    for name in names.chain(&mut scenario.continues).chain(needs) {
        if placed[&*name].chain == set.chain {
            *name = Case::scenario_name(name, &case.id);
        }
    }
    Placed { case: Some(case), ..one }
}

/// `wanted` are the fields that the set's chain uses.
fn read(
    written: &str,
    wanted: &[String],
    place: &Place,
    files: &mut Files,
) -> Result<Vec<Row>, Mistake> {
    let path = place.beside(written);
    let has_extension = |known: &[&str]| {
        path.extension().is_some_and(|it| known.iter().any(|known| it.eq_ignore_ascii_case(known)))
    };
    let is_table = has_extension(&["csv", "tsv"]);
    let is_json = has_extension(&["jsonl", "ndjson", "json"]);
    if !(is_table || is_json || path.is_file()) || path.is_dir() {
        return folders::read(place.pattern_beside(written), wanted, place, files);
    }

    let source = text_of(path, files).map_err(|(cause, remedy)| place.mistake(cause, remedy))?;
    if let Some(at) = source.text.find('\0') {
        let remedy = "save the file as UTF-8 text, not as a workbook or as UTF-16 without a mark";
        return Err(Mistake::new("this line has a NUL byte", remedy).at(&source, at..at));
    }
    let rows = match is_json || (!is_table && source.text.trim_start().starts_with('{')) {
        true => up_to_the_limit(json_lines::rows(&source))?,
        false => up_to_the_limit(csv::rows(&source)?)?,
    };
    if rows.is_empty() {
        let remedy = "give it a line for each case: a JSON object, or a row below a header";
        let message = format!("{} has no cases", source.path.display());
        return Err(Mistake::new(message, remedy).at(&source, 0..0));
    }
    Ok(rows)
}

/// Fails with a cause and a remedy.
fn text_of(path: PathBuf, files: &mut Files) -> Result<Arc<Source>, (String, &'static str)> {
    Source::read_at_most(files.read.push_mut(path), MAX_TEXT_BYTES).map_err(|unreadable| {
        let remedy = match unreadable.cause {
            TextError::Io(_) => "check the path, which is relative to this file",
            TextError::TooLarge(_) => "split the set, or leave out the fields that it does not use",
            TextError::Encoding { .. } => {
                "save it as UTF-8; a spreadsheet calls that \"CSV UTF-8\""
            }
        };
        (unreadable.to_string(), remedy)
    })
}

fn up_to_the_limit(rows: impl Iterator<Item = Result<Row, Mistake>>) -> Result<Vec<Row>, Mistake> {
    let rows: Vec<Row> = rows.take(MAX_CASES + 1).collect::<Result<_, _>>()?;
    let Some(extra) = rows.get(MAX_CASES) else { return Ok(rows) };
    let message = format!("a set has at most {}", prose::count(MAX_CASES, "case"));
    Err(extra.mistake(message, "move the cases from this one on to another set"))
}
