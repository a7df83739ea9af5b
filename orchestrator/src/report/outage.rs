//! Why a round is waiting for a host.

use std::time::Duration;

use muster_protocol::prose;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fleet::HostState;
use crate::{
    model::{config::runner_of, plan::Plan},
    store::hosts::Awaited,
};

/// How long a remote host may take to show up before the user is told what it needs.
const PATIENCE: Duration = Duration::from_secs(3);

/// Why the round is waiting for a host.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Outage {
    pub state: HostState,
    /// How long it waits, and how to bring the host back.
    pub advice: String,
    /// The same, for a page that has named the host and its state.
    #[serde(skip)]
    pub terms: String,
    /// The command line of a sick host's check. It may hold a password, so the API leaves it out.
    #[serde(skip)]
    pub health: Option<String>,
}

impl Outage {
    pub(super) fn of(awaited: &Awaited, plan: &Plan) -> Option<Self> {
        let (name, host) = plan.hosts.get_key_value(&awaited.host)?;
        let (state, wait, remedy) = if awaited.paused_for.is_some() && !awaited.holds_lease {
            let remedy = format!("`muster host resume {}` puts it back to work", runner_of(name));
            (HostState::Paused, host.max_wait(), remedy)
        } else if !host.local && awaited.is_away() && awaited.round_age > PATIENCE {
            let remedy = "it needs `muster serve` on this state and a `muster-runner` pointed at \
                          that, or `local = true` if it is this machine";
            (HostState::Away, host.max_wait(), remedy.into())
        } else {
            (HostState::Sick, host.max_sick_time(true), prose::plain(awaited.sickness.as_ref()?))
        };
        let (wait, word) = (humantime::format_duration(wait), state.as_str());
        let is_optional = !host.required && plan.hosts.values().any(|host| host.required);
        let end = if is_optional {
            " It is optional, so the round ends without it once the required hosts finish."
        } else {
            ""
        };
        let advice = format!("Waiting up to {wait} for {name}, which is {word}: {remedy}.{end}");
        let terms = format!("The round waits up to {wait}: {remedy}.{end}");
        let health = host.health.as_ref().filter(|_| state == HostState::Sick);
        Some(Self { state, advice, terms, health: health.map(ToString::to_string) })
    }
}
