//! `muster journey`.

use std::{fs, path::PathBuf};

use clap::Args;
use console::style;
use muster_chat::http::is_loopback;
use muster_inspector::Outside;
use muster_pilot::{Report, SetupStep};
use muster_protocol::{
    Digest, Outcome,
    browser::Viewport,
    prose::{count, plain},
};
use muster_transcript::redact::Redactor;
use serde::Serialize;
use serde_json::json;

use super::{
    Foreground,
    database::Local,
    exit::Exit,
    output,
    page::{Page, describe},
};
use crate::{
    engine::browsing::{Address, keep_journey},
    model::config::Mistake,
    ops::{Error, Result, preflight},
};

#[derive(Args)]
pub(super) struct Journey {
    #[command(flatten)]
    page: Page,
    /// What is to be done on the page, in plain words
    #[arg(long, value_name = "TEXT")]
    goal: String,
    /// After a pass, write its steps here, for `muster inspect --plan`
    #[arg(long, value_name = "FILE")]
    save_plan: Option<PathBuf>,
}

#[derive(Serialize)]
struct Document {
    #[serde(flatten)]
    report: Report,
    session: Digest,
}

impl Journey {
    pub(super) async fn run(self, local: &Local<'_>, foreground: &Foreground) -> Result<Exit> {
        let global = local.global;
        muster_pilot::Journey::check_goal(&self.goal)
            .map_err(|invalid| Mistake::new(invalid.to_string(), "correct --goal"))?;
        self.check_plan_path()?;
        let config = global.config()?;
        let models = preflight::models(&config)?;
        let (destination, setup) =
            self.page.destination(Outside::Tolerated(config.local_copies.clone()))?;
        if let Address::Url(url) = &destination.address
            && !is_loopback(url)
            && let Err((cause, remedy)) = config.project.origins.admit(url.as_str())
        {
            return Err(config.place.key("project").key("origins").mistake(cause, remedy).into());
        }
        let mut secrets = config.secrets();
        secrets.extend(setup.iter().filter_map(SetupStep::variable).map(Into::into));
        let state = global.state(&config.project.name)?;
        foreground.inspector.warm().await?;

        // The database first, so that minutes of a model's work are not lost for want of it.
        let pool = local.pool(&state).await?;
        let journey = models.journey(&self.goal, Viewport::default());
        let interrupted = async {
            foreground.interrupted.cancelled().await;
            "the journey was interrupted".to_owned()
        };
        let report =
            journey.run_until(&foreground.inspector, destination.site(), interrupted).await;

        let redactor = Redactor::from_environment(&secrets);
        let session = keep_journey(pool, &report, None, &redactor).await?;

        let document = Document { report, session };

        global.print(&document, &text(&document))?;
        self.save(&document.report)?;
        Ok(match document.report.outcome {
            Outcome::Passed => Exit::Success,
            Outcome::Failed => Exit::Failed,
            _ => Exit::Inconclusive,
        })
    }

    /// Beforehand, so that a slip in it does not cost a finished run its plan.
    fn check_plan_path(&self) -> Result<(), Mistake> {
        let Some(path) = &self.save_plan else { return Ok(()) };
        if path.is_dir() || !path.with_file_name(".").is_dir() {
            let message = format!("cannot write a plan to {}", path.display());
            return Err(Mistake::new(message, "give --save-plan a file in a folder that exists"));
        }
        Ok(())
    }

    fn save(&self, report: &Report) -> Result<()> {
        for (number, screenshot) in (1..).zip(&report.screenshots) {
            self.page.keep_screenshot(&format!("{number:02}"), &screenshot.png)?;
        }
        match (&self.save_plan, &report.plan) {
            (Some(path), Some(plan)) => fs::write(path, format!("{:#}\n", json!(plan)))
                .map_err(Error::io(format!("write {}", path.display())))?,
            (Some(path), None) => {
                output::warn(format_args!("there is no plan, so {} is as it was", path.display()));
            }
            (None, _) => {}
        }
        Ok(())
    }
}

fn text(Document { report, session }: &Document) -> String {
    let mut lines = Vec::new();
    for review in &report.reviews {
        let said = review.guidance.as_ref().unwrap_or(&review.reason);
        lines.push(format!("pilot: {}: {}", review.decision.as_str(), plain(said)));
        let why = review.rejected.as_deref().map(plain);
        lines.extend(why.map(|why| style(format!("       sent back: {why}")).dim().to_string()));
    }
    for (number, step) in (1..).zip(report.plan.iter().flat_map(|plan| &plan.steps)) {
        lines.push(format!("{number:5}  {}", describe(step)));
    }
    let unreplayed = report.replay.as_ref().and_then(|replay| replay.reason.as_ref());
    lines.extend(unreplayed.map(|why| format!("replay: {why}")));

    let outcome = style(report.outcome.as_str().to_uppercase()).bold();
    let moves = count(report.iterations, "move");
    lines.push(format!("\n{outcome} after {moves}: {}", report.reason));
    lines.push(format!("See it with `muster session show {session:.10}`.\n"));
    lines.join("\n").trim_start().to_owned()
}
