//! A turn's stored log, with its subagents'.

use std::io::{self, Read};

use muster_protocol::{Digest, evidence::SubagentLog};
use muster_transcript::{IndexedSession, Part, Passages, ReadError, Session, Subagent};
use sqlx::types::Json;

use super::{Db, Result, blobs};
use crate::model::packed::Packed;

/// Reading them blocks.
pub struct Logs {
    own: Packed,
    subagents: Vec<(SubagentLog, Packed)>,
}

type Reading<T> = std::result::Result<T, ReadError>;

impl Logs {
    pub async fn get(db: &mut Db, own: Digest, subagents: &[SubagentLog]) -> Result<Self> {
        let mut logs = Self { own: blobs::get(db, own).await?, subagents: Vec::new() };
        for subagent in subagents {
            logs.subagents.push((subagent.clone(), blobs::get(db, subagent.content).await?));
        }
        Ok(logs)
    }

    /// With its subagents' calls in its last turn.
    pub fn read(&mut self) -> Reading<Session> {
        muster_transcript::read_with_subagents(self.own.plain()?, opened(&mut self.subagents)?)
    }

    /// The session of its own log, and if it has subagents, what [`Self::read`] gives too.
    pub fn read_alone_and_whole(&mut self) -> Reading<(IndexedSession, Option<Reading<Session>>)> {
        let alone = muster_transcript::read_indexed(self.own.plain()?)?;
        Ok((alone, (!self.subagents.is_empty()).then(|| self.read())))
    }

    pub fn passages(&mut self, parts: impl IntoIterator<Item = Part>) -> Reading<Passages> {
        muster_transcript::read_passages(self.own.plain()?, opened(&mut self.subagents)?, parts)
    }
}

fn opened(logs: &mut [(SubagentLog, Packed)]) -> io::Result<Vec<Subagent<impl Read>>> {
    let subagents = logs.iter_mut().map(|(log, packed)| {
        let (name, earlier_turns) = (log.name.clone(), log.earlier_turns);
        Ok(Subagent { name, plain: packed.plain()?, earlier_turns })
    });
    subagents.collect()
}

/// Those that were collected with this session's log, if an attempt left it.
pub async fn subagents_of(db: &mut Db, session: Digest) -> Result<Vec<SubagentLog>> {
    let found = sqlx::query_scalar!(
        r#"select evidence -> 'log' -> 'subagents' as "logs: Json<Vec<SubagentLog>>"
           from attempts where session = $1 order by id desc limit 1"#,
        session.to_string(),
    );
    Ok(found.fetch_optional(db).await?.flatten().map(|logs| logs.0).unwrap_or_default())
}
