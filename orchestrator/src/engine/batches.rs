//! Gathers the claims that come together, so that one transaction answers them all.
//!
//! A new round wakes every runner at once. One by one, the last of 500 would wait for seconds.

use std::{
    collections::{HashMap, HashSet},
    slice,
    time::{Duration, Instant},
};

use tokio::{
    sync::{mpsc, oneshot},
    time::timeout,
};

use super::{
    Coordinator,
    offers::{Claimant, Offer},
};
use crate::store::{self, hosts};

const MAX_CLAIMS: usize = 500;
/// How often a waiting runner's presence is written down.
const TOUCH_PERIOD: Duration = Duration::from_secs(4);

pub(super) type Request = (Claimant, oneshot::Sender<Offer>);

/// Each claim has one request in it at most.
pub(super) type Inbox = mpsc::UnboundedReceiver<Request>;

impl Coordinator {
    pub(super) async fn offer_to(&self, claimant: &Claimant) -> store::Result<Offer> {
        let (answer, answered) = oneshot::channel();
        self.claims.send((claimant.clone(), answer)).ok();
        if let Ok(offer) = answered.await {
            return Ok(offer);
        }
        // Its batch failed. Alone, it fails only if the trouble is its own, and then knows why.
        hosts::touch(&mut *self.db().await?, &[&claimant.runner.host]).await?;
        Ok(self.offers(slice::from_ref(claimant)).await?.pop().unwrap_or(Offer::Nothing))
    }

    pub(super) async fn answer_claims(&self, mut inbox: Inbox) {
        let (mut waiting, mut touched) = (Vec::new(), HashMap::new());
        while !waiting.is_empty() || inbox.recv_many(&mut waiting, MAX_CLAIMS).await > 0 {
            waiting.retain(|(claimant, _)| claimant.is_waiting());
            let mut hosts = HashSet::new();
            let (claimants, answers): (Vec<_>, Vec<_>) = waiting
                .extract_if(.., |(claimant, _)| hosts.insert(claimant.runner.host.clone()))
                .unzip();

            let offers = async {
                self.touch(&claimants, &mut touched).await?;
                self.offers(&claimants).await
            };
            // A connection that has gone silent must not hold up every later claim.
            if let Ok(Ok(offers)) = timeout(store::STALL_LIMIT, offers).await {
                for (answer, offer) in answers.into_iter().zip(offers) {
                    answer.send(offer).ok();
                }
            }
        }
    }

    async fn touch(
        &self,
        claimants: &[Claimant],
        touched: &mut HashMap<String, Instant>,
    ) -> store::Result<()> {
        let is_due = |host: &&str| touched.get(*host).is_none_or(|at| at.elapsed() >= TOUCH_PERIOD);
        let due = Vec::from_iter(claimants.iter().map(|it| &*it.runner.host).filter(is_due));
        if !due.is_empty() {
            hosts::touch(&mut *self.db().await?, &due).await?;
            touched.extend(due.into_iter().map(|host| (host.to_owned(), Instant::now())));
        }
        Ok(())
    }
}
