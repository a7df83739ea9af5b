//! The file, named by `MUSTER_MEASURES`, in which a command may leave numbers of its own.

use std::{collections::BTreeSet, fmt, path::PathBuf};

use muster_protocol::{
    evidence::Ending,
    measure::{FILE_VARIABLE, MAX_NAME_BYTES, MAX_VALUE, MAX_WRITTEN, Measures, is_name, range},
    prose,
};
use muster_transcript::{TextError, read_text, redact::Redactor};
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use crate::{files, runtime::blocking, scope::Scope};

const MAX_BYTES: u64 = 64 << 10;
const MAX_QUOTED_CHARS: usize = 80;
const WRITE_AN_OBJECT: &str = r#"write one JSON object of names and numbers, such as {"rows": 12}"#;
const WRITE_A_FINITE_NUMBER: &str = "write a finite number, or leave that name out";

/// Nothing is made until a command writes to it, and what it wrote goes when this is dropped.
pub struct MeasuresFile {
    path: PathBuf,
    redactor: Redactor,
}

impl MeasuresFile {
    /// With the scope for the commands that may write it.
    pub fn offer(scope: &Scope) -> (Self, Scope) {
        let path = scope.scratch.with_extension(format!("measures-{:08x}.json", fastrand::u32(..)));
        let scope = Scope { measures_file: Some(path.clone()), ..scope.clone() };
        (Self { path, redactor: scope.spool.redactor.clone() }, scope)
    }

    /// Adds what was written to `measures`. If it is unfit, a completed `ending` becomes an error.
    pub async fn collect(self, measures: &mut Measures, ending: &mut Ending) {
        // Most commands write none, and should not pay for a trip to another thread.
        if self.path.symlink_metadata().is_err() {
            return;
        }
        let earlier = measures.clone();
        match blocking(move || merged(earlier, &self.redactor.text(&self.read()?))).await {
            Ok(all) => *measures = all,
            Err(problem) if *ending == Ending::Completed => {
                let reason = format!("the file that {FILE_VARIABLE} names {problem}");
                *ending = Ending::Error { reason };
            }
            Err(_) => {}
        }
    }

    fn read(&self) -> Result<String, String> {
        if !self.path.symlink_metadata().is_ok_and(|file| file.is_file()) {
            return Err(format!("is not a plain file; {WRITE_AN_OBJECT}"));
        }
        let file = files::open_plain(&self.path).map_err(TextError::Io);
        file.and_then(|file| read_text(file, MAX_BYTES)).map_err(|error| match error {
            TextError::TooLarge(most) => {
                format!("is larger than the limit of {} KiB; {WRITE_AN_OBJECT}", most >> 10)
            }
            error => format!("cannot be read ({error}); {WRITE_AN_OBJECT}"),
        })
    }
}

impl Drop for MeasuresFile {
    fn drop(&mut self) {
        files::remove_folder(&self.path);
    }
}

/// An error is a clause about the file, with its remedy.
fn merged(mut measures: Measures, text: &str) -> Result<Measures, String> {
    if text.trim().is_empty() {
        return Ok(measures);
    }
    let Entries(entries) = serde_json::from_str(text).map_err(|error| malformed(text, &error))?;
    let mut names = BTreeSet::new();
    for (name, value) in entries {
        let quoted = prose::verbatim(&name, MAX_QUOTED_CHARS);
        if !is_name(&name) {
            return Err(format!(
                "has the name {quoted}; start a name with a letter, and use at most \
                 {MAX_NAME_BYTES} letters, digits, dots, dashes and underscores"
            ));
        }
        if !names.insert(name.clone()) {
            return Err(format!("has the name {quoted} twice; write each name once"));
        }
        let written = prose::excerpt(value.get(), MAX_QUOTED_CHARS);
        let unfit =
            |problem: &str| format!("gives {quoted} the value {written}, which is {problem}");
        match value.get().parse::<f64>() {
            Ok(number) if range(&name).contains(&number) => measures.insert(name, number),
            Ok(number) if number.abs() <= MAX_VALUE => {
                return Err(unfit(
                    "impossible for Muster's measure of that name; use another name",
                ));
            }
            Ok(number) if number.is_finite() => {
                return Err(unfit(&format!("past the limit of {MAX_VALUE:e}; use a larger unit")));
            }
            Ok(_) => return Err(unfit(&format!("not finite; {WRITE_A_FINITE_NUMBER}"))),
            Err(_) => return Err(unfit("not a number; write a bare number, such as 1.5")),
        };
    }
    if measures.len() > MAX_WRITTEN {
        let count = measures.len();
        return Err(format!(
            "has too many names: {count} in this attempt, and the limit is {MAX_WRITTEN}; write fewer"
        ));
    }
    Ok(measures)
}

fn malformed(text: &str, error: &serde_json::Error) -> String {
    // Python writes NaN and Infinity, and printf writes nan and inf, though JSON has none of them.
    let mut values = text.split(':').skip(1).filter_map(|rest| rest.split([',', '}']).next());
    let is_not_finite = |value: &&str| value.trim().parse::<f64>().is_ok_and(|it| !it.is_finite());
    match values.find(is_not_finite) {
        _ if error.is_data() => format!("does not hold a JSON object; {WRITE_AN_OBJECT}"),
        Some(value) => {
            let value = prose::excerpt(value, MAX_QUOTED_CHARS);
            format!("has the number {value}, which is not finite; {WRITE_A_FINITE_NUMBER}")
        }
        None => format!("is not valid JSON ({error}); {WRITE_AN_OBJECT}"),
    }
}

/// An object as it was written. A map would hide a name that comes twice.
#[derive(Default)]
struct Entries(Vec<(String, Box<RawValue>)>);

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
