//! The `Inspector` domain, which tells of a tab that has crashed or closed.

use serde::Serialize;

use super::command::command;

#[derive(Serialize)]
pub(crate) struct Enable {}
command!(Enable, "Inspector.enable");
