//! The requests whose answers may yet change a page.

use std::{collections::HashMap, time::Duration};

use tokio::time::Instant;

/// Any more are not waited for.
const MAX_REQUESTS: usize = 256;

#[derive(Default)]
pub(crate) struct Traffic {
    began: HashMap<String, Instant>,
    last_ended: Option<Instant>,
    /// The request for the page's next document.
    pub(super) navigation: Option<String>,
}

impl Traffic {
    pub(super) fn begin(&mut self, request: String) {
        if self.began.len() < MAX_REQUESTS {
            self.began.insert(request, Instant::now());
        }
    }

    pub(super) fn end(&mut self, request: &str) {
        self.navigation.take_if(|navigation| navigation == request);
        if self.began.remove(request).is_some() {
            self.last_ended = Some(Instant::now());
        }
    }

    /// When the last open request will be `age` old, if that is still to come. An older one is
    /// more likely a stream or a long poll than something that a step should wait for.
    pub fn young_until(&self, age: Duration) -> Option<Instant> {
        self.began.values().max().map(|&began| began + age).filter(|&end| end > Instant::now())
    }

    pub fn is_navigating(&self) -> bool {
        self.navigation.is_some()
    }

    pub fn ended_within(&self, time: Duration) -> bool {
        self.last_ended.is_some_and(|ended| ended.elapsed() < time)
    }
}
