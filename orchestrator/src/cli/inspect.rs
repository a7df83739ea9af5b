//! `muster inspect`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use console::style;
use muster_inspector::{
    Outside,
    advice::{Advised, Caller},
};
use muster_protocol::{
    browser::{Length, Viewport},
    prose::plain,
    requirement::{Forecast, Requirement, Starts},
};
use serde_json::json;

use super::{
    Foreground, Global,
    exit::Exit,
    output,
    page::{Page, describe, read_text},
};
use crate::{model::config::Mistake, ops::Result};

#[derive(Args)]
pub(super) struct Inspect {
    #[command(flatten)]
    page: Page,
    /// The viewport and steps, as JSON; - is standard input [default: test the requirement]
    #[arg(long, value_name = "FILE", required_unless_present_any = ["request", "item"])]
    plan: Option<PathBuf>,
    /// What the owner asked for, from which the show/hide requirement is read
    #[arg(long, value_name = "TEXT", conflicts_with = "item")]
    request: Option<String>,
    /// The requirement given outright: what is shown or hidden
    #[arg(long, value_name = "TEXT", requires = "control")]
    item: Option<String>,
    /// The name of what is clicked
    #[arg(long, value_name = "TEXT", requires = "item")]
    control: Option<String>,
    /// How the item is before the click [default: either]
    #[arg(long, requires = "item")]
    starts: Option<Start>,
    /// A failure ends the caller's budget, so offer no further call
    #[arg(long = "final", requires = "plan")]
    is_final: bool,
    /// Allow a plan of up to 64 steps, as a journey may save
    #[arg(long, requires = "plan")]
    long: bool,
    /// Fail if the page asks for anything outside its site
    #[arg(long)]
    self_contained: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Start {
    Hidden,
    Visible,
}

impl Inspect {
    pub(super) async fn run(self, global: &Global, foreground: &Foreground) -> Result<Exit> {
        let plan = self.plan.as_deref().map(|path| read_text(path, "--plan")).transpose()?;
        let requirement = self.requirement()?;
        let (destination, _) = self.page.destination(self.outside(global)?)?;
        let (inspector, site) = (&foreground.inspector, destination.site());

        let inspection = async {
            Ok(match (&plan, &requirement) {
                (Some(plan), requirement) => {
                    let caller = Caller {
                        requirement: requirement.as_ref(),
                        proven: false,
                        failure_ends: Forecast { correctable: self.is_final, other: self.is_final },
                    };
                    let length = if self.long { Length::Long } else { Length::Short };
                    inspector.advise_as(site, plan, length, caller).await?
                }
                (None, Some(asked)) => inspector.verify(site, asked, Viewport::default()).await?,
                (None, None) => {
                    let remedy = "give --item and --control, or a --plan";
                    return Err(Mistake::new("there is nothing to test", remedy).into());
                }
            })
        };
        let advised = foreground.interruptible(inspection).await?;

        global.print(&advised, &text(&advised))?;
        for screenshot in &advised.screenshots {
            self.page.keep_screenshot(&screenshot.name(), &screenshot.png)?;
        }
        Ok(match advised {
            _ if advised.passed() => Exit::Success,
            _ if advised.refused() => Exit::BadInput,
            _ if advised.is_undecided() => Exit::Inconclusive,
            _ => Exit::Failed,
        })
    }

    fn outside(&self, global: &Global) -> Result<Outside> {
        if self.self_contained {
            return Ok(Outside::Forbidden);
        }
        let config = match global.config_if_any() {
            // This command needs no config, so one that merely lies above it does not stop it.
            Err(_) if global.config.is_none() => {
                output::warn(
                    "muster.toml has mistakes, so its `local_copies` are not used; see `muster doctor`",
                );
                None
            }
            config => config?,
        };
        Ok(Outside::Tolerated(config.map(|config| config.local_copies).unwrap_or_default()))
    }

    fn requirement(&self) -> Result<Option<Requirement>, Mistake> {
        if let Some(request) = &self.request {
            let read = Requirement::from_request(request);
            if read.is_none() {
                output::warn("the request ties no named control to an item that it shows or hides");
            }
            return Ok(read);
        }
        let Some((item, control)) = self.item.clone().zip(self.control.clone()) else {
            return Ok(None);
        };
        let starts = self.starts.map(|start| match start {
            Start::Hidden => Starts::Hidden,
            Start::Visible => Starts::Visible,
        });
        let given = Requirement { item, control, starts };
        given.validate().map_err(|invalid| Mistake::new(invalid.to_string(), "correct it"))?;
        Ok(Some(given))
    }
}

fn text(advised: &Advised) -> String {
    let mut text = String::new();
    for taken in advised.receipt.iter().flat_map(|receipt| &receipt.steps) {
        let mark = if taken.passed() { style('✓').green() } else { style('✗').red() };
        text += &format!("{:2} {mark} {}\n", taken.index + 1, describe(&taken.step));
    }
    for dialog in advised.receipt.iter().flat_map(|receipt| &receipt.dialogs) {
        text += &format!("     {}\n", plain(&dialog.to_string()));
    }
    for address in advised.receipt.iter().flat_map(|receipt| &receipt.requests.blocked_requests) {
        text += &format!("     blocked: {}\n", plain(address));
    }
    if !text.is_empty() {
        text.push('\n');
    }
    match &advised.next {
        None => text + &plain(&advised.text()) + "\n",
        Some(next) => {
            let plan = next.plan().map(|plan| format!("\n{}\n", plain(&json!(plan).to_string())));
            text + &plain(next.text()) + "\n" + &plan.unwrap_or_default()
        }
    }
}
