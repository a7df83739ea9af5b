//! Tells which runner holds a token, with one query for all the requests that come together.
//!
//! A runner that gets a job claims again at once. A query for each would hold up the jobs that are
//! still going out. No answer is remembered, so a revoked token fails at its next request.

use std::{collections::HashMap, time::Duration};

use muster_protocol::Digest;
use tokio::{
    sync::{mpsc, oneshot},
    time::timeout,
};

use super::Coordinator;
use crate::store::{self, queue::Runner, tokens};

const MAX_TOKENS: usize = 500;
/// Short, because heartbeats wait behind a connection that has gone silent.
const PATIENCE: Duration = Duration::from_millis(250);

/// A token, and where the name of its host goes.
pub(super) type Request = (Digest, oneshot::Sender<Option<String>>);
pub(super) type Inbox = mpsc::UnboundedReceiver<Request>;

impl Coordinator {
    pub async fn runner_with_token(&self, token: &str) -> store::Result<Option<Runner>> {
        let token = Digest::of(token);
        if let Some(host) = self.local_tokens.lock().get(&token) {
            return Ok(Some(Runner { host: host.clone(), is_local: true }));
        }
        let (host, answered) = oneshot::channel();
        self.identities.send((token, host)).ok();
        let host = match answered.await {
            Ok(host) => host,
            // Its batch failed. Alone, it may wait longer, and learns the cause.
            Err(_) => self.hosts_with(&[token]).await?.remove(&token),
        };
        Ok(host.map(|host| Runner { host, is_local: false }))
    }

    pub(super) async fn identify_runners(&self, mut inbox: Inbox) {
        let mut batch = Vec::new();
        while inbox.recv_many(&mut batch, MAX_TOKENS).await > 0 {
            let (tokens, answers): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
            if let Ok(Ok(hosts)) = timeout(PATIENCE, self.hosts_with(&tokens)).await {
                for (token, answer) in tokens.iter().zip(answers) {
                    answer.send(hosts.get(token).cloned()).ok();
                }
            }
        }
    }

    async fn hosts_with(&self, tokens: &[Digest]) -> store::Result<HashMap<Digest, String>> {
        tokens::hosts(&mut *self.db().await?, tokens).await
    }
}
