//! `muster replay`.

use super::Global;
use crate::{
    config::Mistake,
    error::{Exit, Result},
};

#[derive(clap::Args)]
pub(super) struct Replay {}

impl Replay {
    pub(super) async fn run(self, _: &Global, _: &super::Foreground) -> Result<Exit> {
        Err(Mistake::new("this command is not built yet", "use a later commit").into())
    }
}
