//! The keys of `[hosts]` and `[deploy]`.

use std::{collections::BTreeMap, num::NonZeroU32, time::Duration};

use bytesize::ByteSize;
use indexmap::IndexMap;
use muster_protocol::template::Template;
use muster_verdict::Labels;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{json_schema::Size, variants::Variant};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Host {
    pub labels: Labels,
    /// Its names in ingested history.
    pub aliases: Vec<String>,
    pub required: bool,
    pub slots: NonZeroU32,
    pub local: bool,
    pub activate: Option<Template>,
    pub health: Option<Template>,
    pub lock_file: Option<Template>,
    #[schemars(with = "Size")]
    pub min_free_disk: ByteSize,
    pub vars: BTreeMap<String, String>,
    /// Once the config is loaded, this holds the project's `[deploy]` too.
    pub deploy: Deploy,
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub lease: Duration,
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub(super) max_wait: Option<Duration>,
    /// Empty once the config is loaded, since each has then become a host of its own.
    #[serde(skip_serializing)]
    pub(super) variants: IndexMap<String, Variant>,
}

impl Host {
    /// How long a round waits for the host while it is away, paused or locked.
    pub fn max_wait(&self) -> Duration {
        self.max_wait.unwrap_or(Duration::from_mins(15))
    }

    /// The same for a sick host. Someone who sits and waits would rather hear of it soon.
    pub fn max_sick_time(&self, is_attended: bool) -> Duration {
        match self.max_wait {
            None if is_attended => Duration::from_secs(10),
            _ => self.max_wait(),
        }
    }
}

impl Default for Host {
    fn default() -> Self {
        Self {
            labels: Labels::new(),
            aliases: Vec::new(),
            required: true,
            slots: NonZeroU32::MIN,
            local: false,
            activate: None,
            health: None,
            lock_file: None,
            min_free_disk: ByteSize::mib(200),
            vars: BTreeMap::new(),
            deploy: Deploy::default(),
            lease: Duration::from_mins(1),
            max_wait: None,
            variants: IndexMap::new(),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Deploy {
    pub run: Option<Template>,
    pub verify: Option<Template>,
    pub teardown: Option<Template>,
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub timeout: Option<Duration>,
}

impl Deploy {
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_mins(30);

    pub(super) fn or(&self, fallback: &Self) -> Self {
        Self {
            run: self.run.clone().or_else(|| fallback.run.clone()),
            verify: self.verify.clone().or_else(|| fallback.verify.clone()),
            teardown: self.teardown.clone().or_else(|| fallback.teardown.clone()),
            timeout: self.timeout.or(fallback.timeout),
        }
    }
}
