//! Stored sessions, and where each came from.

use std::ops::RangeInclusive;

use muster_protocol::{AttemptId, Digest, evidence::SubagentLog, prose};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Paging;
use crate::{
    model::{
        config::{Config, is_named, runner_of, variant_of},
        place::Place,
    },
    store::{
        self, Db, imported_files,
        journeys::{self, JourneyRecord},
        logs,
        sessions::{self, Origin, Search, Summary},
    },
};

/// How many sessions one page of a search looks at, so that its time does not grow with the history.
const SEARCHED_PER_PAGE: i64 = 10_000;

/// All that are given must hold.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Filter {
    /// The name of a tool that was called.
    pub tool: String,
    /// Text in a call's failure or a model server's error. With `tool`, in a call to that.
    pub error: String,
    /// A host, which also finds its variants and its aliases.
    pub host: String,
    /// How a turn ended: `answered`, `tool_use`, `length`, `aborted` or `error`.
    pub stop: String,
    /// The campaign that it was ingested into.
    pub campaign: String,
}

/// Newest first. A page of a search looks at 10,000 sessions, so it can be empty and have a `next`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Sessions {
    pub sessions: Vec<ListedSession>,
    pub next: Option<i64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListedSession {
    #[serde(flatten)]
    pub summary: Summary,
    pub source: Source,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub journey: Option<JourneyRecord>,
    /// Those of its last turn that have logs of their own. A list of sessions leaves them out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subagents: Vec<SubagentLog>,
}

/// Where a session came from: a round of Muster's own, an ingested file, or else `muster journey`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Source {
    /// As `muster report` takes it.
    pub round: Option<String>,
    pub host: Option<String>,
    pub variant: Option<String>,
    pub scenario: Option<String>,
    pub attempt: Option<AttemptId>,
    pub file: Option<String>,
    /// Whether the file's compression broke off.
    pub cut: bool,
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        [&self.tool, &self.error, &self.host, &self.stop, &self.campaign]
            .iter()
            .all(|part| part.is_empty())
    }
}

impl Sessions {
    pub async fn load(
        db: &mut Db,
        config: &Config,
        filter: &Filter,
        paging: Paging,
    ) -> store::Result<Self> {
        let [tool, host, stop] = [&filter.tool, &filter.host, &filter.stop].map(|text| text.trim());
        // Failures are stored on one line, however they were printed or pasted.
        let error = &muster_transcript::one_line(&filter.error);
        let named = config
            .hosts
            .iter()
            .filter(|(name, _)| is_named(&name.to_lowercase(), &host.to_lowercase()));
        let aliases = named.flat_map(|(_, host)| &host.aliases).map(String::as_str);
        let hosts = Vec::from_iter(aliases.chain(Some(host).filter(|host| !host.is_empty())));

        let search = Search { campaign: &filter.campaign, tool, error, hosts: &hosts, stop };
        let highest = sessions::newest(db, paging.highest()).await?.unwrap_or(0);
        let numbers = highest - SEARCHED_PER_PAGE + 1..=highest;
        let unsearched = sessions::newest(db, numbers.start() - 1).await?;
        let mut sessions = ListedSession::search(db, &search, numbers, paging.to_fetch()).await?;
        let next = paging.cut(&mut sessions, |session| session.summary.number).or(unsearched);
        Ok(Self { sessions, next })
    }
}

impl ListedSession {
    pub async fn load(db: &mut Db, id: Digest) -> store::Result<Option<Self>> {
        let Some(number) = sessions::number_of(db, id).await? else { return Ok(None) };
        let listed = Self::search(db, &Search::default(), number..=number, 1).await?.pop();
        let subagents = logs::subagents_of(db, id).await?;
        Ok(listed.map(|listed| Self { subagents, ..listed }))
    }

    pub async fn search(
        db: &mut Db,
        search: &Search<'_>,
        numbers: RangeInclusive<i64>,
        limit: i64,
    ) -> store::Result<Vec<Self>> {
        let mut listed = Vec::new();
        for summary in sessions::search(db, search, numbers, limit).await? {
            let (source, journey) =
                (Source::of(db, summary.id).await?, journeys::get(db, summary.id).await?);
            listed.push(Self { summary, source, journey, subagents: Vec::new() });
        }
        Ok(listed)
    }
}

impl Source {
    async fn of(db: &mut Db, id: Digest) -> store::Result<Self> {
        if let Some(Origin { attempt, round, scenario, host }) = sessions::origin(db, id).await? {
            return Ok(Self {
                round: Some(round.to_string()),
                host: Some(runner_of(&host).into()),
                variant: variant_of(&host).map(Into::into),
                scenario: Some(scenario),
                attempt: Some(attempt),
                ..Self::default()
            });
        }
        let Some(file) = imported_files::files_with(db, id).await?.pop() else {
            return Ok(Self::default());
        };
        let Place { campaign, round, host, scenario, .. } = file.place;
        let round = round.map(|round| format!("{campaign}/{round}"));
        Ok(Self { round, host, scenario, file: Some(file.path), cut: file.cut, ..Self::default() })
    }

    pub fn host_in_variant(&self) -> Option<String> {
        let variant = self.variant.as_ref().map(|name| format!("/{name}")).unwrap_or_default();
        Some(self.host.clone()? + &variant)
    }

    pub fn describe(&self) -> String {
        let Some(round) = &self.round else {
            return prose::plain(self.file.as_deref().unwrap_or("`muster journey`"));
        };
        let parts = [Some(format!("round {round}")), self.host_in_variant(), self.scenario.clone()];
        prose::plain(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}
