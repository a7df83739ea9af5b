//! The logs that OpenClaw has written, read without any of Muster's code.

use std::{collections::BTreeMap, fs, path::Path};

use rusqlite::{Connection, OpenFlags};

/// The JSONL of each conversation, from whichever kind of store this version keeps.
pub fn read(state_dir: &Path) -> Vec<String> {
    let agent = state_dir.join("agents/main");
    let files = in_files(&agent.join("sessions"));
    if files.is_empty() {
        in_database(&agent.join("agent/openclaw-agent.sqlite")).expect("OpenClaw's database")
    } else {
        files
    }
}

fn in_files(folder: &Path) -> Vec<String> {
    let files = fs::read_dir(folder).into_iter().flatten().map(|file| file.expect("a file").path());
    let ends = |file: &Path, suffix| file.to_string_lossy().ends_with(suffix);
    let logs = files.filter(|file| ends(file, ".jsonl") && !ends(file, ".trajectory.jsonl"));
    logs.map(|log| fs::read_to_string(log).expect("a log in UTF-8")).collect()
}

fn in_database(path: &Path) -> Result<Vec<String>, Box<dyn std::error::Error>> {
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let mut query = database.prepare("select * from transcript_events order by seq")?;
    let (mut rows, mut logs) = (query.query([])?, BTreeMap::<String, String>::new());
    while let Some(row) = rows.next()? {
        let entry = match row.get("event_json")? {
            Some(json) => json,
            None => String::from_utf8(zstd::decode_all(row.get_ref("event_zstd")?.as_blob()?)?)?,
        };
        *logs.entry(row.get("session_id")?).or_default() += &(entry + "\n");
    }
    Ok(logs.into_values().collect())
}
