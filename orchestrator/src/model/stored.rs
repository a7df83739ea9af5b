//! A part of a stored document that is read only when it is shown.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

/// A `T`, exactly as the release that stored it wrote it. It passes through the API unchanged, and
/// one that today's limits would refuse cannot keep its round from opening.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Stored<T> {
    json: Value,
    #[serde(skip)]
    kind: PhantomData<fn() -> T>,
}

impl<T: Serialize + DeserializeOwned> Stored<T> {
    pub fn new(value: &T) -> Option<Self> {
        Some(Self { json: serde_json::to_value(value).ok()?, kind: PhantomData })
    }

    pub fn read(&self) -> Option<T> {
        T::deserialize(&self.json).ok()
    }
}
