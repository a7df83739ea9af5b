//! A page of a session, for the pages of attempts and of sessions.

use askama::{Template, filters::HtmlSafe};
use indexmap::IndexMap;
use muster_guard::{Limit, Spent};
use muster_protocol::prose;
use serde_json::Value;

use super::{Frame, show};
use crate::{
    report::{
        Paging,
        timeline::{CallEntry, Entry, Error, Focus, Scope, Timeline},
    },
    server::api::{Answer, App},
};

/// The arguments that say most about a call, in that order.
const TELLING_ARGUMENTS: [&str; 8] =
    ["command", "cmd", "path", "file_path", "url", "query", "pattern", "id"];
const GIST_CHARS: usize = 120;

#[derive(Template)]
#[template(path = "timeline.html")]
pub(super) struct TimelinePart {
    timeline: Result<Timeline, String>,
    limit: usize,
    /// None for one that stands beside the page's own, and so has no anchors or pages.
    frame: Option<Frame>,
}

/// Its own template has escaped it.
impl HtmlSafe for TimelinePart {}

/// One of the budget's limits, and how much of it is gone.
struct Meter {
    name: &'static str,
    spent: u32,
    limit: u32,
}

impl TimelinePart {
    /// A log that cannot be shown takes only its own part of the page with it.
    pub async fn load(
        app: &App,
        scope: Scope,
        focus: Focus,
        paging: Paging,
        frame: Option<&Frame>,
    ) -> Answer<Self> {
        let timeline = match Timeline::load(app.pool(), scope, focus, paging).await {
            Err(Error::Store(error)) => return Err(error.into()),
            loaded => loaded.map_err(|error| error.to_string()),
        };
        Ok(Self { timeline, limit: paging.limit(), frame: frame.cloned() })
    }

    pub fn has_tripped(&self) -> bool {
        self.timeline.as_ref().is_ok_and(|it| it.enforced && it.trip.is_some())
    }
}

impl Timeline {
    fn meters(&self, spent: &Spent) -> [Meter; 3] {
        [
            Meter { name: "in a row", spent: spent.consecutive, limit: self.budget.consecutive },
            Meter { name: "in all", spent: spent.total, limit: self.budget.total },
            Meter { name: "stalled", spent: spent.no_progress, limit: self.budget.no_progress },
        ]
    }

    fn ran_out(&self, limit: &Limit) -> String {
        let spent = match limit {
            Limit::Consecutive => show::count(self.budget.consecutive, "failure") + " in a row",
            Limit::Total => show::count(self.budget.total, "failure") + " in all",
            Limit::NoProgress => {
                show::count(self.budget.no_progress, "round") + " without progress"
            }
        };
        let guard =
            if self.enforced { "The guard tripped" } else { "The default guard would trip" };
        format!("{guard} here, after {spent}")
    }

    fn is_first_trip(&self, call: &CallEntry) -> bool {
        self.trip.is_some_and(|trip| (trip.turn, trip.call) == (call.turn, call.call))
    }

    /// Its index among the entries.
    fn first_call(&self) -> usize {
        self.entries.iter().take_while(|entry| !matches!(entry, Entry::Call(_))).count()
    }
}

impl Meter {
    fn level(&self) -> &'static str {
        match self.spent {
            spent if spent >= self.limit => "failed",
            spent if spent >= self.limit.div_ceil(2) => "doubt",
            _ => "skipped",
        }
    }
}

impl CallEntry {
    fn word(&self) -> &'static str {
        self.result.unwrap_or("no result")
    }

    /// Each argument by name, so that a file's content reads as it is and not as a JSON string.
    fn fields(&self) -> IndexMap<String, String> {
        let Ok(fields) = serde_json::from_str::<IndexMap<String, Value>>(&self.arguments) else {
            let whole = (!self.arguments.is_empty())
                .then(|| ("arguments".to_owned(), self.arguments.clone()));
            return whole.into_iter().collect();
        };
        let text = |value| if let Value::String(text) = value { text } else { value.to_string() };
        fields.into_iter().map(|(name, value)| (name, text(value))).collect()
    }

    fn gist(&self) -> String {
        let fields = self.fields();
        let telling = TELLING_ARGUMENTS.iter().find_map(|name| fields.get(*name));
        let only = fields.values().next().filter(|_| fields.len() == 1);
        prose::excerpt(telling.or(only).unwrap_or(&self.arguments), GIST_CHARS)
    }
}
