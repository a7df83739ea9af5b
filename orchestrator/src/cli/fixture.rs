//! `muster fixture`.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use muster_protocol::prose;
use muster_replay::fixture::{self, Check, Choice, CutError};
use muster_runner::runtime::blocking;
use muster_transcript::{MAX_LOG_BYTES, ReadError, redact::Redactor};
use serde_json::json;

use super::{Global, backend::Backend, exit::Exit, output};
use crate::{
    model::config::{Mistake, is_same_file},
    ops::{Error, Result},
};

/// The fixture itself lists them all.
const GAPS_SHOWN: usize = 5;

#[derive(clap::Args)]
pub(super) struct Fixture {
    /// A log file, or a stored session's id or the start of it
    session: PathBuf,
    /// Keep this turn, counted from 1; may be repeated [default: all]
    #[arg(long = "turn", value_name = "N")]
    turns: Vec<usize>,
    /// Keep only these calls of the one turn, counted from 1
    #[arg(long, value_name = "A-B", value_parser = range)]
    calls: Option<RangeInclusive<usize>>,
    /// Write the fixture to this file [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Fixture {
    pub(super) async fn run(self, global: &Global, backend: &impl Backend) -> Result<Exit> {
        let Self { session, turns, calls, out } = self;
        if out.as_deref().is_some_and(|out| is_same_file(out, &session)) {
            return Err(Mistake::new("--out names the log itself", "choose another file").into());
        }
        let secrets = global.config_if_any()?.map(|config| config.secrets()).unwrap_or_default();
        let log = match id_in(&session) {
            Some(prefix) => stored(backend, prefix).await?,
            None => read(&session)?,
        };
        let cut = blocking(move || {
            let choice = Choice { turns: turns.into_iter().collect(), calls };
            let fixture =
                fixture::Fixture::cut(&log, &choice, &Redactor::from_environment(&secrets))?;
            Ok((fixture.to_json()?, fixture))
        });
        let (json, fixture) = cut.await.map_err(|error| explain(&error, &session))?;

        warn_of_shortfalls(&fixture);
        match out {
            Some(out) => save(&out, &json, &fixture, global),
            None => output::print(&json),
        }?;
        Ok(Exit::Success)
    }
}

fn range(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first @ 1..), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("give one call or a rising range, counted from 1, such as 4 or 2-6"),
    }
}

/// A file of the same name goes first.
fn id_in(session: &Path) -> Option<&str> {
    let is_id = |text: &&str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
    session.to_str().filter(is_id).filter(|_| !session.is_file())
}

async fn stored(backend: &impl Backend, prefix: &str) -> Result<Vec<u8>> {
    let (_, mut content) = backend.session_with_log(prefix).await?;
    let mut log = Vec::new();
    let unpacked = blocking(move || content.read_to_end(&mut log).map(|_| log));
    unpacked.await.map_err(Error::io("read the stored log"))
}

fn read(path: &Path) -> Result<Vec<u8>, Mistake> {
    let mut log = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_LOG_BYTES + 1).read_to_end(&mut log)) {
        Ok(bytes) if bytes as u64 > MAX_LOG_BYTES => {
            Err(explain(&ReadError::TooLarge.into(), path))
        }
        Ok(_) => Ok(log),
        Err(error) => Err(Mistake::new(
            format!("cannot read {}: {error}", path.display()),
            "name a log file, or an id from `muster session list`",
        )),
    }
}

fn explain(error: &CutError, session: &Path) -> Mistake {
    let remedy = match error {
        CutError::Log(_) => {
            "name one session's log; for a session in OpenClaw's database, run `muster ingest` on \
             that and give the id from `muster session list`"
        }
        CutError::NoSuchTurn { .. } | CutError::NoSuchCall { .. } => {
            "count from 1, as `muster replay` and `muster session show` do"
        }
        CutError::SeveralTurns(_) => "choose one with --turn",
        CutError::TooLarge => "choose less with --turn and --calls",
    };
    Mistake::new(format!("{}: {error}", session.display()), remedy)
}

fn warn_of_shortfalls(fixture: &fixture::Fixture) {
    if fixture.source.cut {
        output::warn("the log's compression breaks off, so its end is missing");
    }
    if fixture.source.damaged_lines > 0 {
        let lines = prose::count(fixture.source.damaged_lines, "damaged line");
        output::warn(format_args!("the log has {lines}, so calls may be missing"));
    }
    let warn = |turn, call, text: &str| {
        output::warn(format_args!("turn {turn}, call {call}: {}", prose::excerpt(text, 400)));
    };
    for gap in fixture.gaps.iter().take(GAPS_SHOWN) {
        warn(gap.turn, gap.call, &gap.reason);
    }
    if let more @ 1.. = fixture.gaps.len().saturating_sub(GAPS_SHOWN) {
        output::note(format_args!("The fixture lists {more} more under \"gaps\"."));
    }
    for it in &fixture.publications {
        let trouble = match it.check {
            Check::Match => continue,
            Check::MatchBeforeRedaction => "matched the published digest only before redaction",
            Check::Mismatch => "do not match the published digest",
        };
        warn(it.turn, it.call, &format!("the rebuilt files of `{}` {trouble}", it.directory));
    }
}

fn save(out: &Path, json: &str, fixture: &fixture::Fixture, global: &Global) -> Result<()> {
    replace(out, json).map_err(|error| {
        let message = format!("cannot write {}: {error}", out.display());
        Mistake::new(message, "name a file in a folder that exists and that you may write to")
    })?;
    let (turns, calls) = fixture.size();
    let (file, publications) = (out.display().to_string(), &fixture.publications);
    if global.json {
        return output::print_json(&json!({
            "file": file,
            "turns": turns,
            "calls": calls,
            "gaps": fixture.gaps,
            "publications": publications,
        }));
    }
    let matching = publications.iter().filter(|it| it.check != Check::Mismatch).count();
    let digests = match publications.len() {
        0 => "no published digest to check".to_owned(),
        all => format!("{matching} of {} matched", prose::count(all, "published digest")),
    };
    let (turns, calls) = (prose::count(turns, "turn"), prose::count(calls, "call"));
    output::print(&format!("Wrote {}: {turns}, {calls}, {digests}.\n", prose::plain(&file)))
}

/// An earlier fixture is not lost to a write that fails half way.
fn replace(out: &Path, json: &str) -> io::Result<()> {
    let Some(earlier) = out.canonicalize().ok().filter(|path| path.is_file()) else {
        return fs::write(out, json);
    };
    let mut new = tempfile::NamedTempFile::new_in(earlier.parent().unwrap_or(&earlier))?;
    new.write_all(json.as_bytes())?;
    new.as_file().set_permissions(earlier.metadata()?.permissions())?;
    new.persist(earlier).map(drop).map_err(|error| error.error)
}
