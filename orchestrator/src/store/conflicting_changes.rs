//! Changes that were to be qualified, and got no round since they do not merge.

use chrono::{DateTime, Utc};
use muster_protocol::prose;
use sqlx::types::Json;

use super::{Db, Result, Run, jsonb};
use crate::model::conflicts::Conflicts;

const MAX_NAME_CHARS: usize = 200;

pub struct ConflictingChange {
    pub head: String,
    pub base: String,
    pub conflicts: Conflicts,
    pub created_at: DateTime<Utc>,
}

/// It takes the place of an earlier one with the same names.
pub async fn insert(db: &mut Db, [head, base]: &[String; 2], conflicts: &Conflicts) -> Result<()> {
    sqlx::query!(
        "insert into conflicting_changes (head, base, conflicts) values ($1, $2, $3)
         on conflict (head, base) do update set conflicts = $3, created_at = now()",
        prose::excerpt(head, MAX_NAME_CHARS),
        prose::excerpt(base, MAX_NAME_CHARS),
        jsonb(conflicts)?,
    )
    .run(db)
    .await
}

/// Without those that have merged since.
pub async fn newest(db: &mut Db, limit: i64) -> Result<Vec<ConflictingChange>> {
    sqlx::query!(
        r#"select head, base, conflicts as "conflicts: Json<Conflicts>", created_at
           from conflicting_changes tried
           where not exists (select from rounds where purpose = 'qualification' and not feeds_history
                             and rounds.created_at > tried.created_at
                             and (refs #>> '{head,name}', refs #>> '{base,name}', refs -> 'with') = (head, base, '[]'))
           order by created_at desc limit $1"#,
        limit,
    )
    .map(|row| ConflictingChange {
        head: row.head,
        base: row.base,
        conflicts: row.conflicts.0,
        created_at: row.created_at,
    })
    .fetch_all(db)
    .await
}
