//! The taps at fixed addresses, for agents that outlive jobs. They last as long as the runner.

use std::{
    collections::{HashMap, hash_map::Entry},
    net::SocketAddr,
    sync::Arc,
};

use muster_tap::{Error, Tap, Upstream};
use tokio::sync::{Mutex, OwnedMutexGuard};

#[derive(Default)]
pub struct FixedTaps(Mutex<HashMap<SocketAddr, Arc<Mutex<Tap>>>>);

impl FixedTaps {
    /// Waits for the job that has it: nothing in a request says which job it is for.
    pub async fn take_turn(
        &self,
        address: SocketAddr,
        upstream: Upstream,
    ) -> Result<OwnedMutexGuard<Tap>, Error> {
        let tap = match self.0.lock().await.entry(address) {
            Entry::Occupied(open) => open.get().clone(),
            Entry::Vacant(place) => {
                let tap = Tap::open(Some(address), upstream.clone()).await?;
                place.insert(Arc::new(tap.into())).clone()
            }
        };
        let tap = tap.lock_owned().await;
        tap.lead_to(upstream)?;
        Ok(tap)
    }
}
