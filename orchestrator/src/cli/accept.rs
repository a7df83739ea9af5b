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
        let mut document = json!({ "accepted": scenario });
        let text = if let Some(measure) = measure {
            backend.accept_measure(&measure, scenario.as_deref()).await?;
            let within = scenario.map(|scenario| format!(" in {scenario}")).unwrap_or_default();
            document["measure"] = measure.as_str().into();
            format!("The latest level of {measure}{within} is now its baseline.\n")
        } else {
            let scenario = scenario.unwrap_or_default();
            backend.accept(&scenario).await?;
            format!("The baseline of {scenario} starts anew with the next round.\n")
        };
        global.print(&document, &text).map(|()| Exit::Success)
    }
}
