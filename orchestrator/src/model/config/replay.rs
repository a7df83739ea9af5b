//! `[replay]`: the corpus that each change's guard is tried on.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Mistakes, Place, keys::MainFile, validate::stays_inside};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Replay {
    /// A guard file in the repository.
    pub guard: String,
    /// A folder of logs and fixtures, relative to this file.
    pub corpus: PathBuf,
    /// Where to replay. Default: the round's first required host.
    ///
    /// A guard may be a program from the commit, so the replay runs on a host. That host is sent
    /// the corpus as it is.
    pub host: Option<String>,
}

pub(super) fn validate(main: &MainFile, file: &Place, mistakes: &mut Mistakes) {
    let (Some(Replay { guard, host, .. }), place) = (&main.replay, file.key("replay")) else {
        return;
    };
    mistakes.require(
        !guard.is_empty() && stays_inside(guard),
        &place.key("guard"),
        "this is not a file of the repository",
        "give its path from the top of the repository",
    );
    if let Some(host) = host {
        mistakes.require_host(host, main, &place.key("host"));
    }
}
