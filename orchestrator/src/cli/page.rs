//! The arguments that name a page, which `inspect` and `journey` share.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use clap::Args;
use muster_inspector::Outside;
use muster_pilot::SetupStep;
use muster_protocol::{Snapshot, browser::Step, prose::plain};

use crate::{
    engine::browsing::{Address, Destination},
    model::config::{Mistake, web_url},
    ops::{Error, Result},
};

/// Far more than a plan or a set-up may hold, so that it is their own limit that refuses them.
const MAX_INPUT_BYTES: u64 = 1 << 20;

#[derive(Args)]
pub(super) struct Page {
    /// A folder with an index.html, or an address
    #[arg(value_name = "DIR|URL")]
    site: PathBuf,
    /// A JSON list of steps to take first, such as a login
    #[arg(long, value_name = "FILE")]
    setup: Option<PathBuf>,
    /// Write the screenshots into this folder
    #[arg(long, value_name = "DIR")]
    screenshots: Option<PathBuf>,
}

impl Page {
    /// Also gives the set-up as it was written.
    pub(super) fn destination(&self, outside: Outside) -> Result<(Destination, Vec<SetupStep>)> {
        let steps = self.setup.as_deref().map(read_setup).transpose()?.unwrap_or_default();
        let setup = SetupStep::resolve(&steps)
            .map_err(|invalid| Mistake::new(invalid.to_string(), "check the --setup file"))?;
        let address = self.address()?;
        // Now, so that a folder which cannot be made does not cost a finished run.
        if let Some(folder) = &self.screenshots {
            fs::create_dir_all(folder).map_err(|error| {
                let message = format!("cannot create {}: {error}", folder.display());
                Mistake::new(message, "give another folder to --screenshots")
            })?;
        }
        Ok((Destination { address, setup, outside }, steps))
    }

    /// Writes `NAME.png`, if screenshots were asked for.
    pub(super) fn keep_screenshot(&self, name: &str, png: &[u8]) -> Result<()> {
        let Some(folder) = &self.screenshots else { return Ok(()) };
        let path = folder.join(format!("{name}.png"));
        fs::write(&path, png).map_err(Error::io(format!("write {}", path.display())))
    }

    fn address(&self) -> Result<Address, Mistake> {
        let written = plain(&self.site.to_string_lossy());
        if written.contains("://") && !self.site.exists() {
            return web_url(&written).map(Address::Url).ok_or_else(|| {
                Mistake::new(
                    format!("`{written}` is not an HTTP URL"),
                    "give an http:// or https:// address, or the path of a folder",
                )
            });
        }
        Snapshot::of_folder(&self.site).map(Address::Snapshot).map_err(|error| {
            Mistake::new(
                format!("`{written}` is not a site: {}", plain(&error.to_string())),
                "give the folder that holds its index.html, or an http:// address",
            )
        })
    }
}

/// Such as `click the button "Launch"`.
pub(super) fn describe(step: &Step) -> String {
    let locator = step.locator().map(|locator| format!(" {locator}")).unwrap_or_default();
    plain(&format!("{}{locator}", step.action()))
}

fn read_setup(path: &Path) -> Result<Vec<SetupStep>, Mistake> {
    serde_json::from_str(&read_text(path, "--setup")?).map_err(|error| {
        Mistake::new(
            format!("{} is not a set-up: {}", path.display(), plain(&error.to_string())),
            "write a JSON list of steps, in which a `fill` may have `valueEnv` for `value`",
        )
    })
}

/// The file that `flag` names, or for `-` standard input, as an editor or a shell may have saved it.
pub(super) fn read_text(path: &Path, flag: &str) -> Result<String, Mistake> {
    let read = || {
        let source: Box<dyn Read> = if path == Path::new("-") {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(path)?)
        };
        muster_transcript::read_text(source, MAX_INPUT_BYTES)
    };
    read().map_err(|error| {
        let message = format!("cannot read {}: {error}", path.display());
        Mistake::new(message, format!("give {flag} a JSON file, or - for standard input"))
    })
}
