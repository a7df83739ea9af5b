//! Finds the machine's Chromium.

use std::{
    env,
    path::{self, PathBuf},
};

use crate::Error;

pub(crate) const VARIABLE: &str = "MUSTER_CHROMIUM";

pub(crate) const INSTALL_COMMAND: &str = if cfg!(target_os = "macos") {
    "brew install --cask google-chrome"
} else {
    "sudo apt-get install chromium"
};

const PROGRAMS: [&str; 5] =
    ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"];

const MACOS_APPLICATIONS: [&str; 2] = ["Chromium", "Google Chrome"];

/// The program that `MUSTER_CHROMIUM` names, or else the first one on `PATH` or in the macOS
/// application folders.
pub fn find_chromium() -> Result<PathBuf, Error> {
    match env::var_os(VARIABLE).filter(|value| !value.is_empty()).map(PathBuf::from) {
        Some(chosen) => resolve(chosen.clone()).ok_or(Error::NotAProgram(chosen)),
        None => {
            let programs = PROGRAMS.into_iter().map(PathBuf::from);
            programs.chain(macos_programs()).find_map(resolve).ok_or(Error::NoChromium)
        }
    }
}

fn resolve(program: PathBuf) -> Option<PathBuf> {
    path::absolute(which::which(program).ok()?).ok()
}

fn macos_programs() -> impl Iterator<Item = PathBuf> {
    [Some(PathBuf::from("/")), env::home_dir()].into_iter().flatten().flat_map(|root| {
        MACOS_APPLICATIONS
            .map(|name| root.join(format!("Applications/{name}.app/Contents/MacOS/{name}")))
    })
}
