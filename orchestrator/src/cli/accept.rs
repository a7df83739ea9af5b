//! `muster accept`.

use clap::Args;
use serde_json::json;

use super::{Global, backend::Backend, exit::Exit};
use crate::ops::Result;

#[derive(Args)]
pub(super) struct Accept {
    /// The scenario or set that may stay as it is now, with any whose pass rate fell together with it
    #[arg(required_unless_present = "measure")]
    scenario: Option<String>,
    /// Accept only this measure: in that scenario, or with none, in all
    #[arg(long, value_name = "NAME")]
    measure: Option<String>,
}

impl Accept {
    pub(super) async fn run(self, global: &Global, backend: &impl Backend) -> Result<Exit> {
        let Self { scenario, measure } = self;
        match &measure {
            Some(measure) => backend.accept_measure(measure, scenario.as_deref()).await?,
            None => backend.accept(scenario.as_deref().unwrap_or_default()).await?,
        }
        let subject = Vec::from_iter(measure.iter().chain(&scenario).cloned()).join(" in ");
        let text = format!("The baseline of {subject} starts anew with the next round.\n");
        let mut document = json!({ "accepted": scenario });
        if let Some(measure) = measure {
            document["measure"] = measure.into();
        }
        global.print(&document, &text).map(|()| Exit::Success)
    }
}
