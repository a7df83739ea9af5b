//! What a command said about a round.

use serde_json::Value;

use super::Process;

pub struct Round {
    pub exit: i32,
    pub stderr: String,
    pub document: Value,
}

impl Round {
    /// Waits for a command that prints a round document.
    pub fn printed_by(mut process: Process) -> Self {
        let exit = process.wait().expect("an exit code");
        let document = serde_json::from_slice(&process.stdout()).expect("a JSON document");
        Self { exit, stderr: process.stderr(), document }
    }

    /// Asserts the exit code and the whole matrix, in any order, written as in
    /// `create@laptop failed, edit@laptop blocked<create`. After `<` comes a cascade's root.
    #[track_caller]
    pub fn assert(&self, exit: i32, matrix: &str) -> &Self {
        let mut expected: Vec<_> = matrix.split(',').map(|cell| cell.trim().to_owned()).collect();
        let mut found: Vec<_> = self.cells().map(describe).collect();
        expected.sort();
        found.sort();
        let reasons = self.cells().map(|cell| format!("{}: {}\n", name(cell), cell["reason"]));
        let reasons: String = reasons.collect();
        assert_eq!((self.exit, found), (exit, expected), "\n{reasons}{}", self.stderr);
        self
    }

    /// The cell that is named as in `create@laptop`.
    #[track_caller]
    pub fn cell(&self, wanted: &str) -> &Value {
        self.cells().find(|cell| name(cell) == wanted).expect("a cell of that name")
    }

    fn cells(&self) -> impl Iterator<Item = &Value> {
        self.document["cells"].as_array().expect("a list of cells").iter()
    }
}

fn name(cell: &Value) -> String {
    let variant = cell["variant"].as_str().map(|name| format!("/{name}")).unwrap_or_default();
    ["scenario", "host"].map(|field| cell[field].as_str().expect("a name")).join("@") + &variant
}

fn describe(cell: &Value) -> String {
    let root = nullable(cell, "cascade_of").map(|root| format!("<{root}")).unwrap_or_default();
    format!("{} {}{root}", name(cell), nullable(cell, "outcome").unwrap_or("pending"))
}

/// A field that must be there, as text or null. Indexing would take a missing one for null.
#[track_caller]
pub fn nullable<'a>(object: &'a Value, field: &str) -> Option<&'a str> {
    match object.get(field) {
        Some(Value::String(text)) => Some(text),
        Some(Value::Null) => None,
        _ => panic!("{field} is neither text nor null in {object}"),
    }
}
