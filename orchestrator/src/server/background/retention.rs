//! Prunes old evidence, if the config says what is old.

use std::time::Duration;

use sqlx::PgPool;

use crate::{
    model::config::Config,
    ops::Result,
    store::pruning::{self, Pruned},
};

pub(super) const PERIOD: Duration = Duration::from_hours(6);

pub(super) async fn prune(config: &Config, pool: &PgPool) -> Result<()> {
    let Some(age) = config.project.keep_evidence else { return Ok(()) };
    let Pruned { pieces, bytes } = pruning::prune(&mut *pool.acquire().await?, age, false).await?;
    if pieces > 0 {
        tracing::info!(pieces, bytes, "pruned old evidence");
    }
    Ok(())
}
