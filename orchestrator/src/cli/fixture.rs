//! `muster fixture`.

use super::Global;
use crate::{
    config::Mistake,
    error::{Exit, Result},
};

#[derive(clap::Args)]
pub(super) struct Fixture {}

impl Fixture {
    pub(super) async fn run(self, _: &Global) -> Result<Exit> {
        Err(Mistake::new("this command is not built yet", "use a later commit").into())
    }
}
