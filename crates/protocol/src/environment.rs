//! What a host is made of, as far as that can change a result.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// As an attempt found it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Environment {
    /// Such as "Linux 6.1.0 x86_64, 16 cores".
    pub system: String,
    /// Such as "muster-runner 0.1.0".
    pub runner: String,
    /// That of its agent, if the runner knows where it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<ModelServer>,
}

/// What a model server tells of itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ModelServer {
    /// Such as "Ollama 0.24.0".
    pub build: Option<String>,
    /// The one that answered.
    pub model: Option<String>,
    /// Of the model's file.
    pub digest: Option<String>,
    pub quantisation: Option<String>,
    /// A digest of the chat template.
    pub template: Option<String>,
    /// In tokens, as the model is loaded.
    pub context_size: Option<u64>,
}
