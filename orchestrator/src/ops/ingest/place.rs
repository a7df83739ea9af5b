//! Works out which campaign, round, host and scenario a file belongs to.

use std::{
    collections::HashMap,
    fs,
    path::{self, Path, PathBuf},
};

use crate::model::place::Place;

/// For files whose paths name no campaign.
pub(super) const DEFAULT_CAMPAIGN: &str = "imported";

impl Place {
    /// If it has none, takes the scenario that `file` or one of its folders is named after.
    pub(super) fn guess_scenario<'a>(
        &mut self,
        file: &Path,
        scenarios: impl IntoIterator<Item = &'a String>,
    ) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let is_named = |scenario: &&String| {
            self.folder.split('/').any(|part| part == *scenario)
                || name.strip_prefix(*scenario).is_some_and(|rest| rest.starts_with('.'))
        };
        if self.scenario.is_none() {
            self.scenario = scenarios.into_iter().find(is_named).cloned();
        }
    }
}

/// What the user says of every file, which outweighs what their paths say.
#[derive(Default)]
pub struct Given {
    pub campaign: Option<String>,
    pub round: Option<u32>,
    pub commit: Option<String>,
    pub host: Option<String>,
    pub scenario: Option<String>,
}

pub(super) struct Placer<'a> {
    given: &'a Given,
    scenarios: &'a [String],
    holds_rounds: HashMap<PathBuf, bool>,
}

impl<'a> Placer<'a> {
    pub(super) fn new(given: &'a Given, scenarios: &'a [String]) -> Self {
        Self { given, scenarios, holds_rounds: HashMap::new() }
    }

    /// Reads a path like `CAMPAIGN/round-107/HOST/.../SCENARIO.xml`.
    pub(super) fn place(&mut self, file: &Path) -> Place {
        let mut folder = path::absolute(file).unwrap_or_default();
        folder.pop();
        let folder = folder.canonicalize().unwrap_or(folder);
        let parts: Vec<_> = folder.iter().skip(1).map(|part| part.to_string_lossy()).collect();

        let round =
            parts.iter().enumerate().rev().find_map(|(index, part)| Some((index, round_in(part)?)));
        let (campaign, below) = match round {
            Some((index, _)) => (parts[..index].last(), &parts[index + 1..]),
            // A table of results usually lies beside the folders of its rounds.
            None => (parts.last().filter(|_| self.holds_rounds(&folder)), &[][..]),
        };

        let given = self.given;
        let campaign = given.campaign.as_deref().or(campaign.map(|name| &**name));
        let mut place = Place {
            campaign: campaign.unwrap_or(DEFAULT_CAMPAIGN).into(),
            round: given.round.or(round.map(|(_, number)| number)).map(|number| number.to_string()),
            commit: given.commit.clone(),
            folder: below.get(1..).unwrap_or_default().join("/"),
            host: given.host.clone().or_else(|| below.first().map(ToString::to_string)),
            scenario: given.scenario.clone(),
        };
        place.guess_scenario(file, self.scenarios);
        place
    }

    fn holds_rounds(&mut self, folder: &Path) -> bool {
        *self.holds_rounds.entry(folder.to_owned()).or_insert_with(|| {
            let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
            entries.any(|entry| round_in(&entry.file_name().to_string_lossy()).is_some())
        })
    }
}

/// `round-107`, `round_107` or `Round 107`.
fn round_in(folder: &str) -> Option<u32> {
    folder.to_lowercase().strip_prefix("round")?.trim_start_matches(['-', '_', ' ']).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(path: &str, given: &Given) -> String {
        let Place { campaign, round, host, scenario, .. } =
            Placer::new(given, &["unit".into()]).place(Path::new(path));
        format!(
            "{campaign} {}",
            [round, host, scenario].map(|part| part.unwrap_or("-".into())).join(" ")
        )
    }

    #[test]
    fn a_path_gives_as_much_as_it_holds() {
        for (path, expected) in [
            ("/no/autumn/round-107/tower/logs/a.jsonl.gz", "autumn 107 tower -"),
            ("/no/autumn/Round 007/tower/unit/report.xml", "autumn 7 tower unit"),
            ("/no/round-1/autumn/round_2/unit/unit.tap.gz", "autumn 2 unit unit"),
            ("/no/autumn/round-3/units.xml", "autumn 3 - -"),
            ("/no/roundup/round-3.csv", "imported - - -"),
        ] {
            assert_eq!(place(path, &Given::default()), expected, "{path}");
        }
    }

    #[test]
    fn what_the_user_says_outweighs_the_path() {
        let given = Given { campaign: Some("winter".into()), round: Some(9), ..Given::default() };
        assert_eq!(place("/no/autumn/round-107/tower/a.xml", &given), "winter 9 tower -");
    }
}
